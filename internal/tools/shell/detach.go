package shell

import (
	"cmp"
	"os/signal"
	"path"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/proc"
	"github.com/skiff/skiff/internal/guard/sandbox"
)

// spareDetached lets what a job detached on purpose outlive it, and returns the ids of those
// processes.
func (j *job) spareDetached() (pids []int) {
	if j.ctx.Err() != nil {
		return nil
	}
	if j.task.ID == "" && !isClosed(j.exited) { // A call is waiting for it, and is being cut short.
		return nil
	}
	if j.cell != nil {
		return j.spareConfined()
	}
	pids = j.detached(j.session.Processes())
	for _, session := range proc.Writers(j.state) {
		if session == j.session {
			continue
		}
		for _, p := range session.Processes() {
			pids = append(pids, p.ID)
		}
	}
	j.spared.Store(&pids)
	return pids
}

// spareConfined is spareDetached for a job in the sandbox. What cannot stay confined is not spared.
func (j *job) spareConfined() (pids []int) {
	started, own := j.cell.Processes(j.session)
	var inSession []proc.Process
	for _, p := range started {
		if j.session.Has(p.ID) {
			inSession = append(inSession, p)
		} else {
			pids = append(pids, p.ID)
		}
	}
	pids = append(pids, j.detached(inSession)...)
	if len(pids) == 0 || j.cell.Detach(j.session) != nil {
		return nil
	}
	spared := slices.Concat(own, pids)
	j.spared.Store(&spared)
	return pids
}

// detached returns those of the session's processes that are under nohup or were disowned.
func (j *job) detached(processes []proc.Process) (pids []int) {
	detachedByRecipe := j.detachedByRecipe(slices.Clone(processes))
	processes = slices.DeleteFunc(processes, j.isShell)
	// A script that still runs may be in a branch that detaches nothing.
	exited := isClosed(j.exited)
	dir := ""
	if exited {
		dir = j.dir
	}
	commands := outlineOf(j.task.Command, dir)
	underNohup, others := backgroundStatements(commands)
	pids = withDescendants(processes, func(p proc.Process) bool { return j.showsNohup(p) || detachedByRecipe(p) })
	// A program can lose the signs of nohup, and disown leaves none. Then the command's text must tell.
	switch {
	case commands.runs("nohup") && exited && others == 0,
		commands.runs("nohup") && pids == nil && (!exited || underNohup > 0):
		return withDescendants(processes, func(proc.Process) bool { return true })
	case commands.runs("disown"):
		owned := withDescendants(processes, j.ownedBy(commands))
		return withDescendants(processes, func(p proc.Process) bool { return slices.Contains(pids, p.ID) || !slices.Contains(owned, p.ID) })
	}
	return pids
}

// isShell reports whether a process is the job's own shell, and has not become another program.
func (j *job) isShell(p proc.Process) bool {
	if j.isLine {
		return p.ID == int(j.session)
	}
	return j.isFirst(p) && slices.ContainsFunc(p.Args, func(arg string) bool { return strings.Contains(arg, ownPrefix) })
}

// isFirst reports whether a process is the one that skiff started.
func (j *job) isFirst(p proc.Process) bool {
	return p.ID == int(j.session) || j.cell != nil && p.InnerID == sandbox.CommandID
}

// showsNohup reports whether a process has a sign of nohup that it did not get from skiff.
func (j *job) showsNohup(p proc.Process) bool {
	if p.IgnoresHangup && !signal.Ignored(syscall.SIGHUP) && !j.isLine {
		return true
	}
	// Node and many servers stop ignoring the signal. But a shell sets _ to the program that it runs.
	return path.Base(proc.Environ(p.ID).Get("_")) == "nohup" && path.Base(j.env.Get("_")) != "nohup"
}

// ownedBy returns a test for the processes that the shell still had as its jobs when it exited.
func (j *job) ownedBy(commands outline) func(proc.Process) bool {
	// With -h, disown leaves a job on the list.
	keepsJobs := slices.ContainsFunc(commands, func(c invocation) bool { return c.runs("disown") && hasOption(c.words, "h") })
	var jobs []int
	if isClosed(j.exited) && !j.isLine && !keepsJobs {
		jobs = parseJobs(j.exit.state)
	}
	return func(p proc.Process) bool { return slices.Contains(jobs, cmp.Or(p.InnerID, p.ID)) }
}

// backgroundStatements counts the statements that end with &.
func backgroundStatements(commands outline) (underNohup, others int) {
	usesNohup := map[*syntax.Stmt]bool{}
	for _, c := range commands {
		if c.background != nil {
			usesNohup[c.background] = usesNohup[c.background] || c.runs("nohup")
		}
	}
	for _, uses := range usesNohup {
		if uses {
			underNohup++
		}
	}
	return underNohup, len(usesNohup) - underNohup
}

// withDescendants returns the ids of the chosen processes, and of all that they started.
func withDescendants(processes []proc.Process, chosen func(proc.Process) bool) (pids []int) {
	for _, p := range processes {
		if chosen(p) {
			pids = append(pids, p.ID)
		}
	}
	for i := 0; i < len(pids); i++ {
		for _, p := range processes {
			if p.Parent == pids[i] && !slices.Contains(pids, p.ID) {
				pids = append(pids, p.ID)
			}
		}
	}
	return pids
}

// keepDetached returns the code that precedes a command, so that its terminal does not hang up
// on what it detaches. With job control, that is not in the foreground when the shell exits.
func keepDetached(in Input, dir string, hostEnv environ.Env) string {
	if in.TTY && (detaches(in.Command) || mentionsDetaching(recipesOf(in.Command, dir, hostEnv))) {
		return "set -m; "
	}
	return ""
}

// detachNote says what a confined command loses with skiff, if it tries to be detached.
func (j *job) detachNote() string {
	if j.cell == nil || !detaches(j.task.Command) {
		return ""
	}
	if j.cell.CanDetach() {
		return "[After skiff exits, what is detached stays in the sandbox, and reaches no other host.]"
	}
	return "[In the sandbox even a detached process ends with skiff. If it must outlive that, start it outside, or tell the user.]"
}

const detachers = "nohup setsid disown"

func detaches(command string) bool {
	return slices.ContainsFunc(strings.Fields(detachers), outlineOf(command, "").runs)
}

func mentionsDetaching(text string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return match.Among(word, detachers) })
}
