package skiff

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/skiff/skiff/internal/command"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/queue"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// ErrClosed is returned by a [Session] that has been closed.
var ErrClosed = errors.New("the session is closed")

// maxUnreadEvents is how far a conversation may run ahead of its reader.
const maxUnreadEvents = 1024

// A Session is one conversation. Its methods are safe for concurrent use, but
// its events have one reader at a time: [Session.Events] or [Session.Run].
type Session struct {
	opts          Options
	provider      provider.Provider
	closeProvider func()
	keySource     string
	commands      command.Registry
	events        *queue.Queue[message.Event]
	turns         sync.WaitGroup
	close         func() error
	done          chan struct{} // closed when the session is
	checkSandbox  func() error

	// These keep one change at a time, and are taken before mu.
	answering, enforcing sync.Mutex

	mu         sync.Mutex
	config     *config.Config
	thread     *thread
	model      provider.Model
	choice     string // the model as the user spelt it, if they chose one
	mode       message.Mode
	modeBefore message.Mode
	granted    []string // the allow rules added since it was opened
	addedDirs  []string
	questions  []*openQuestion
	inputs     []message.Input    // sent, and not yet taken by a turn
	taken      []string           // the ids of those that the running turn took
	interrupt  context.CancelFunc // nil between turns
	warned     []string
	closed     bool
}

// New opens a conversation, new or stored. It makes no request, and stores
// nothing of a new one before its first input. The caller must close it.
func New(opts Options) (*Session, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	s := &Session{
		opts: opts, provider: opts.Provider, closeProvider: func() {}, commands: command.BuiltIn(),
		events: queue.New[message.Event](maxUnreadEvents), done: make(chan struct{}), modeBefore: message.ModeDefault,
	}
	s.close, s.checkSandbox = sync.OnceValue(s.shutDown), sync.OnceValue(s.probeSandbox)
	if err := s.open(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Send gives the conversation an input and returns its id. If a turn is running
// the input joins it after the current tools, and otherwise it starts one. A
// [Command] always has a turn of its own. Files named with @ are attached.
func (s *Session) Send(in message.Input) (id string, err error) {
	if in, err = s.admit(in); err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", ErrClosed
	}
	s.inputs = append(s.inputs, in)
	s.startTurn()
	return in.ID, nil
}

// Events yields what happens in the conversation, in order, until ctx ends or
// the session is closed. A later call goes on where an earlier one stopped. No
// event is dropped: a conversation whose events nobody reads comes to a halt.
func (s *Session) Events(ctx context.Context) iter.Seq[message.Event] {
	return s.events.All(ctx)
}

// Run sends a prompt and yields events up to the [message.TurnEnded] of the turn
// that takes it. If that turn failed, its last event comes with the failure as
// the error. Ending ctx, or leaving the loop, interrupts the turn.
func (s *Session) Run(ctx context.Context, prompt string) iter.Seq2[message.Event, error] {
	return func(yield func(message.Event, error) bool) {
		id, err := "", ctx.Err()
		if err == nil {
			id, err = s.Send(message.Input{Content: message.Content{message.Text(prompt)}})
		}
		if err != nil {
			yield(message.Event{}, err)
			return
		}
		s.follow(ctx, id, yield)
	}
}

// Interrupt stops the running turn, if there is one. Its open calls get error
// results, and the model will be told that the user stopped it.
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.interrupt != nil {
		s.interrupt()
	}
}

// SetModel changes the model, from the next request on.
func (s *Session) SetModel(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	model, err := s.resolveModel(name, s.config)
	if err == nil {
		s.model, s.choice = model, name
	}
	return err
}

// History returns every message of the conversation, including those that the
// model no longer sees. It reads them from the transcript.
func (s *Session) History() ([]message.Message, error) {
	var messages []message.Message
	err := s.current().Log.Each(func(r transcript.Record) bool {
		messages = append(messages, r.Message)
		return true
	})
	if err != nil {
		return nil, fmt.Errorf("read the transcript: %w", err)
	}
	return messages, nil
}

// A Status is where a conversation stands.
type Status struct {
	ID         string `json:"id"`
	Name       string `json:"name,omitempty"`
	Dir        string `json:"dir"`
	Transcript string `json:"transcript,omitempty"` // its path, unless it is ephemeral

	Model   provider.Model `json:"model"`
	Mode    message.Mode   `json:"mode"`
	Tools   []string       `json:"tools"`
	Running bool           `json:"running"`
	// Questions are those that wait for an answer, the oldest first.
	Questions []message.Question `json:"questions,omitempty"`
	Sandboxed bool               `json:"sandboxed,omitempty"`
	// KeySource names where the credential came from, if skiff found it.
	KeySource string `json:"key_source,omitempty"`

	// Context is the size of the next request, in tokens.
	Context int            `json:"context"`
	Totals  message.Totals `json:"totals"`
	Todos   []message.Todo `json:"todos,omitempty"`
}

// Status returns where the conversation stands now.
func (s *Session) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, facts := s.thread, s.thread.Facts()
	var questions []message.Question
	for _, q := range s.questions {
		questions = append(questions, q.Question)
	}
	return Status{
		Questions: questions, Sandboxed: t.confined.Load(),
		ID: t.Log.ID, Name: facts.Name, Dir: s.opts.Dir, Transcript: t.Log.Path(),
		Model: t.Learnt(s.model), Mode: s.mode, Tools: slices.DeleteFunc(t.agent.Tools.Names(), t.policy.Load().Removes), Running: s.interrupt != nil, KeySource: s.keySource,
		Context: t.Tokens(), Totals: t.Totals(), Todos: slices.Clone(facts.Todos),
	}
}

// Close interrupts the running turn, ends the processes that the conversation
// started and releases its transcript. Events that are unread can still be read.
func (s *Session) Close() error { return s.close() }

func (s *Session) shutDown() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Interrupt()
	close(s.done)
	s.events.Unbound()
	s.turns.Wait()
	defer s.events.Close()
	defer s.closeProvider()
	if t := s.current(); t != nil {
		return t.close()
	}
	return nil
}

func (s *Session) current() *thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.thread
}

func (s *Session) currentConfig() *config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config
}

func (s *Session) currentMode() message.Mode {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mode
}

func (s *Session) currentModel() provider.Model {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.model
}
