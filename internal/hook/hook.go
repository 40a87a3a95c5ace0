// Package hook runs the user's commands, web hooks and prompts at the events of
// a conversation, and merges what they say.
package hook

import (
	"context"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/environ"
)

type Source struct {
	Name    string
	Hooks   config.Hooks
	Env     map[string]string
	Managed bool
}

type Options struct {
	ProjectDir, OutputDir string
	Env                   environ.Env
	Ask                   func(ctx context.Context, model, system, text string) (string, error)
	Started               func(event Event, label string) (ended func())
	Late                  func(o Outcome, wake bool)
}

type Listing struct {
	Event                       Event
	Matcher, What, Source, Note string
}

// A Runner does not run anything yet.
type Runner struct{ opts Options }

func New(opts Options) *Runner                                         { return &Runner{opts: opts} }
func (*Runner) Configure(*config.Config, []Source) (warnings []string) { return nil }
func (*Runner) Has(Event, string) bool                                 { return false }
func (*Runner) Run(context.Context, Input) Outcome                     { return Outcome{} }
func (*Runner) List() []Listing                                        { return nil }
func (*Runner) Close()                                                 {}
