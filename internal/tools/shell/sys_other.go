//go:build !linux && !darwin

package shell

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func startSession(*exec.Cmd) error {
	return errors.New("commands run only on Linux and macOS; on Windows, use WSL")
}

// As no session starts, nothing calls the rest.

func (session) groups() map[int]bool              { return nil }
func (session) leaderGroupExists() bool           { return false }
func (session) signal(syscall.Signal)             {}
func exitCode(state *os.ProcessState) int         { return state.ExitCode() }
func readNow(*os.File, []byte) (n int, open bool) { return 0, false }
