package shell

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

var (
	//go:embed input.md
	inputDescription string
	//go:embed input.json
	inputSchema []byte
)

const inputName = "TaskInput"

type taskInput struct {
	TaskID  string  `json:"task_id"`
	Text    string  `json:"text,omitempty"`
	WaitFor string  `json:"wait_for,omitempty"`
	Timeout float64 `json:"timeout,omitempty"`
}

func (in taskInput) id() string { return strings.TrimSpace(in.TaskID) }

// keys returns the text with one kind of line end.
func (in taskInput) keys() string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(in.Text)
}

// TaskInput returns the tool that types into a task, and reads what it prints.
func (s *Shell) TaskInput() tool.Tool {
	return inputTool{shell: s, Describer: tool.Func[taskInput]{
		Spec: tool.Spec{
			Name: inputName, Description: inputDescription, Schema: inputSchema, ResultCap: s.resultCap,
			Verb: "type", Offer: tool.Offer{Deferred: true, Inherent: true},
		},
		Describe: s.describeInput,
		Access:   s.inputAccess,
		Run:      s.runInput,
	}.Tool().(tool.Describer)}
}

func (s *Shell) describeInput(_ *tool.Call, in taskInput) message.Label {
	where := in.id()
	if j, err := s.registry.findRecent(in.id()); err == nil {
		where += fmt.Sprintf(" (%.60s)", j.task.Command)
	}
	if in.Text == "" {
		return message.Label{Verb: "wait", Subject: "for " + where}
	}
	return message.Label{Subject: fmt.Sprintf("%q into %s", in.Text, where)}
}

// inputAccess asks for the consent that starting the program needed, in the place where it runs.
func (s *Shell) inputAccess(_ *tool.Call, in taskInput) tool.Access {
	if in.Text == "" {
		return tool.Access{ConversationOnly: true, Attaches: true}
	}
	j, err := s.findTerminal(in.id())
	if err != nil { // The call will only say so.
		return tool.Access{ConversationOnly: true, Attaches: true}
	}
	return s.typingAccess(j, j.task.Command, j.dir)
}

func (s *Shell) typingAccess(j *job, command, dir string) tool.Access {
	usual := s.limitsFor(Input{Command: command, TTY: true})
	return tool.Access{
		Command: command, Dir: dir, Attaches: true,
		Sandboxed: j.cell != nil, Escapes: j.cell == nil && !usual.none() && j.limits != usual,
	}
}

// A typedLine is the call of Bash that stands for a line which is typed into a shell.
type typedLine struct {
	Command string `json:"command"`
	TaskID  string `json:"task_id"`
	Dir     string `json:"cwd"`
}

// typedLineAccess is the access of a call whose input is a [typedLine].
func (s *Shell) typedLineAccess(call *tool.Call) tool.Access {
	var line typedLine
	_ = json.Unmarshal(call.Input, &line) // Without a task, the line is judged as any command is.
	j, err := s.registry.findRecent(line.TaskID)
	if err != nil {
		return tool.Access{Command: line.Command, Dir: line.Dir, Attaches: true}
	}
	return s.typingAccess(j, line.Command, line.Dir)
}

// inputTool has rules, hooks and the user see a line that is typed into a shell as a call of Bash.
type inputTool struct {
	tool.Describer
	shell *Shell
}

