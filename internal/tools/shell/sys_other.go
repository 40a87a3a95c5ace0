//go:build !linux && !darwin

package shell

import (
	"os"
	"syscall"
)

// As no session starts, nothing calls these.

func (session) groups() map[int]bool              { return nil }
func (session) leaderGroupExists() bool           { return false }
func (session) signal(syscall.Signal)             {}
func exitCode(state *os.ProcessState) int         { return state.ExitCode() }
func readNow(*os.File, []byte) (n int, open bool) { return 0, false }
