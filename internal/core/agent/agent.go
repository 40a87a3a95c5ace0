// Package agent is the loop: ask the model, run its calls, and go on or end for
// a named reason.
package agent

import (
	"context"
	"log/slog"

	"github.com/skiff/skiff/internal/core/conversation"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// An Agent takes the turns of one conversation, one at a time.
type Agent struct {
	Conversation *conversation.Conversation
	Providers    func(provider.Model) (provider.Provider, error)
	Tools        *Toolbox
	Gate         Gate
	Log          *slog.Logger

	// Attended says that questions may be answered.
	Attended bool

	// Dir, Env, OutputDir and Editor go into every [tool.Call].
	Dir       string
	Env       []string
	OutputDir string
	Editor    tool.Editor

	// Model returns the user's choice, which may change during a turn.
	Model func() provider.Model
	// Probe returns a model with what its server says of it, such as its window.
	Probe func(context.Context, provider.Model) provider.Model
	// WindowRemedy, if set, says how to raise the window of a model whose server may
	// cut a prompt in silence. For any other it returns "".
	WindowRemedy func(provider.Model) string
	// OverBudget reports whether the user's money is spent.
	OverBudget func() bool
	// Inbox takes what has arrived since the last round.
	Inbox func(context.Context) []transcript.Record
	// Linger, if set, keeps a turn open while work that it started goes on. It reports
	// whether the inbox has news of that.
	Linger func(context.Context) bool
	// Hurry cuts short the wait before a retry.
	Hurry <-chan struct{}
	// BeforeChange, if set, is called before each call that may change files.
	BeforeChange func(context.Context, tool.Access)
	Hooks        Hooks // nil means none
	// Nearby, if set, returns the instructions that reading a file brings in.
	Nearby func(path string) []message.Loaded
	// Resource, if set, returns what a mention stands for that is no file.
	Resource func(ctx context.Context, mention string) (content message.Content, found bool, err error)
	// UserWords, if set, returns the user's own words for an agent that hears others'.
	UserWords func(room int) []string

	summaries summaries
}

// Settings hold for one turn. A limit of zero is no limit.
type Settings struct {
	Effort    provider.Effort
	Thinking  provider.Thinking
	Fallbacks []provider.Model

	Context Context
	// SmallModel, if set, takes the side requests.
	SmallModel *provider.Model
	// CompactModel, if set, writes the summaries.
	CompactModel *provider.Model

	MaxRounds int
	// MaxOutput is the user's limit on the tokens of one reply.
	MaxOutput int
	// TokenBudget is how many tokens the user wants the model to write.
	TokenBudget int
	// TaskBudget is advice that the service passes on to the model.
	TaskBudget int

	// Structured says that the answer is to come through [OutputTool].
	Structured bool
	// Profile says that each round ends with a notice of where its time went.
	Profile bool

	MaxRetries  int // zero is none
	Concurrency int // at least 1
	EarlyStart  bool
}

// Turn runs the loop on the user's input, until it ends. Of the result it fills
// in what the conversation's ledger does not know.
func (a *Agent) Turn(ctx context.Context, settings Settings, input ...transcript.Record) message.Result {
	t := &turn{Agent: a, Settings: settings}
	for _, r := range input {
		if err := t.take(ctx, r); err != nil {
			return t.finish(ctx, err)
		}
	}
	return t.finish(ctx, t.loop(ctx))
}

func (t *turn) finish(ctx context.Context, err error) message.Result {
	t.result.Ending, t.result.Failure = Outcome(err)
	if t.result.Output != nil {
		t.result.Text = string(t.result.Output)
	}
	if failure := t.result.Failure; failure != nil && failure.Kind != "" {
		t.fire(ctx, hook.Input{Event: hook.StopFailure, Error: failure.Kind, Message: failure.Text, LastAnswer: t.result.Text})
	}
	return t.result
}

func (a *Agent) emit(e message.Event) { a.Conversation.Emit(e) }

func (a *Agent) warn(text string) {
	a.emit(message.Event{Type: message.WarningReported, Warning: text})
}
