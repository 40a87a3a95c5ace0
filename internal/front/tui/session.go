package tui

import (
	"context"
	"iter"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Session is what the terminal needs of a conversation. The methods are those of
// [skiff.Session].
type Session interface {
	Events(context.Context) iter.Seq[message.Event]
	Status() skiff.Status
	Setup() skiff.Setup
	History() ([]message.Message, error)
	Summary() (string, error)
	Close() error

	Send(message.Input) (id string, err error)
	Withdraw(id string) bool
	Answer(id string, answer message.Answer) error
	Interrupt()
	RetryNow()

	Commands() []message.Command
	FindCommand(line string) (c message.Command, arguments string, ok bool)
	RunCommand(ctx context.Context, line string) (string, error)

	Models() []provider.Model
	SetModel(name string) error
	SetEffort(provider.Effort) error
	SetMode(message.Mode) error
	SaveSetting(key string, value any) error

	Conversations(everywhere bool) []skiff.Conversation
	Resume(idOrName string) error
	Turns(context.Context) ([]skiff.Turn, error)
	PreviewRewind(ctx context.Context, turn string) (message.Changes, error)
	Rewind(context.Context, skiff.Rewind) (message.Changes, error)
	UndoRewind(context.Context) (message.Changes, error)
	Uncommitted(context.Context) (message.Changes, error)

	Tasks() []message.Task
	StopTask(id string) error
	Background() bool
}
