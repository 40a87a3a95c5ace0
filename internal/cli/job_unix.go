//go:build unix

package cli

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// startDetached starts cmd in a session of its own, out of reach of the terminal's signals.
func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// holdInheritedFiles keeps the files that came from the launcher from this process's
// children, since whoever holds the other end of a pipe would wait for the job. They
// stay open until leave, as a flag may name one. Standard error then goes to a path.
func holdInheritedFiles() (release func(stderr string) error) {
	held := []int{unix.Stdout}
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries { // what Go opens is closed on exec, and so is told apart
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags == 0 && fd > unix.Stderr {
			unix.CloseOnExec(fd)
			held = append(held, fd)
		}
	}
	return func(stderr string) error {
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		defer null.Close()
		file, err := os.OpenFile(stderr, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			file = null
		}
		defer file.Close()
		err = unix.Dup2(int(file.Fd()), unix.Stderr)
		for _, fd := range held {
			err = errors.Join(err, unix.Dup2(int(null.Fd()), fd))
		}
		return err
	}
}
