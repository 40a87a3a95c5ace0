package proc

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/skiff/skiff/internal/base/environ"
)

func processIDs() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range processes {
		if pid := int(processes[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

func isZombie(pid int) bool {
	const zombie = 5 // SZOMB
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && process.Proc.P_stat == zombie
}

func describe(pid int) Process {
	p := Process{ID: pid}
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", pid); err == nil {
		p.Parent = int(info.Eproc.Ppid)
		p.setIgnored(uint64(info.Proc.P_sigignore))
	}
	p.Args = argsOf(pid)
	return p
}

func argsOf(pid int) []string {
	args, _ := startWords(pid)
	return args
}

// Environ returns the environment with which a process started, as far as the system tells it.
func Environ(pid int) environ.Env {
	_, env := startWords(pid)
	return env
}

func startWords(pid int) (args, env []string) {
	// The system gives a count, the program's path, the arguments and then the environment.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) <= 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(raw)), len(words))
	return words[:count], words[count:]
}
