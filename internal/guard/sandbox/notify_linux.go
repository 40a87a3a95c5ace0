package sandbox

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A notification is the kernel's struct seccomp_notif: a call that waits for its result.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	call   uint32
	_      uint32
	_      uint64
	args   [6]uint64
}

// Calls of amd64 that arm64 has only in the form that takes a folder.
const (
	sysOpen    = 2
	sysRename  = 82
	sysMkdir   = 83
	sysCreat   = 85
	sysLink    = 86
	sysSymlink = 88
	sysMknod   = 133
)

func sysRenameat() uint32 {
	if runtime.GOARCH == "amd64" {
		return 264
	}
	return 38
}

// modernize rewrites an older call as the newer one that does the same.
func (n *notification) modernize() {
	const cwd = unix.AT_FDCWD & 0xffffffff
	a := n.args
	become := func(call uint32, args ...uint64) {
		n.call = call
		n.args = [6]uint64{}
		copy(n.args[:], args)
	}
	if n.call == sysRenameat() {
		become(unix.SYS_RENAMEAT2, a[:4]...)
	}
	if n.call == unix.SYS_TRUNCATE {
		become(n.call, cwd, a[0], a[1])
	}
	if runtime.GOARCH != "amd64" {
		return
	}
	switch n.call {
	case sysOpen:
		become(unix.SYS_OPENAT, cwd, a[0], a[1], a[2])
	case sysCreat:
		become(unix.SYS_OPENAT, cwd, a[0], unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, a[1])
	case sysMkdir:
		become(unix.SYS_MKDIRAT, cwd, a[0], a[1])
	case sysMknod:
		become(unix.SYS_MKNODAT, cwd, a[0], a[1])
	case sysRename:
		become(unix.SYS_RENAMEAT2, cwd, a[0], cwd, a[1])
	case sysLink:
		become(unix.SYS_LINKAT, cwd, a[0], cwd, a[1])
	case sysSymlink:
		become(unix.SYS_SYMLINKAT, a[0], cwd, a[1])
	}
}

// submitToSupervisor makes the calls that create or write files, by this thread and
// its children, wait for whoever holds the returned listener. The cell's own filter
// has already refused the calls of other architectures.
func submitToSupervisor() (listener int, err error) {
	var (
		allow  = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
		notify = bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}
		deny   = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	)
	program := []bpf.Instruction{bpf.LoadAbsolute{Off: 0, Size: 4}}
	on := func(call uint32, then ...bpf.Instruction) {
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call, SkipFalse: uint8(len(then))})
		program = append(program, then...)
	}
	onArgument := func(call, index uint32, test bpf.JumpTest, value uint32, then bpf.Instruction) {
		on(call, bpf.LoadAbsolute{Off: 16 + 8*index, Size: 4}, bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, then, allow)
	}

	const writes = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	calls := []uint32{unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_SYMLINKAT, unix.SYS_LINKAT, unix.SYS_RENAMEAT2, sysRenameat(), unix.SYS_TRUNCATE, unix.SYS_BIND}
	onArgument(unix.SYS_OPENAT, 2, bpf.JumpBitsSet, writes, notify)
	if runtime.GOARCH == "amd64" {
		onArgument(sysOpen, 1, bpf.JumpBitsSet, writes, notify)
		calls = append(calls, sysCreat, sysMkdir, sysMknod, sysRename, sysLink, sysSymlink)
	}
	for _, call := range calls {
		on(call, notify)
	}
	// openat2 keeps its flags where a filter cannot read them. Its callers fall back.
	on(unix.SYS_OPENAT2, bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)})
	// Process 1 is bubblewrap's, and is not supervised. A second listener could
	// answer in place of a supervisor that has died.
	onArgument(unix.SYS_PTRACE, 1, bpf.JumpEqual, 1, deny)
	onArgument(unix.SYS_PROCESS_VM_WRITEV, 0, bpf.JumpEqual, 1, deny)
	onArgument(unix.SYS_SECCOMP, 1, bpf.JumpBitsSet, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, deny)

	raw, err := bpf.Assemble(append(program, allow))
	if err != nil {
		return -1, err
	}
	filter := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	// Without the second flag, a signal would restart a call that has been carried out.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return -1, os.NewSyscallError("seccomp", errno)
	}
	return int(fd), nil
}

// canSupervise reports whether the kernel is 5.19 or later, has no other supervisor
// for this process, and lets one process read another's memory.
func canSupervise() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if !slices.Contains([]string{"", "0", "1", "2"}, strings.TrimSpace(string(scope))) {
		return false
	}
	t, err := startThread(func() error { // The filter ends with the thread.
		listener, err := submitToSupervisor()
		unix.Close(listener)
		return err
	})
	t.stop()
	return err == nil
}

func ioctl[T any](fd int, request uintptr, argument *T) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument))); errno != 0 {
		return errno
	}
	return nil
}

// A response is the kernel's struct seccomp_notif_resp.
type response struct {
	id     uint64
	result int64
	errno  int32
	flags  uint32
}

// respond ends a call with a result or an error. The caller may have been killed.
func respond(listener int, id uint64, result int, errno unix.Errno) {
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &response{id: id, result: int64(result), errno: -int32(errno)})
}

// resume has the kernel carry out a call after all.
func resume(listener int, id uint64) {
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &response{id: id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

// addFile gives a caller a copy of fd, and returns its number there.
func addFile(listener int, id uint64, fd, openFlags int) (int, error) {
	request := struct {
		id                  uint64
		_, fd, _, fileFlags uint32
	}{id: id, fd: uint32(fd), fileFlags: uint32(openFlags & unix.O_CLOEXEC)}
	for {
		number, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&request)))
		if errno == 0 {
			return int(number), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}
