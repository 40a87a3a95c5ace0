// Package command tells slash commands from words for the model, and runs them.
package command

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/skiff/skiff/internal/window"
	"github.com/skiff/skiff/message"
)

// A Command is something that the user can do by typing /Name.
type Command struct {
	Name         string
	Aliases      []string
	ArgumentHint string
	Description  string
	// Run returns text for the user, which the model does not see.
	Run func(ctx context.Context, host Host, arguments string) (string, error)
}

// A Host is the conversation that a command acts on.
type Host interface {
	// Compact returns nil if there is too little to summarise.
	Compact(ctx context.Context, focus string) (*message.Compaction, error)
	// Clear starts a new conversation, and returns the id of the old one.
	Clear() (previous string, err error)
	Context(ctx context.Context) Context
	Totals() message.Totals
}

// A Context is what the next request would hold.
type Context struct {
	Model  string
	Size   int // of the model's window
	Window *window.Window
	Limits window.Limits
}

// A Registry is the commands that a conversation knows.
type Registry []Command

// Route returns the command that an input calls, and its arguments. Anything
// else, such as a path or an unknown name, is for the model.
func (r Registry) Route(input message.Content) (c Command, arguments string, ok bool) {
	if len(input) != 1 {
		return Command{}, "", false
	}
	name, slash := strings.CutPrefix(strings.TrimSpace(input[0].Text), "/")
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, arguments = name[:i], strings.TrimSpace(name[i:])
	}
	named := func(other string) bool { return strings.EqualFold(name, other) }
	i := slices.IndexFunc(r, func(c Command) bool { return named(c.Name) || slices.ContainsFunc(c.Aliases, named) })
	if !slash || i < 0 {
		return Command{}, "", false
	}
	return r[i], arguments, true
}
