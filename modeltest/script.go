package modeltest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"github.com/skiff/skiff/message"
)

// A Step answers one request. It is a [Reply], a [StepFunc], or one of them
// wrapped by [Forever].
type Step interface {
	answer(*Request) Reply
}

// A StepFunc makes its reply from the request. It runs on the request's own
// goroutine, so it may block without holding up other requests.
type StepFunc func(*Request) Reply

func (f StepFunc) answer(req *Request) Reply { return f(req) }

// Forever repeats step for the rest of the run.
func Forever(step Step) Step { return forever{step} }

type forever struct{ Step }

// A Reply is what the server sends. The zero value is an empty turn.
type Reply struct {
	// Content is streamed in order. A call without an id is given one, and a
	// thinking block without a signature is signed. A call's BadInput is sent in
	// place of its input. A block with Raw is sent whole, or in Chat Completions
	// not at all.
	Content message.Content
	// Stop defaults to tool_use if there is a call, and otherwise to end_turn.
	Stop message.StopReason
	// StopDetail explains a refusal.
	StopDetail string
	// Usage, if set, replaces what the server counted.
	Usage *message.Usage
	// Passes is sent as usage.iterations.
	Passes []message.Pass

	// Status, if set, makes the reply an HTTP error with ErrorType and ErrorText.
	Status    int
	ErrorType string
	ErrorText string
	// ErrorCode is sent in OpenAI's protocols only.
	ErrorCode string
	// Header is added to the response's headers.
	Header http.Header
	// Fault happens after the content, in place of the end.
	Fault Fault

	// Delay is the wait before the first byte, and Pace that before each delta.
	Delay, Pace time.Duration
	// Before is called with the index of each block before it starts, and with
	// len(Content) before the end. All that precedes has been sent by then. It
	// may block, but [Server.Close] waits for it.
	Before func(index int)
}

func (r Reply) answer(*Request) Reply { return r }

func (r Reply) stop() message.StopReason {
	switch {
	case r.Stop != "":
		return r.Stop
	case len(r.Content.Calls()) > 0:
		return message.StopToolUse
	default:
		return message.StopEndTurn
	}
}

// A Fault is a way for a reply to go wrong after it has begun.
type Fault int

// The faults. The zero value is none.
const (
	Cut        Fault = iota + 1 // the connection breaks
	EarlyEOF                    // the response ends cleanly, but too soon
	Stall                       // nothing more comes until the client leaves or the server closes
	Overloaded                  // an event says that the service is overloaded
)

// Say returns a reply of one text block.
func Say(text string) Reply { return Blocks(message.Text(text)) }

// Use returns a reply of one [Call].
func Use(name string, input any) Reply { return Blocks(Call(name, input)) }

// Blocks returns a reply of the given blocks.
func Blocks(blocks ...message.Block) Reply { return Reply{Content: blocks} }

// Fail returns an HTTP error, such as Fail(529, "overloaded_error", "Overloaded").
func Fail(status int, errorType, text string) Reply {
	return Reply{Status: status, ErrorType: errorType, ErrorText: text}
}

// Think returns a thinking block.
func Think(text string) message.Block {
	return message.Block{Type: message.ThinkingBlock, Text: text}
}

// Call returns a call of a tool. An input that is a string or a
// [json.RawMessage] is JSON text, which need not be valid; nil is {}. Any other
// is marshalled, and Call panics if that fails.
func Call(name string, input any) message.Block {
	call := message.Block{Type: message.ToolUseBlock, Name: name, Input: json.RawMessage("{}")}
	var text []byte
	switch input := input.(type) {
	case nil:
		return call
	case string:
		text = []byte(input)
	case json.RawMessage:
		text = input
	default:
		text = mustMarshal(input)
	}
	if isObject(text) && json.Valid(text) {
		call.Input = text
	} else {
		call.BadInput = string(text)
	}
	return call
}

func isObject(text []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) }
