package skiff

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/queue"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/internal/extend/mcp"
	"github.com/skiff/skiff/internal/extend/skill"
	"github.com/skiff/skiff/internal/model/route"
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
	opts         Options
	router       *route.Router
	hub          *mcp.Hub
	ownHub       *mcp.Hub // for the servers of a sub-agent's file, if it has any
	servers      []mcp.Server
	role         *skill.Agent // the agent file that it has taken on, if any
	loaded       atomic.Pointer[skill.Catalog]
	settingsDir  string // the working folder, or the one that its worktree is of
	worktree     *git.Worktree
	events       *queue.Queue[message.Event]
	turns        sync.WaitGroup
	close        func() error
	done         chan struct{} // closed when the session is
	hurry        chan struct{}
	checkSandbox func() error

	// These keep one change at a time, and are taken before mu.
	answering, enforcing sync.Mutex

	mu           sync.Mutex
	config       *config.Config
	thread       *thread
	model        provider.Model
	planModel    *provider.Model // what takes over in plan mode, if any
	choice       string          // the model as the user spelt it, if they chose one
	effort       provider.Effort
	effortChosen bool // with SetEffort
	mode         message.Mode
	modeBefore   message.Mode
	granted      map[ruleList][]string // the rules added since it was opened
	favours      favours
	skillHooks   []hook.Source
	addedDirs    []string
	questions    []*openQuestion
	inputs       []message.Input    // sent, and not yet taken by a turn
	taken        []string           // the ids of those that the running turn took
	interrupt    context.CancelFunc // nil between turns
	held         bool               // no turn may start
	modelProblem error              // in a preview, why there is no model
	turnCount    int
	warned       []string
	childDenials []message.Denial // not yet in a result
	closed       bool
}

// New opens a conversation, new or stored. It makes no request, and stores
// nothing of a new one before its first input. The caller must close it.
func New(opts Options) (*Session, error) {
	if err := opts.complete(); err != nil {
		return nil, err
	}
	s := &Session{
		opts: opts, settingsDir: opts.Dir, granted: map[ruleList][]string{},
		events: queue.New[message.Event](maxUnreadEvents), done: make(chan struct{}), hurry: make(chan struct{}), modeBefore: message.ModeDefault,
	}
	s.close, s.checkSandbox = sync.OnceValue(s.shutDown), sync.OnceValue(s.probeSandbox)
	if err := s.open(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startTurn()
	return s, nil
}

// Events yields what happens in the conversation, in order, until ctx ends or
// the session is closed. A later call goes on where an earlier one stopped. No
// event is dropped: a conversation whose events nobody reads comes to a halt.
func (s *Session) Events(ctx context.Context) iter.Seq[message.Event] {
	return s.events.All(ctx)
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

// RetryNow cuts short the wait before a failed request is tried again.
func (s *Session) RetryNow() {
	select {
	case s.hurry <- struct{}{}:
	default:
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
	var err error
	if t := s.current(); t != nil {
		s.endHooks(t, cmp.Or(s.opts.EndReason, "other"))
		err = t.close()
	}
	if s.ownHub != nil {
		s.ownHub.Close()
	}
	if s.opts.lineage != nil { // the rest is its parent's
		return err
	}
	if s.hub != nil {
		s.hub.Close()
	}
	if s.router != nil {
		s.router.Close()
	}
	if s.worktree != nil {
		s.leaveWorktree(*s.worktree)
	}
	return err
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
