package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/skiff/skiff/message"
)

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
			h.tell("no prompt followed a message with shouldQuery: false, so it is not stored; send it with one")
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
