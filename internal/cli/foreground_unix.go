//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// isForeground reports whether the terminal is not another job's just now.
func isForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}
