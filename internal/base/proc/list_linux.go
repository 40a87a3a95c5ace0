package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
)

func processIDs() []int {
	entries, _ := os.ReadDir("/proc")
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isZombie matters in containers, whose first process may never reap orphans.
func isZombie(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}

func describe(pid int) Process {
	dir := fmt.Sprintf("/proc/%d/", pid)
	p := Process{ID: pid}
	p.Dir, _ = os.Readlink(dir + "cwd")
	p.Args = argsOf(pid)
	status, _ := os.ReadFile(dir + "status")
	for line := range strings.Lines(string(status)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":\t")
		switch name {
		case "PPid":
			p.Parent, _ = strconv.Atoi(value)
		case "NSpid":
			p.InnerID, _ = strconv.Atoi(value[strings.LastIndexByte(value, '\t')+1:])
		case "State":
			p.Busy = strings.HasPrefix(value, "R") || strings.HasPrefix(value, "D")
		case "SigIgn":
			ignored, _ := strconv.ParseUint(value, 16, 64)
			p.setIgnored(ignored)
		}
	}
	return p
}

func argsOf(pid int) []string {
	args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.Split(strings.TrimRight(string(args), "\x00"), "\x00")
}

// Environ returns the environment with which a process started, as far as the system tells it.
func Environ(pid int) environ.Env {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return strings.Split(string(data), "\x00")
}
