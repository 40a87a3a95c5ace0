//go:build unix

package anthropic

import (
	"os/exec"
	"syscall"
)

// cancelWithChildren makes the end of cmd's context kill all that it started.
func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
