package proc

import (
	"context"
	"slices"
	"syscall"
	"time"
)

// A Session is a process that [Start] or [Isolate] set apart and its descendants,
// named by the id of that process. Its process group would miss the descendants
// that make groups of their own, as `timeout` does.
type Session int

// A Process is what the system says of a live process. What it does not say is zero.
type Process struct {
	ID, Parent    int
	InnerID       int // its id in its own PID namespace
	Args          []string
	Dir           string
	Busy          bool // it is computing or reading a disk, and not waiting for an event
	IgnoresHangup bool // as under nohup
	IgnoresQuit   bool // as in the background of a script
}

// setIgnored takes the system's mask of ignored signals.
func (p *Process) setIgnored(mask uint64) {
	p.IgnoresHangup = mask&(1<<(syscall.SIGHUP-1)) != 0
	p.IgnoresQuit = mask&(1<<(syscall.SIGQUIT-1)) != 0
}

// Processes lists the live processes of the session.
func (s Session) Processes() (processes []Process) {
	for _, pid := range s.members() {
		processes = append(processes, describe(pid))
	}
	return processes
}

// CommandLines returns the arguments of every process that the system shows.
func CommandLines() (lines [][]string) {
	for _, pid := range processIDs() {
		lines = append(lines, argsOf(pid))
	}
	return lines
}

// Descendants lists the live processes below one, whatever their sessions.
func Descendants(pid int) (processes []Process) {
	children := map[int][]int{}
	for _, id := range processIDs() {
		parent := parentOf(id)
		children[parent] = append(children[parent], id)
	}
	for queue := children[pid]; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		queue = append(queue, children[id]...)
		delete(children, id) // Reused ids could make a cycle.
		if !isZombie(id) {
			processes = append(processes, describe(id))
		}
	}
	return processes
}

func (s Session) members() []int {
	return slices.DeleteFunc(processIDs(), func(pid int) bool { return !s.Has(pid) || isZombie(pid) })
}

// unspared returns the members that are not spared, and were not started by one that is.
func (s Session) unspared(spared []int) []int {
	if len(spared) == 0 {
		return s.members()
	}
	// The first process of a namespace is the parent of every orphan, and started none of them.
	parents := slices.DeleteFunc(slices.Clone(spared), func(pid int) bool { return describe(pid).InnerID == 1 })
	return slices.DeleteFunc(s.members(), func(pid int) bool {
		return slices.Contains(spared, pid) || slices.ContainsFunc(ancestry(pid), func(id int) bool { return slices.Contains(parents, id) })
	})
}

// ancestry returns the id of a process, and those of the processes that led to it.
func ancestry(pid int) (pids []int) {
	for ; pid > 0 && !slices.Contains(pids, pid); pid = parentOf(pid) {
		pids = append(pids, pid)
	}
	return pids
}

// End asks every process to exit, and kills those that are left after grace. It leaves
// alone those whose ids are spared, and what they start meanwhile.
func (s Session) End(grace time.Duration, spared ...int) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		s.Signal(signal, spared...)
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		gone := s.Await(ctx, 50*time.Millisecond, spared...)
		cancel()
		if gone {
			return
		}
	}
}

// Await reports whether the session ended before ctx, but for the spared processes. Only
// a parent can wait for a process, so it polls, ever more slowly.
func (s Session) Await(ctx context.Context, longestPause time.Duration, spared ...int) bool {
	for pause := time.Millisecond; len(s.unspared(spared)) > 0; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}
