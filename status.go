package skiff

import (
	"slices"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Status is where a conversation stands.
type Status struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`  // the user's
	Title string `json:"title,omitempty"` // the small model's
	Dir   string `json:"dir"`
	// Transcript is the log's path, unless the conversation is ephemeral.
	Transcript string `json:"transcript,omitempty"`

	Model  provider.Model  `json:"model"`
	Effort provider.Effort `json:"effort,omitempty"`
	// KeySource names where the credential came from, if skiff found it.
	KeySource string       `json:"key_source,omitempty"`
	Mode      message.Mode `json:"mode"`
	Sandboxed bool         `json:"sandboxed,omitempty"`
	Tools     []string     `json:"tools"`

	Running bool `json:"running"`
	// Queued are the inputs that no turn has taken, and Questions those that wait
	// for an answer, each the oldest first.
	Queued    []message.Input    `json:"queued,omitempty"`
	Questions []message.Question `json:"questions,omitempty"`

	// Context is the size of the next request, in tokens.
	Context int            `json:"context"`
	Totals  message.Totals `json:"totals"`
	Todos   []message.Todo `json:"todos,omitempty"`

	StatusLine StatusLine `json:"status_line,omitzero"`
}

// A StatusLine is the setting for a command that a front end runs to fill a line.
type StatusLine struct {
	Command string        `json:"command"`
	Padding int           `json:"padding,omitempty"`
	Refresh time.Duration `json:"refresh,omitempty"` // zero means only when something changes
}

// Status returns where the conversation stands now.
func (s *Session) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, facts, line := s.thread, s.thread.Facts(), s.config.StatusLine
	status := Status{
		ID: t.Log.ID, Name: facts.Name, Title: facts.Title, Dir: s.opts.Dir, Transcript: t.Log.Path(),
		Model: t.Learnt(s.model), Effort: s.effort, KeySource: s.router.KeySource(s.model), Mode: s.mode, Sandboxed: t.confined.Load(),
		Tools:   slices.DeleteFunc(t.agent.Tools.Names(), s.withholds(t, s.model)),
		Running: s.interrupt != nil, Queued: slices.Clone(s.inputs),
		Context: t.Tokens(), Totals: t.Totals(), Todos: slices.Clone(facts.Todos),
		StatusLine: StatusLine{Command: line.Command, Padding: line.Padding, Refresh: time.Duration(line.RefreshInterval * float64(time.Second))},
	}
	for _, q := range s.questions {
		status.Questions = append(status.Questions, q.Question)
	}
	return status
}
