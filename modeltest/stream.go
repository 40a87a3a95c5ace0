package modeltest

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"unicode/utf8"

	"github.com/skiff/skiff/message"
)

// Text is sent in deltas of deltaBytes, or longer ones if that makes too many.
const (
	deltaBytes = 16
	maxDeltas  = 256
)

// A stream is a reply on its way to the client.
type stream struct {
	*output
	server *Server
	ctx    context.Context
	w      http.ResponseWriter
}

// An eventWriter turns the steps of a reply into the events of one protocol.
type eventWriter interface {
	begin()
	block(index int, b message.Block)
	overloaded()
	end()
}

func (st *stream) play(events eventWriter) {
	st.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	reach := func(index int) {
		st.flush()
		if st.Before != nil {
			st.Before(index)
		}
	}
	events.begin()
	for i, b := range st.Content {
		reach(i)
		events.block(i, b)
	}
	reach(len(st.Content))
	switch st.Fault {
	case Cut:
		panic(http.ErrAbortHandler)
	case EarlyEOF:
	case Stall:
		st.server.await(st.ctx, nil)
	case Overloaded:
		events.overloaded()
	default:
		events.end()
	}
}

// send writes one event, whose name may be empty.
func (st *stream) send(name string, data any) {
	if name != "" {
		fmt.Fprintf(st.w, "event: %s\n", name)
	}
	fmt.Fprintf(st.w, "data: %s\n\n", mustMarshal(data))
}

func (st *stream) flush() {
	if http.NewResponseController(st.w).Flush() != nil {
		panic(http.ErrAbortHandler)
	}
}

// pace waits before a delta.
func (st *stream) pace() {
	if st.Pace > 0 {
		st.flush()
		st.server.sleep(st.ctx, st.Pace)
	}
}

// pieces splits text between characters.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		size := max(deltaBytes, len(text)/maxDeltas+1)
		for text != "" {
			n := min(size, len(text))
			for n < len(text) && !utf8.RuneStart(text[n]) {
				n++
			}
			if !yield(text[:n]) {
				return
			}
			text = text[n:]
		}
	}
}
