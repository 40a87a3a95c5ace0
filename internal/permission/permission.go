// Package permission decides which calls may run.
package permission

import (
	"context"
	"encoding/json"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A Source is where a rule was written.
type Source struct{ Name, Anchor string }

// A Rule allows, asks about or denies some calls.
type Rule struct{ text string }

func (r Rule) String() string { return r.text }

// ParseRule reads a rule.
func ParseRule(text string, _ message.Behavior, _ Source) (Rule, error) { return Rule{text}, nil }

// Options are what a [Policy] is made from.
type Options struct {
	Dir                string
	Added              []string
	Home               string
	Own                []string
	Rules              []Rule
	IsOutput           func(resolvedPath string) bool
	PlanFile           string
	AutoAllowSandboxed bool
}

// A Call is one use of a tool.
type Call struct {
	Tool   string
	Input  json.RawMessage
	Access tool.Access
}

// A Policy asks about every call, until rules are matched.
type Policy struct{}

func New(Options) *Policy { return &Policy{} }

func (*Policy) Decide(message.Mode, Call) message.Decision {
	return message.Decision{Behavior: message.Ask, Reason: "no rule covers this"}
}
func (*Policy) Hides(string) bool                   { return false }
func (*Policy) Removes(string) bool                 { return false }
func (*Policy) Domain(string) message.Behavior      { return "" }
func (*Policy) NamesHost(string) bool               { return false }
func (*Policy) Unreadable(context.Context) []string { return nil }
func (*Policy) Unwritable(context.Context) []string { return nil }
func (*Policy) Writable() []string                  { return nil }
