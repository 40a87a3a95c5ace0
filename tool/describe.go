package tool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skiff/skiff/message"
)

// A Describer is a [Tool] that says what its calls are about.
type Describer interface {
	Tool
	// Describe returns the subject of a call, without reading the disk. Only the call's
	// Input, Dir and Env are set. The input has not been checked, and lacks the fields
	// that are still streaming. [Describe] fills in what the [Spec] says.
	Describe(call *Call) message.Label
}

// A Previewer is a [Tool] that can show a change to a file before it is allowed.
type Previewer interface {
	Tool
	// Preview changes nothing, and returns nil if it has nothing to show.
	Preview(call *Call) *message.Preview
}

// Describe returns the label of a call of any tool.
func Describe(t Tool, call *Call) message.Label {
	spec := t.Spec()
	var label message.Label
	if describer, ok := t.(Describer); ok {
		label = describer.Describe(call)
	} else {
		label = message.DefaultLabel(spec.Name, call.Input)
	}
	label.Tool = spec.Name
	label.Kind = spec.Kind
	label.Verb = cmp.Or(spec.Verb, spec.Name)
	return label
}

// Specs is the descriptions of some tools.
type Specs []Spec

// Find returns the tool that has a name or an alias, in any letter case.
func (s Specs) Find(name string) (Spec, bool) {
	matches := func(other string) bool { return strings.EqualFold(other, name) }
	for _, spec := range s {
		if matches(spec.Name) || slices.ContainsFunc(spec.Aliases, matches) {
			return spec, true
		}
	}
	return Spec{}, false
}

// Primary returns the name of the tool that is [Rule.Primary] for a kind, or "".
func (s Specs) Primary(kind RuleKind) string {
	for _, spec := range s {
		if spec.Rule.Primary && spec.Rule.Kind == kind {
			return spec.Name
		}
	}
	return ""
}
