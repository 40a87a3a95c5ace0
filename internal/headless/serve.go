package headless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

// Serve holds a conversation with a program that speaks the Agent SDKs' protocol, until
// its input ends and the work is done. It returns the last result, if there was one.
func Serve(ctx context.Context, start skiff.Options, in io.Reader, opts Options) (result *message.Result, err error) {
	out := newOutput(opts.Stdout)
	w := listen(in, out)

	// The first line may add to the options, so the session waits for it.
	first, ok := w.firstLine(ctx)
	if !ok {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, w.err
	}
	start.RelayMCP, start.Awake, start.Attended = w.relayMCP, true, opts.PromptTool != ""
	var hello *initializeRequest
	if subtypeOf(first) == "initialize" {
		hello = new(initializeRequest)
		if err = json.Unmarshal(first.Request, hello); err == nil {
			err = hello.apply(&start, w)
		}
	}
	var session *skiff.Session
	if err == nil {
		session, err = skiff.New(start)
	}
	if err != nil {
		if first.Type == "control_request" {
			w.respond(first.RequestID, nil, err)
		}
		return nil, err
	}
	defer func() {
		if err != nil { // else hooks may still ask the host
			out.stop(err)
		}
		err = errors.Join(err, session.Close())
	}()

	h := &host{relay: newRelay(session, out, opts), wire: w, hello: hello, firstModel: session.Status().Model.Name(), seen: map[string]bool{}}
	if opts.PromptTool == Stdio {
		h.ask = func(ctx context.Context, request consentRequest) (json.RawMessage, error) {
			return w.call(ctx, request)
		}
	}
	h.take(first) // before any event, so that a question left open follows the greeting
	go h.dispatch()
	return h.run(ctx)
}

// firstLine passes over those that ask for nothing.
func (w *wire) firstLine(ctx context.Context) (line, bool) {
	for l := range w.lines.All(ctx) {
		if l.Type == "user" || l.Type == "control_request" {
			return l, true
		}
	}
	return line{}, false
}

// A host is the program at the other end of the wire.
type host struct {
	*relay
	wire       *wire
	hello      *initializeRequest // until it has been answered
	firstModel string
	seen       map[string]bool // the ids of its messages
	kept       message.Content // for its next prompt

	slow    sync.WaitGroup // the requests that are answered out of order
	cancels sync.Map       // what withdraws each, by id
}

func (h *host) dispatch() {
	for l := range h.wire.lines.All(h.ctx) {
		h.take(l)
	}
	switch {
	case h.ctx.Err() != nil:
	case h.wire.err != nil:
		h.end(h.wire.err)
	default:
		if len(h.kept) > 0 {
			narrate(message.Event{Type: message.WarningReported, Warning: "no prompt followed a message with shouldQuery: false, so it is not stored; send it with one"}, h.Options)
		}
		h.slow.Wait()
		h.endInput()
	}
}

func (h *host) take(l line) {
	switch l.Type {
	case "control_request":
		h.control(l)
	case "control_cancel_request":
		if cancel, ok := h.cancels.Load(l.RequestID); ok {
			cancel.(context.CancelFunc)()
		}
	case "user":
		if err := h.hear(l); err != nil {
			h.refuse(err)
		}
	}
}

// hear passes on a message, or keeps one that is to start no turn for the next that does.
func (h *host) hear(l line) error {
	contents := make([]message.Content, 1+len(l.Pasted))
	for i, raw := range append([]json.RawMessage{l.Message.Content}, l.Pasted...) {
		if err := json.Unmarshal(raw, &contents[i]); err != nil {
			return fmt.Errorf("cannot read the message: %w; its content must be a string or a list of blocks", err)
		}
	}
	if l.Query != nil && !*l.Query {
		h.kept = append(h.kept, slices.Concat(contents...)...)
		return nil
	}
	in := message.Input{ID: l.UUID, Content: contents[0], Attached: slices.Concat(contents[1:]...), Verbatim: l.Verbatim, Later: l.Priority == "later"}
	if uuid.Validate(in.ID) != nil || h.seen[in.ID] {
		in.ID = h.NewID()
	}
	h.seen[in.ID] = true
	if _, _, isCommand := h.session.FindCommand(in.Content.Text()); isCommand && !in.Verbatim { // it may ask no model
		return h.submit(in)
	}
	in.Attached = slices.Concat(h.kept, in.Attached)
	err := h.submit(in)
	if err == nil {
		h.kept = nil
	}
	return err
}

// refuse gives a message that no turn can take the result for which the host waits.
func (h *host) refuse(err error) {
	status := h.session.Status()
	result := &message.Result{Ending: message.CommandFailed, Failure: &message.Failure{Text: err.Error()}, Totals: status.Totals}
	h.out.encode(newResultMessage(envelope{Type: "result", UUID: h.NewID(), SessionID: status.ID}, result, status))
}

type hookRequest struct {
	Subtype    string          `json:"subtype"`
	CallbackID string          `json:"callback_id"`
	Input      json.RawMessage `json:"input"`
	CallID     string          `json:"tool_use_id,omitempty"`
}

// hook returns the function that has the host run one of its callbacks.
func (w *wire) hook(id string) func(context.Context, json.RawMessage) (json.RawMessage, error) {
	return func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
		var request hookRequest
		_ = json.Unmarshal(input, &request) // for the id of the call, if there is one
		request.Subtype, request.CallbackID, request.Input = "hook_callback", id, input
		output, err := w.call(ctx, request)
		if string(output) == "null" {
			output = nil
		}
		return output, err
	}
}

type mcpRequest struct {
	Subtype string          `json:"subtype"`
	Server  string          `json:"server_name"`
	Message json.RawMessage `json:"message"`
}

func (w *wire) relayMCP(ctx context.Context, server string, rpc json.RawMessage) (json.RawMessage, error) {
	raw, err := w.call(ctx, mcpRequest{"mcp_message", server, rpc})
	if err != nil || len(raw) == 0 {
		return nil, err
	}
	var reply struct {
		Response json.RawMessage `json:"mcp_response"`
	}
	err = json.Unmarshal(raw, &reply)
	return reply.Response, err
}