// Split implements [tool.Splitter]. A call that types no command has no parts, and runs as it is.
func (t inputTool) Split(_ context.Context, call *tool.Call) (tool.Batch, error) {
	var in taskInput
	if err := json.Unmarshal(call.Input, &in); err != nil || in.Text == "" {
		return tool.Batch{}, err
	}
	j, err := t.shell.findTerminal(in.id())
	if err != nil {
		return tool.Batch{}, nil //nolint:nilerr // Run says more.
	}
	command, dir := j.typedCommand(in.keys())
	if command == "" {
		return tool.Batch{}, nil
	}
	line := jsonc.Encode(typedLine{Command: command, TaskID: in.id(), Dir: dir})
	parts := []*tool.Part{{Tool: BashName, Input: line}, {Tool: inputName, Input: call.Input}}
	return tool.Batch{Parts: parts, Run: func(ctx context.Context) (tool.Result, error) {
		if !sameInput[typedLine](parts[0].Input, line) || !sameInput[taskInput](parts[1].Input, call.Input) {
			return tool.Result{}, fmt.Errorf("Nothing was typed, as a hook or the user changed the line to %.500s. Type that.", parts[0].Input)
		}
		result, err := t.shell.runInput(ctx, call, in)
		for _, part := range parts {
			part.Response = result.Response
		}
		return result, err
	}}, nil
}

func sameInput[T comparable](a, b json.RawMessage) bool {
	var first, second T
	return bytes.Equal(a, b) || json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && first == second
}

func (s *Shell) runInput(ctx context.Context, call *tool.Call, in taskInput) (tool.Result, error) {
	pattern, err := compileWaitFor(in.WaitFor)
	if err != nil {
		return tool.Result{}, err
	}
	j, err := s.registry.findRecent(in.id())
	if err != nil {
		return tool.Result{}, err
	}
	if in.Text != "" && !j.tty {
		return tool.Result{}, errors.New("That task has no terminal to type into. Start it again with tty: true.")
	}
	w := wait{end: j.exited, timeout: s.timeoutFor(in.Timeout), patience: firstOutputTime}
	if isClosed(j.exited) { // Only what it left running can print more.
		w.end = j.done
	}
	var r report
	var watch *watch
	s.registry.beginWait(j)
	switch {
	case in.Text == "":
		watch = j.out.watchUnread(pattern)
		if in.Timeout > 0 {
			w.patience = w.timeout
		}
	case isClosed(j.exited):
		watch = j.out.watchUnread(nil)
		r.failure = "Nothing was typed, as the program had ended."
	default:
		watch = j.out.watchNext(pattern, in.keys())
		if err := j.typeText(in.keys()); err != nil {
			r.failure = err.Error()
		}
	}
	defer j.out.unwatch(watch)
	why := interrupted
	if r.failure == "" {
		w.match = watch.matched
		why = s.await(ctx, j, w)
	}
	if s.registry.endWait(j) {
		j.reportExit(&r)
	} else {
		j.reportRunning(why == timedOut && pattern != nil, w.timeout, &r)
	}
	r.response.Stdout = j.out.unread(call.ResultCap - r.overhead())
	return r.result(call.ResultCap), nil
}

// beginWait holds back the notice of a task's end, which the result of a call will tell.
func (r *registry) beginWait(j *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	j.waiters++
}

// endWait reports whether the task has exited, which the caller must then tell.
func (r *registry) endWait(j *job) (exited bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	j.waiters--
	j.reported = isClosed(j.exited)
	return j.reported
}

func (j *job) reportExit(r *report) {
	switch {
	case j.exit.stopped:
		r.note(fmt.Sprintf("[Task %s was stopped]", j.task.ID))
	case j.exit.leftRunning() && !isClosed(j.done):
		r.note(fmt.Sprintf("[Task %s ended with exit code %d, and left processes running]", j.task.ID, j.exit.code))
	default:
		r.note(fmt.Sprintf("[Task %s ended with exit code %d]", j.task.ID, j.exit.code))
		r.outcome.ExitCode = j.exit.code
	}
	r.note(j.remark)
}

func (j *job) reportRunning(missed bool, timeout time.Duration, r *report) {
	if missed {
		r.note(fmt.Sprintf("[Nothing matched wait_for in %v. Task %s is running]", timeout, j.task.ID))
	} else {
		r.note(fmt.Sprintf("[Task %s is running]", j.task.ID))
	}
	r.note(j.passwordNote())
}
