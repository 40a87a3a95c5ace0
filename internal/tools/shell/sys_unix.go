//go:build linux || darwin

package shell

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// groups returns the process groups of the session that have a live member.
func (s session) groups() map[int]bool {
	groups := map[int]bool{}
	for _, pid := range processIDs() {
		if id, err := unix.Getsid(pid); err != nil || session(id) != s || isZombie(pid) {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			groups[group] = true
		}
	}
	return groups
}

func (s session) leaderGroupExists() bool { return unix.Kill(-int(s), 0) == nil }

func (s session) signal(signal syscall.Signal) {
	groups := s.groups()
	groups[int(s)] = true // even if processes cannot be listed
	for group := range groups {
		_ = unix.Kill(-group, signal)
	}
}

// exitCode counts a signal as shells do.
func exitCode(state *os.ProcessState) int {
	if state != nil {
		if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return 128 + int(status.Signal())
		}
	}
	return state.ExitCode()
}

// readNow reads what pipe holds without waiting, and reports whether more may
// come.
func readNow(pipe *os.File, buf []byte) (n int, open bool) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), buf) })
	}
	return max(n, 0), n != 0
}
