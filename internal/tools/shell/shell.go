// Package shell is the tools that run commands, type into them and stop them.
//
// Each command gets a shell process of its own, which leads a new session. So
// it cannot read the user's terminal, and what it starts can be found and ended.
package shell

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/internal/tools/shell/usershell"
	"github.com/skiff/skiff/message"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = 10 * time.Minute
)

// Options configures a [Shell]. It needs all the functions but Isolation and AskHost.
type Options struct {
	// Env supplies CLAUDE_CODE_SHELL, SHELL and the BASH_* limits. Commands get
	// the environment of their call.
	Env environ.Env
	// User has what the user's start-up files set up. It may be nil.
	User *usershell.Reader
	// KeyRemedy says what the user can do to give commands some variables that User
	// withholds, or "" if nothing would.
	KeyRemedy func(names []string) string
	// Dir returns the conversation's last recorded Effects.ShellDir, or "".
	Dir func() string
	// StopOther ends a task that is no command, and reports whether there was one.
	StopOther func(id string) bool
	// Ended is told of each background command that ends by itself. It is called
	// from another goroutine, for which [Shell.Close] waits.
	Ended func(Task)
	// Changed is told when a task starts and when nothing of it is left. It
	// must not block.
	Changed func(Task)
	// Awaited is told of each command that outlasts the default timeout. Settled follows, after
	// Ended or when the longest timeout has passed. Neither may block.
	Awaited func(Task)
	Settled func(task Task, overdue bool)
	// Outlives is told, as the shell closes, of each task whose detached processes go on.
	Outlives func(Task)
	// Shorten returns a short path that leads to a task's output file, or the same one.
	Shorten func(path string) string
	// TaskCount numbers the tasks. Shells whose tasks one user sees must share it.
	TaskCount *atomic.Int64
	// Sandbox returns what confines commands, or nil if nothing does. It must be
	// closed after the shell.
	Sandbox func() *sandbox.Sandbox
	// Isolation returns what keeps commands in a worktree where no sandbox does, or nil.
	Isolation func() *sandbox.Isolation
	// AskHost asks whether a confined command may reach the question's Host. It may be nil.
	AskHost func(context.Context, message.Question) (message.Answer, error)
}

// A Shell runs one conversation's commands, and owns what they leave running.
type Shell struct {
	opts       Options
	timeout    time.Duration
	maxTimeout time.Duration
	resultCap  int
	program    func() (program, error)

	exports         exports
	confinedExports exports     // applied on top of exports, and never applied outside the sandbox
	toldOfKeys      atomic.Bool // the model knows that keys are withheld
	registry        *registry
	detach          chan struct{} // each waiting call receives from it

	line         atomic.Pointer[line] // the ! line that has the terminal
	skipsStartup atomic.Bool          // the start-up files kept a ! line from running

	mu      sync.Mutex
	closed  bool
	spare   *spare
	running sync.WaitGroup
}

// New returns a shell. It starts no process and touches no file.
func New(opts Options) (*Shell, error) {
	timeout, err1 := opts.Env.Millis("BASH_DEFAULT_TIMEOUT_MS", 0)
	longest, err2 := opts.Env.Millis("BASH_MAX_TIMEOUT_MS", maxTimeout)
	resultCap, err3 := opts.Env.Int("BASH_MAX_OUTPUT_LENGTH", 0)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	s := &Shell{
		opts:       opts,
		timeout:    cmp.Or(timeout, min(defaultTimeout, longest)),
		maxTimeout: max(timeout, longest),
		resultCap:  resultCap,
		program:    sync.OnceValues(func() (program, error) { return findProgram(opts.Env) }),
		detach:     make(chan struct{}),
	}
	s.registry = &registry{owner: s}
	return s, nil
}
