package subagent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

const shownCalls = 3

var errStopped = errors.New("it was interrupted")

// A job is a stretch of work by one sub-agent.
type job struct {
	Order
	callID string
	ctx    context.Context
	stop   context.CancelCauseFunc
	done   chan struct{}

	// The team's lock guards these.
	prompts      []string
	delivered    []string // the mail that it has been given
	recent       []string // its latest calls, numbered
	doing        string   // its latest call
	inBackground bool
	awaited      bool // the parent has asked something of it
	reported     bool

	answers       []string
	failure       error
	closingNote   string
	lost          int // the prompts that a failure left
	objections    int // how often hooks have sent it back to work
	tokens, calls int
	took          time.Duration
}

func newJob(order Order, callID string, prompts ...string) *job {
	j := &job{Order: order, callID: callID, done: make(chan struct{}), prompts: prompts, awaited: len(prompts) > 0}
	j.ctx, j.stop = context.WithCancelCause(context.Background())
	return j
}

func (j *job) String() string {
	if j.Name != "" {
		return "teammate " + j.Name
	}
	return "sub-agent " + j.ID
}

// work has a sub-agent take turns until it has nothing left to do. With no child it
// opens the sub-agent again.
func (t *Team) work(j *job, child *Child, progress func(message.Progress)) {
	if child == nil {
		again, err := t.Spawn(j.ctx, Order{ID: j.ID, Name: j.Name, Again: true})
		j.failure = cmp.Or(context.Cause(j.ctx), err)
		if err != nil {
			return
		}
		child = &again
	}
	defer func() { j.closingNote = child.Close() }()
	for prompt := t.nextPrompt(j); prompt != ""; prompt = t.afterTurn(j) {
		for e, err := range child.Run(j.ctx, prompt) {
			if r := e.Result; r != nil && (r.Ending == message.AbortedStreaming || r.Ending == message.AbortedTools) {
				err = errStopped // An answer to its question may interrupt it before its parent.
			}
			j.failure = cmp.Or(context.Cause(j.ctx), err)
			t.observe(j, e, progress) // This comes first, so that whoever gets the event sees the new status.
			t.Relay(j.callID, e)
		}
	}
}

// nextPrompt returns "" if there is none.
func (t *Team) nextPrompt(j *job) (prompt string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case j.failure != nil:
		j.lost = len(j.prompts)
	case len(j.prompts) > 0:
		prompt = j.prompts[0]
		j.prompts = j.prompts[1:]
	case len(t.unread(j)) > 0:
		prompt = "Read your messages, and act on them."
	}
	return prompt
}

func (t *Team) observe(j *job, e message.Event, progress func(message.Progress)) {
	if r := e.Result; r != nil {
		j.answers = append(j.answers, r.Text)
		j.tokens += r.Usage.Prompt() + r.Usage.Output
		j.took += r.Duration
	}
	if e.Message == nil {
		return
	}
	if e.Type == message.MessageAdded && e.Message.Kind == message.Attachment && e.Message.Topic == message.TopicTeam {
		t.acknowledge(e.Message.ID)
	}
	for _, call := range e.Message.Content.Calls() {
		j.calls++
		t.mu.Lock()
		j.doing = e.Message.Label(call).Short(100)
		j.recent = append(j.recent[max(0, len(j.recent)-shownCalls+1):], fmt.Sprintf("%d  %s", j.calls, j.doing))
		t.mu.Unlock()
		progress(message.Progress{Text: strings.Join(j.recent, "\n")})
	}
}

func (j *job) task(state message.TaskState) message.Task {
	task := message.Task{ID: j.ID, CallID: j.callID, Agent: true, State: state, Command: "sub-agent " + j.Type, Description: j.Description}
	if j.Name != "" {
		task.Command = j.String()
	}
	return task
}

func (j *job) outcome() message.TaskState {
	switch {
	case errors.Is(j.failure, errStopped):
		return message.TaskStopped
	case j.failure != nil:
		return message.TaskFailed
	}
	return message.TaskCompleted
}

type response struct {
	Status     string          `json:"status"`
	ID         string          `json:"agentId"`
	Name       string          `json:"name,omitempty"`
	Content    message.Content `json:"content"`
	Tokens     int             `json:"totalTokens"`
	Calls      int             `json:"totalToolUseCount"`
	DurationMS int64           `json:"totalDurationMs"`
}

type launchResponse struct {
	Status     string `json:"status"`
	ID         string `json:"agentId"`
	Name       string `json:"name,omitempty"`
	Transcript string `json:"outputFile"`
}

func (j *job) report() tool.Result {
	text := cmp.Or(strings.Join(j.answers, "\n\n"), "(It gave no report.)")
	if j.failure != nil {
		text = fmt.Sprintf("The sub-agent stopped early: %v\n%s", j.failure, text)
	}
	if j.lost > 0 {
		text += fmt.Sprintf("\nIt never got the last %d of your messages. Send them again.", j.lost)
	}
	result := tool.Text(fmt.Sprintf("%s\n\n[Sub-agent %s; SendMessage goes on with it.%s]", text, cmp.Or(j.Name, j.ID), j.closingNote))
	result.IsError = j.failure != nil
	result.Outcome = message.Outcome{Calls: j.calls, Tokens: j.tokens}
	if errors.Is(j.failure, errStopped) {
		result.Outcome.Interrupted = true
		result.Outcome.Preface = 1
	}
	result.Response = response{"completed", j.ID, j.Name, message.Content{message.Text(text)}, j.tokens, j.calls, j.took.Milliseconds()}
	return result
}
