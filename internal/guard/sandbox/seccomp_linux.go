package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// seccompFilter closes the ways out that namespaces leave open: kinds of socket
// that reach past them, io_uring, which opens sockets unseen, the user's
// keyrings, and new user namespaces, in which mounts can be shaken off.
func seccompFilter(unixSockets bool) ([]byte, error) {
	arch, ok := map[string]struct{ audit, socket, socketpair uint32 }{
		"amd64": {unix.AUDIT_ARCH_X86_64, 41, 53},
		"arm64": {unix.AUDIT_ARCH_AARCH64, 198, 199},
	}[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	type code = []bpf.Instruction
	var (
		number, architecture = bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.LoadAbsolute{Off: 4, Size: 4}
		first, second        = bpf.LoadAbsolute{Off: 16, Size: 4}, bpf.LoadAbsolute{Off: 24, Size: 4}

		allow   = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
		deny    = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
		missing = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)} // callers fall back
	)
	when := func(test bpf.JumpTest, value uint32, then ...bpf.Instruction) code {
		return append(code{bpf.JumpIf{Cond: test, Val: value, SkipFalse: uint8(len(then))}}, then...)
	}
	const x32 = 1 << 30
	program := append(code{architecture}, when(bpf.JumpNotEqual, arch.audit, missing)...)
	program = append(append(program, number), when(bpf.JumpBitsSet, x32, missing)...)
	on := func(call uint32, then ...bpf.Instruction) {
		program = append(program, when(bpf.JumpEqual, call, then...)...)
	}
	oneOf := func(load code, values ...uint32) code {
		for _, value := range values {
			load = append(load, when(bpf.JumpEqual, value, allow)...)
		}
		return append(load, deny)
	}

	// clone3 keeps its flags where a filter cannot read them.
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_CLONE3, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		on(call, missing)
	}
	for _, call := range []uint32{unix.SYS_CLONE, unix.SYS_UNSHARE} {
		on(call, first, bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.CLONE_NEWUSER, SkipFalse: 1}, deny, allow)
	}
	families := []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	if unixSockets {
		families = append(families, unix.AF_UNIX)
	} else {
		// One of a pair of datagram sockets can still send to any path.
		on(arch.socketpair, oneOf(code{second, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: 0xf}}, unix.SOCK_STREAM, unix.SOCK_SEQPACKET)...)
	}
	on(arch.socket, oneOf(code{first}, families...)...)

	raw, err := bpf.Assemble(append(program, allow))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, raw)
}
