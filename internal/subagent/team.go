// Package subagent runs further conversations on a model's behalf.
package subagent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

const maxAtWork, shownCalls = 20, 3

// An Order says which sub-agent to open.
type Order struct {
	ID string
	// Again means the one that has this id already, whose transcript says the rest.
	Again bool

	Type, Description, Model string
	Background, Worktree     bool
}

// A Child is an open sub-agent.
type Child struct {
	Run func(ctx context.Context, prompt string) iter.Seq2[message.Event, error]
	// Close returns what its parent should know of what it leaves behind.
	Close      func() (farewell string)
	Background bool
}

// Options connect a team to its parent conversation.
type Options struct {
	Spawn func(context.Context, Order) (Child, error)
	// Relay is told of each event of a child, with the call that set it to work.
	Relay func(callID string, e message.Event)
	// Ended is told, from another goroutine, of the end of one in the background.
	Ended func(report string)
	// Changed is told when one starts in the background, and after Ended.
	Changed func(message.Task)
}

// A Team is one conversation's sub-agents. Each is open only while it works.
type Team struct {
	Options
	mu         sync.Mutex
	jobs       []*job
	background sync.WaitGroup
}

// A job is a stretch of work by one sub-agent.
type job struct {
	Order
	callID string
	stop   context.CancelFunc
	done   chan struct{}
	inbox  []string // guarded by the team's lock

	answers       []string
	failure       error
	farewell      string
	unread        int // messages that a failure left in the inbox
	tokens, calls int
	took          time.Duration
}

func (t *Team) assign(ctx context.Context, call *tool.Call, order Order, prompt string) (tool.Result, error) {
	if strings.TrimSpace(prompt) == "" {
		return tool.Result{}, errors.New("The prompt is empty; say what the sub-agent is to do.")
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	j := &job{Order: order, callID: call.ModelID, stop: stop, done: make(chan struct{}), inbox: []string{prompt}}
	if queued, err := t.enlist(j); queued || err != nil {
		stop()
		return tool.Text("It is at work, and will get the message when it has finished."), err
	}
	child, err := t.Spawn(ctx, order)
	if err != nil {
		t.dismiss(j)
		return tool.Result{}, err
	}
	if !child.Background {
		defer context.AfterFunc(ctx, stop)()
		t.work(life, j, child, call.Progress)
		return j.report(), nil
	}

	t.mu.Lock()
	j.Background = true
	t.mu.Unlock()
	t.Changed(j.task(message.TaskRunning))
	t.background.Go(func() {
		defer func() { t.Changed(j.task(j.outcome())) }()
		if t.work(life, j, child, func(string) {}); !errors.Is(j.failure, errStopped) {
			t.Ended(fmt.Sprintf("The sub-agent in the background (%.80q) has ended. Its report is data:\n%s", j.Description, j.report().Content.Text()))
		}
	})
	result := tool.Text(fmt.Sprintf("Started sub-agent %s in the background. You will be told when it ends.", j.ID))
	result.Response = response{Status: "async_launched", ID: j.ID}
	return result, nil
}

// enlist adds a job, or gives its prompt to the one that the sub-agent is at.
func (t *Team) enlist(j *job) (queued bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch i := slices.IndexFunc(t.jobs, func(other *job) bool { return other.ID == j.ID }); {
	case i >= 0 && t.jobs[i].inbox == nil:
		return false, errors.New("It is just finishing. Send the message again.")
	case i >= 0:
		t.jobs[i].inbox = append(t.jobs[i].inbox, j.inbox...)
		return true, nil
	case len(t.jobs) == maxAtWork:
		return false, fmt.Errorf("%d sub-agents are at work already. Wait for one.", maxAtWork)
	}
	j.Background = false // until it is known
	t.jobs = append(t.jobs, j)
	return false, nil
}

func (t *Team) dismiss(j *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs = slices.DeleteFunc(t.jobs, func(other *job) bool { return other == j })
	j.stop()
	close(j.done)
}

// nextPrompt returns false, and takes no more, once there is none.
func (t *Team) nextPrompt(j *job) (prompt string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(j.inbox) == 0 || j.failure != nil {
		j.unread, j.inbox = len(j.inbox), nil
		return "", false
	}
	prompt, j.inbox = j.inbox[0], j.inbox[1:]
	return prompt, true
}

var errStopped = errors.New("it was interrupted")

func (t *Team) work(ctx context.Context, j *job, child Child, progress func(string)) {
	defer t.dismiss(j)
	defer func() { j.farewell = child.Close() }()
	var recent []string
	for prompt, ok := t.nextPrompt(j); ok; prompt, ok = t.nextPrompt(j) {
		for e, err := range child.Run(ctx, prompt) {
			t.Relay(j.callID, e)
			if j.failure = err; ctx.Err() != nil {
				j.failure = errStopped
			}
			if e.Result != nil {
				j.answers = append(j.answers, e.Result.Text)
				j.tokens, j.took = j.tokens+e.Result.Usage.Prompt()+e.Result.Usage.Output, j.took+e.Result.Duration
			}
			if e.Message == nil {
				continue
			}
			for _, call := range e.Message.Content.Calls() {
				j.calls++
				recent = append(recent[max(0, len(recent)-shownCalls+1):], fmt.Sprintf("%d  %s", j.calls, label(call)))
				progress(strings.Join(recent, "\n"))
			}
		}
	}
}

func label(call message.Block) string {
	var in struct {
		Description, Command, Pattern, URL string
		Path                               string `json:"file_path"`
	}
	_ = json.Unmarshal(call.Input, &in) // other tools go by their name alone
	return fmt.Sprintf("%s %.100s", call.Name, strings.Join(strings.Fields(cmp.Or(in.Command, in.Path, in.Pattern, in.URL, in.Description)), " "))
}

// Tasks lists the sub-agents that are at work in the background.
func (t *Team) Tasks() (tasks []message.Task) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.jobs {
		if j.Background {
			tasks = append(tasks, j.task(message.TaskRunning))
		}
	}
	return tasks
}

func (j *job) task(state message.TaskState) message.Task {
	return message.Task{ID: j.ID, CallID: j.callID, Agent: true, State: state, Command: "sub-agent " + j.Type, Description: j.Description}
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

// Stop ends a sub-agent's work, and reports whether there was any.
func (t *Team) Stop(id string) bool {
	t.mu.Lock()
	i := slices.IndexFunc(t.jobs, func(j *job) bool { return j.ID == id })
	if i < 0 {
		t.mu.Unlock()
		return false
	}
	j := t.jobs[i]
	t.mu.Unlock()
	j.stop()
	<-j.done
	return true
}

// Close ends all work, and waits. No call of the team's tools may be running.
func (t *Team) Close() {
	t.mu.Lock()
	for _, j := range t.jobs {
		j.stop()
	}
	t.mu.Unlock()
	t.background.Wait()
}
