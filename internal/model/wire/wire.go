// Package wire is what the adapters of all model protocols have in common.
package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// MaxBlocks is the most blocks that one reply may have.
const MaxBlocks = 10_000

// Invalid returns a fault that another attempt would only repeat.
func Invalid(text string) provider.Fault {
	return provider.Fault{Type: "invalid_request_error", Text: text}
}

// Stream makes a provider's stream of one attempt, which must return nil
// once yield has returned false.
func Stream(ctx context.Context, attempt func(yield func(message.Delta) bool) error) iter.Seq2[message.Delta, error] {
	return func(yield func(message.Delta, error) bool) {
		if err := attempt(func(d message.Delta) bool { return yield(d, nil) }); err != nil {
			yield(message.Delta{}, UnlessStopped(ctx, err))
		}
	}
}

// UnlessStopped returns err, or an error that wraps ctx's if that has ended.
func UnlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the request was stopped: %w", ctx.Err())
	}
	return err
}

// ParseInput returns the text of a call's input if it is a JSON object, and {} for
// none. For any other it returns {}, and text as bad.
func ParseInput(text string) (input json.RawMessage, bad string) {
	input = json.RawMessage(strings.Trim(text, " \t\r\n"))
	switch {
	case len(input) == 0 || string(input) == "null":
		return json.RawMessage("{}"), ""
	case input[0] != '{' || !json.Valid(input):
		return json.RawMessage("{}"), text
	}
	return input, ""
}
