//go:build linux || darwin

package proc

import (
	"os/exec"
	"syscall"
)

// Start starts cmd in a session of its own, which has no terminal and is named
// by the id of cmd's process.
func Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// Isolate takes the terminal from cmd, and makes the end of its context kill
// its whole process group.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
