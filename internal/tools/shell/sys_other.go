//go:build !linux && !darwin

package shell

import "os"

// No shell starts on these systems, so nothing calls these functions.

func exitCode(state *os.ProcessState) int         { return state.ExitCode() }
func readNow(*os.File, []byte) (n int, open bool) { return 0, false }
