package skiff

import (
	"context"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/window"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Status is where a conversation stands.
type Status struct {
	ID    string `json:"id"`              // by which it can be resumed
	Name  string `json:"name,omitempty"`  // the user's
	Title string `json:"title,omitempty"` // the small model's
	Dir   string `json:"dir"`             // the working folder
	// Transcript is the log's path, unless the conversation is ephemeral.
	Transcript string `json:"transcript,omitempty"`

	Model  provider.Model  `json:"model"`
	Effort provider.Effort `json:"effort,omitempty"`
	// KeySource names where the credential came from, if skiff found it.
	KeySource string       `json:"key_source,omitempty"`
	Mode      message.Mode `json:"mode"`
	Sandboxed bool         `json:"sandboxed,omitempty"` // commands are confined
	Style     string       `json:"style,omitempty"`     // of output
	Tools     []string     `json:"tools"`               // the names of those on offer

	Running bool `json:"running"` // a turn is under way
	// Queued are the inputs that no turn has taken, and Questions those that wait
	// for an answer, each the oldest first.
	Queued    []message.Input    `json:"queued,omitempty"`
	Questions []message.Question `json:"questions,omitempty"`

	// Context is the size of the next request, in tokens.
	Context int            `json:"context"`
	Totals  message.Totals `json:"totals"`
	Todos   []message.Todo `json:"todos,omitempty"` // the model's plan
	Team    message.Team   `json:"team,omitzero"`   // its teammates and their tasks

	StatusLine StatusLine `json:"status_line,omitzero"`
}

// A StatusLine is the setting for a command that a front end runs to fill a line.
type StatusLine struct {
	Command string        `json:"command"`           // for the shell
	Padding int           `json:"padding,omitempty"` // columns before its output
	Refresh time.Duration `json:"refresh,omitempty"` // zero means only when something changes
}

// Status returns where the conversation stands now.
func (s *Session) Status() Status {
	t := s.current()
	tools := t.agent.Tools.Names()
	for _, served := range s.hub.Tools() {
		tools = append(tools, served.Spec().Name)
	}
	tools = slices.DeleteFunc(tools, s.withholds(t, s.currentModel()))

	s.mu.Lock()
	defer s.mu.Unlock()
	t, facts, line := s.thread, s.thread.Facts(), s.config.StatusLine
	status := Status{
		ID: t.Log.ID, Name: facts.Name, Title: facts.Title, Dir: s.opts.Dir, Transcript: t.Log.Path(),
		Model: t.Learnt(s.model), Effort: s.effort, KeySource: s.router.KeySource(s.model), Mode: s.mode, Sandboxed: t.confined.Load(),
		Tools: tools, Style: s.config.OutputStyle,
		Running: s.interrupt != nil, Queued: slices.Clone(s.inputs),
		Context: t.Tokens(), Totals: t.Totals(), Todos: slices.Clone(facts.Todos), Team: t.team.Status(),
		StatusLine: StatusLine{Command: line.Command, Padding: line.Padding, Refresh: time.Duration(line.RefreshInterval * float64(time.Second))},
	}
	for _, q := range s.questions {
		status.Questions = append(status.Questions, q.Question)
	}
	return status
}

// A Share is the room that one part of the context takes.
type Share struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// Shares estimates what fills the context, the largest part first.
func (s *Session) Shares(ctx context.Context) (shares []Share) {
	for _, share := range s.nextWindow(ctx, s.current(), s.currentConfig()).Shares() {
		shares = append(shares, Share{string(share.Part), share.Tokens})
	}
	return shares
}

// nextWindow returns what the model would see at the start of a turn.
func (s *Session) nextWindow(ctx context.Context, t *thread, cfg *config.Config) *window.Window {
	w := t.Window()
	for _, r := range s.preamble(ctx, t, cfg) {
		w.Apply(r)
	}
	return w
}
