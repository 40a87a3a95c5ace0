//go:build unix

package hook

import (
	"os/exec"
	"syscall"
)

// isolate takes the terminal from cmd, and makes the end of its context kill
// its whole process group.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
