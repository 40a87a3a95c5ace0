package agent

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/tools/deferred"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// maxPeek is how much of a streaming call's input is read for its label.
const maxPeek = 2000

// label has a call described by its tool.
func (a *Agent) label(name string, input json.RawMessage) (label message.Label) {
	inner, innerInput, err := deferred.Unwrap(name, input)
	if err == nil && inner != name {
		label = a.label(inner, innerInput)
		label.Input = innerInput
		return label
	}
	found := a.Tools.find(name)
	if found == nil {
		return message.DefaultLabel(name, input)
	}
	if hasDuplicateKeys(input) { // The label must show the value that will run.
		if checked, err := found.check(input); err == nil {
			input = checked
		}
	}
	defer func() {
		if recover() != nil { // A fault in a tool must not end the turn.
			label = message.DefaultLabel(name, input)
		}
	}()
	return tool.Describe(found.tool, &tool.Call{Input: input, Dir: a.Dir, Env: a.Env})
}

// hasDuplicateKeys reports whether two keys of an object are equal in any letter case.
func hasDuplicateKeys(input json.RawMessage) bool {
	seen := map[string]bool{}
	for key := range gjson.ParseBytes(input).ForEach {
		folded := strings.ToLower(strings.ToUpper(key.Str))
		if seen[folded] {
			return true
		}
		seen[folded] = true
	}
	return false
}

// Labels describes the calls of a reply, for [message.Message.Labels].
func (a *Agent) Labels(content message.Content) map[string]message.Label {
	calls := content.Calls()
	if len(calls) == 0 {
		return nil
	}
	labels := make(map[string]message.Label, len(calls))
	for _, call := range calls {
		labels[call.CallID] = a.label(call.Name, call.Input)
	}
	return labels
}

// A streamedCall is the start of the call that a reply is now writing.
type streamedCall struct {
	name   string // empty between calls
	input  string
	fields int // how many fields of the input were whole at the last label
}

// labelDelta returns a new label for the call that is streaming, or nil if the delta
// tells nothing more of one.
func (s *scheduler) labelDelta(delta message.Delta) *message.Label {
	open := &s.streamed
	switch {
	case delta.Type == message.BlockStart && delta.Block.Type == message.ToolUseBlock:
		*open = streamedCall{name: delta.Block.Name}
		return new(s.t.label(open.name, nil))
	case delta.Type == message.BlockEnd && delta.Block.Type == message.ToolUseBlock:
		*open = streamedCall{}
		return new(s.t.label(delta.Block.Name, delta.Block.Input))
	case delta.Type != message.BlockText:
		*open = streamedCall{}
	case open.name != "" && len(open.input) < maxPeek:
		open.input += delta.Text
		if fields := wholeFields(open.input); len(fields) > open.fields {
			open.fields = len(fields)
			return new(s.t.label(open.name, []byte("{"+strings.Join(fields, ",")+"}")))
		}
	}
	return nil
}

// wholeFields returns the members that the start of a JSON object holds in full.
func wholeFields(start string) (fields []string) {
	for key, value := range gjson.Parse(start).ForEach {
		if gjson.Valid(value.Raw) {
			fields = append(fields, key.Raw+":"+value.Raw)
		}
	}
	return fields
}
