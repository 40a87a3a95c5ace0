package shell

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// noticeLines is how many lines of output a notice quotes.
const noticeLines = 10

// A Task is a command that no call waits for.
type Task struct {
	message.Task
	StartedBy string // the [tool.Call.ID]
	ShortFile string // another path of the output file, for the model

	// These are set when it has ended by itself.
	ExitCode    int
	Tail        string // the last lines of output
	Remark      string // a note on what the sandbox refused it, or on the terminal that it lacked
	LeftRunning bool   // processes that it started live on, under the same id

	Detached []int // the ids of the processes that outlive skiff
}

// Notice returns what the model is told about a task that has ended.
func (t Task) Notice() string {
	text := fmt.Sprintf("Background task %s (%.80q) ended with exit code %d.", t.ID, cmp.Or(t.Description, t.Command), t.ExitCode)
	if t.LeftRunning {
		text += " It left processes running, which TaskStop ends."
	}
	if t.Remark != "" {
		text += " " + t.Remark
	}
	text += t.fileNote()
	if t.Tail != "" {
		text += "\nIts last lines:\n" + t.Tail
	}
	return text
}

// Summary returns what a person is told about a task that has ended.
func (t Task) Summary() string {
	text := fmt.Sprintf("in the background, %.80q ended with exit code %d", cmp.Or(t.Description, t.Command), t.ExitCode)
	if t.LeftRunning {
		text += " and left processes running"
	}
	return strings.TrimSpace(text + " " + t.Remark)
}

// Status returns what the model is told about a task that it did not see start.
func (t Task) Status() string {
	return fmt.Sprintf("%.200q is running as task %s.%s", t.Command, t.ID, t.fileNote())
}

func (t Task) fileNote() string {
	if t.ShortFile == "" {
		return ""
	}
	return " Output file: " + t.ShortFile
}

// toBackground makes a task of a job whose call will wait no longer, for a reason that
// begins the note. The channel is closed when its end has been passed on.
func (s *Shell) toBackground(j *job, call *tool.Call, reason string, r *report) <-chan struct{} {
	s.registry.list(j, call.OutputDir)
	next := "You will be told when it ends."
	if j.tty {
		next = "Type into it with " + inputName + "{task_id, text, wait_for}."
	}
	r.note(fmt.Sprintf("[%s as task %s. %s%s ]", reason, j.task.ID, next, j.task.fileNote()))
	r.note(j.passwordNote())
	r.note(j.detachNote())
	r.response.TaskID = j.task.ID
	r.response.Stdout = j.out.unread(call.ResultCap - r.overhead())
	// The notice may come after the job is retired.
	announced := make(chan struct{})
	s.registry.running.Go(func() {
		defer close(announced)
		s.registry.finishTask(j)
	})
	return announced
}

// finishTask waits for a task's shell to exit.
func (r *registry) finishTask(j *job) {
	<-j.exited
	task := j.task
	task.ExitCode = j.exit.code
	lines := strings.Split(strings.TrimSpace(j.out.tail()), "\n")
	task.Tail = strings.Join(lines[max(0, len(lines)-noticeLines):], "\n")
	task.LeftRunning = j.exit.leftRunning()
	task.Remark = j.remark

	// The job ends apart from the notice, whose receiver may be slow or may want to stop it.
	if j.exit.leftRunning() || j.exit.held {
		go r.retireWhenDone(j, j.out)
	} else {
		r.retireWhenDone(j, j.out)
	}
	r.mu.Lock()
	owner := r.owner
	known := j.waiters > 0 || j.reported
	r.mu.Unlock()
	if !j.exit.stopped && !known {
		owner.opts.Ended(task)
	}
}

// explainExit returns notes on what the sandbox refused a job and on the terminal that it lacked, or "".
func (j *job) explainExit() string {
	failed := j.exit.stopped || j.exit.code > 1 || j.exit.code == 1 && !answersNo(j.task.Command)
	refusal, hasRemedy := j.blocked(j.out.tail(), failed)
	j.refusal = refusal
	blocked := j.refusalNote(refusal, hasRemedy)
	if j.tty {
		return blocked
	}
	return strings.TrimSpace(blocked + " " + cmp.Or(terminalNote(j.out.tail(), failed), readNote(j.task.Command, j.dir, failed)))
}

// stallNote tells the model if a job that outlasted its call may be stuck for want of a terminal.
func (j *job) stallNote() string {
	if j.tty {
		return ""
	}
	return terminalNote(j.out.tail(), true)
}

// retireWhenDone retires a job once nothing of it is left. What it still prints goes to w.
func (r *registry) retireWhenDone(j *job, w io.Writer) {
	open := false
	if j.exit.leftRunning() || j.exit.held {
		open = j.awaitLeftovers(j.ctx, j.exit, w)
	}
	j.out.close()
	if open {
		j.forwardOutput(j.task.OutputFile)
	}
	r.retire(j)
}

// listLeftovers makes a task of what a foreground job left running.
func (s *Shell) listLeftovers(j *job, call *tool.Call, r *report) {
	s.registry.list(j, call.OutputDir)
	note := fmt.Sprintf("[It left processes running as task %s, which TaskStop ends.", j.task.ID)
	if j.exit.held {
		note += j.task.fileNote() + " "
	}
	r.note(note + "]")
	r.note(j.detachNote())
	r.response.TaskID = j.task.ID
}

// afterCall sees to a job that exited while its first call was waiting.
func (r *registry) afterCall(j *job) {
	switch {
	case j.task.ID != "":
		go r.retireWhenDone(j, j.out)
	case j.exit.held && !j.exit.stopped:
		j.out.close()
		go r.retireWhenDone(j, io.Discard)
	default:
		r.retireWhenDone(j, io.Discard)
	}
}
