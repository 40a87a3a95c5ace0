package hook

import (
	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/config"
)

// Interpret returns the outcome of a command that ended so, without running one.
func Interpret(event Event, code int, stdout, stderr string) Outcome {
	h := newHandler(event, config.HookHandler{Command: "check"}, Source{})
	return result{handler: h, code: code, stdout: stdout, stderr: stderr}.outcome()
}

// MarshalJSON returns what a hook reads.
func (in Input) MarshalJSON() ([]byte, error) { return jsonc.Encode(in.wire()), nil }
