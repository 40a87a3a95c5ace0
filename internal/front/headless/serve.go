package headless

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
)

// Serve holds a conversation with a program that speaks the Agent SDKs' protocol, until
// its input ends and the work is done. It returns the last result, if there was one.
func Serve(ctx context.Context, start skiff.Options, in io.Reader, opts Options) (result *message.Result, err error) {
	maxLine, err := lineLimit(start.Env)
	if err != nil {
		return nil, err
	}
	out := newOutput(opts.Stdout, maxLine)
	w := listen(in, out)

	// The first line may add to the options, so the session waits for it.
	first, ok := w.firstLine(ctx)
	if !ok {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, w.err
	}
	start.RelayMCP = w.relayMCP
	start.Awake = true
	start.Attended = opts.PromptTool != ""
	var hello *initializeRequest
	if subtypeOf(first) == "initialize" {
		hello = new(initializeRequest)
		if err = json.Unmarshal(first.Request, hello); err == nil {
			err = hello.apply(&start, w)
		}
	}
	var session *skiff.Session
	if err == nil {
		session, err = openWhenFree(ctx, start, opts)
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
	h.subagentText = hello != nil && hello.SubagentText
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
