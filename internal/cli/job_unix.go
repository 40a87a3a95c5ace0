//go:build unix

package cli

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// startDetached starts cmd in a session of its own, out of reach of the terminal's signals.
func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// redirectOutput lets go of the launcher's terminal and pipes, for a file.
func redirectOutput(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		if file, err = os.OpenFile(os.DevNull, os.O_WRONLY, 0); err != nil {
			return err
		}
	}
	defer file.Close()
	return errors.Join(unix.Dup2(int(file.Fd()), unix.Stderr), unix.Dup2(int(file.Fd()), unix.Stdout))
}
