// Package conversation joins a transcript to everything that is derived from
// it. State changes only by applying a record, live or in replay, so a resumed
// conversation is the same as one that never stopped.
package conversation

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/cost"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/internal/window"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Conversation is safe for concurrent use. Fill in its fields, call Replay
// for any stored records, and then Record.
type Conversation struct {
	Log   *transcript.Log
	Now   func() time.Time
	NewID func() string
	// Emit is told of each new message. It may block.
	Emit func(message.Event)

	writing sync.Mutex // keeps the log, the state and the events in one order

	mu      sync.Mutex
	window  window.Window
	ledger  cost.Ledger
	facts   Facts
	calls   []message.Block // of the last reply
	files   map[string]file
	limits  map[string]transcript.Limit // learnt, by model
	rewound bool                        // the state still holds a branch that was left
}

type file struct {
	hash    string
	changed bool
}

// Facts are the latest values of what records set.
type Facts struct {
	Name     string
	Title    string
	Model    string
	Prefix   *transcript.Prefix
	Briefing *transcript.Briefing
	Todos    []message.Todo
	ShellDir string
	Changed  []string         // the files changed so far, in order
	Loaded   []message.Loaded // the oldest first
	Team     transcript.Team
	// Waiting are the calls that a question holds up. None of them has started.
	Waiting []message.Block
	// Asked is when the last reply was asked for, and so the cache last renewed.
	Asked time.Time
}

// A LogError is a failure to write the transcript. Nothing may act on a record
// that is not in the log, so it ends the turn.
type LogError struct{ Err error }

func (e *LogError) Error() string {
	return fmt.Sprintf("cannot write the transcript: %v; free some space or fix its permissions, then use --continue", e.Err)
}

func (e *LogError) Unwrap() error { return e.Err }

// Record logs r with an id and the time, and then applies and announces it.
func (c *Conversation) Record(r transcript.Record) error { return c.RecordResult(r, nil) }

// RecordResult is Record for a tool's result, whose response goes to clients only.
func (c *Conversation) RecordResult(r transcript.Record, response json.RawMessage) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if r.ID == "" {
		r.ID = c.NewID()
	}
	r.Time = c.Now().UTC().Truncate(time.Millisecond) // as the log keeps it
	if err := c.Log.Append(r); err != nil {
		return &LogError{err}
	}
	c.Replay(r)
	c.Emit(message.Event{Type: message.MessageAdded, Message: &r.Message, Response: response})
	return nil
}

// Sync waits until the records would survive a power cut.
func (c *Conversation) Sync() error {
	if err := c.Log.Sync(); err != nil {
		return &LogError{err}
	}
	return nil
}

// Replay applies a record that is already in the log.
func (c *Conversation) Replay(r transcript.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ledger.Add(r.Message)
	update(&c.facts.Name, r.Name)
	update(&c.facts.Title, r.Title)
	update(&c.facts.Model, r.Model)
	if r.Limit != nil {
		limit := c.limits[r.Limit.Model]
		update(&limit.Window, r.Limit.Window)
		update(&limit.Assumed, r.Limit.Assumed)
		update(&limit.MaxOutput, r.Limit.MaxOutput)
		set(&c.limits, r.Limit.Model, limit)
	}
	c.rewound = c.rewound || r.Rewind != nil
	c.applyToBranch(r)
}

// applyToBranch changes the state that a rewind takes back.
func (c *Conversation) applyToBranch(r transcript.Record) {
	c.window.Apply(r)
	update(&c.facts.Prefix, r.Prefix)
	update(&c.facts.Briefing, r.Briefing)
	if r.Loaded != "" && len(r.Content) > 0 {
		others := slices.DeleteFunc(slices.Clone(c.facts.Loaded), func(l message.Loaded) bool { return l.Name == r.Loaded })
		c.facts.Loaded = append(others, message.Loaded{Name: r.Loaded, Text: r.Content[len(r.Content)-1].Text})
	}
	if r.Team != nil {
		c.facts.Team = c.facts.Team.With(*r.Team)
	}
	if r.Effects != nil {
		c.applyEffects(r.Effects)
	}
	if r.Kind == message.Assistant && r.Reply != nil {
		c.facts.Asked = r.Time.Add(-r.Reply.Duration)
	}
	switch {
	case r.Waiting != nil:
		c.facts.Waiting = c.calls[len(c.calls)-min(max(*r.Waiting, 0), len(c.calls)):]
	case r.Kind == message.Assistant:
		c.calls, c.facts.Waiting = r.Content.Calls(), nil
	case isResultBeside(r.Content, c.facts.Waiting):
	case r.Kind != message.System: // the window has now given them results
		c.facts.Waiting = nil
	}
}

// isResultBeside reports whether content is the result of a call that ran while the
// others waited.
func isResultBeside(content message.Content, waiting []message.Block) bool {
	return len(content) == 1 && content[0].Type == message.ToolResultBlock &&
		!slices.ContainsFunc(waiting, func(call message.Block) bool { return call.CallID == content[0].CallID })
}

// FollowBranch must follow the replay or the recording of a rewind. It rebuilds
// the state from the branch that is left. The bill and the user's choices stay.
func (c *Conversation) FollowBranch() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.rewound {
		return nil
	}
	c.window, c.files, c.rewound = window.Window{}, nil, false
	c.facts = Facts{Name: c.facts.Name, Title: c.facts.Title, Model: c.facts.Model}
	return c.Log.Each(func(r transcript.Record) bool {
		c.applyToBranch(r)
		return true
	})
}

func (c *Conversation) applyEffects(effects *message.Effects) {
	update(&c.facts.ShellDir, effects.ShellDir)
	if effects.Todos != nil {
		c.facts.Todos = effects.Todos
	}
	if f := effects.File; f != nil {
		changed := c.files[f.Path].changed
		if f.Changed && !changed {
			c.facts.Changed = append(c.facts.Changed, f.Path)
		}
		set(&c.files, f.Path, file{hash: f.Hash, changed: changed || f.Changed})
	}
}

func set[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// update sets a fact unless the new value is the zero one.
func update[T comparable](fact *T, value T) {
	var zero T
	if value != zero {
		*fact = value
	}
}

// Facts returns the latest values of what records set.
func (c *Conversation) Facts() Facts {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.facts
}

// Seen returns the hash that the model last saw of a file, and whether it has
// touched the file at all.
func (c *Conversation) Seen(path string) (hash string, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f, ok := c.files[path]
	return f.hash, ok
}

// Learnt returns a model with the lower limits that its service has named.
func (c *Conversation) Learnt(model provider.Model) provider.Model {
	c.mu.Lock()
	defer c.mu.Unlock()
	limit := c.limits[model.Name()]
	if limit.Assumed == model.Window {
		update(&model.Window, min(model.Window, limit.Window))
	}
	update(&model.MaxOutput, min(model.MaxOutput, limit.MaxOutput))
	return model
}

// Window returns a copy of what the model sees, on which to plan.
func (c *Conversation) Window() *window.Window {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.window.Clone()
}

// Totals returns the bill so far.
func (c *Conversation) Totals() message.Totals {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.Totals()
}

// Request returns the conversation as the next request to the named provider.
func (c *Conversation) Request(providerName string) *provider.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	req := c.window.Request(providerName)
	req.CacheKey = c.Log.ID
	return req
}

// Tokens returns the size of the next request.
func (c *Conversation) Tokens() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.window.Tokens()
}

// Estimate returns that size as the length of the text alone suggests it.
func (c *Conversation) Estimate() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.window.Estimate()
}
