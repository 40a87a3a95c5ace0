package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// landlockVersion is 0 or less on a kernel without Landlock.
func landlockVersion() int {
	version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(version)
}

// A read-only mount does not stop a connection to a socket in it. Landlock can,
// by path, from version 9 on. On older kernels no Unix socket can be opened.
func canLimitSockets() bool { return landlockVersion() >= 9 }

// limitSockets leaves this thread the sockets at or under paths, and those that
// it and its children make.
func limitSockets(paths []string) error {
	// Any ruleset forbids moves between folders, unless it allows them.
	rules := map[string]uint64{"/": unix.LANDLOCK_ACCESS_FS_REFER}
	for _, path := range paths {
		rules[path] |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	return restrict(unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX|unix.LANDLOCK_ACCESS_FS_REFER, rules)
}

// limitWrites lets this thread and its children write only under some folders.
func limitWrites(dirs []string) error {
	var writes uint64 = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK
	if landlockVersion() >= 3 {
		writes |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	rules := map[string]uint64{}
	for _, dir := range dirs {
		rules[dir] = writes
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return restrict(writes, rules)
}

// restrict takes the handled rights from this thread, but for those that rules give at or under a path.
func restrict(handled uint64, rules map[string]uint64) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: handled}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for path, access := range rules {
		addRule(ruleset, path, access)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// addRule adds none for a path that is hidden or gone, which so stays closed.
func addRule(ruleset uintptr, path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
}
