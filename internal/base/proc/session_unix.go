//go:build linux || darwin

package proc

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Start starts cmd in a [Session] of its own, which has no terminal.
func Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// Isolate prepares cmd to run in a [Session] of its own, which is killed when
// cmd's context ends.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		Session(cmd.Process.Pid).signal(syscall.SIGKILL)
		return nil
	}
}

// LeaderGroupExists reports whether the first process's own group has members.
// Unlike [Session.Await], it does not list the system's processes.
func (s Session) LeaderGroupExists() bool { return unix.Kill(-int(s), 0) == nil }

// groups returns the process groups of the session that have a live member.
func (s Session) groups() map[int]bool {
	groups := map[int]bool{}
	for _, pid := range processIDs() {
		if id, err := unix.Getsid(pid); err != nil || Session(id) != s || isZombie(pid) {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			groups[group] = true
		}
	}
	return groups
}

func (s Session) signal(signal syscall.Signal) {
	groups := s.groups()
	groups[int(s)] = true // even if processes cannot be listed
	for group := range groups {
		_ = unix.Kill(-group, signal)
	}
}
