package headless

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/skiff/skiff/internal/base/queue"
	"github.com/skiff/skiff/internal/base/textfile"
)

const maxLineMB = 128

// A line is a message from the host.
type line struct {
	Type      string            `json:"type"`
	RequestID string            `json:"request_id"`
	Request   json.RawMessage   `json:"request"`
	Response  response          `json:"response"`
	UUID      string            `json:"uuid"`
	Verbatim  bool              `json:"client_composed"`
	Priority  string            `json:"priority"`
	Query     *bool             `json:"shouldQuery"`
	Pasted    []json.RawMessage `json:"pasted_content"`
	Message   struct {
		Content json.RawMessage `json:"content"`
	} `json:"message"`
}

type response struct {
	Subtype   string          `json:"subtype"`
	RequestID string          `json:"request_id"`
	Response  json.RawMessage `json:"response,omitempty"`
	Error     string          `json:"error,omitempty"`
}

type controlMessage struct {
	Type      string    `json:"type"`
	RequestID string    `json:"request_id,omitempty"`
	Request   any       `json:"request,omitempty"`
	Response  *response `json:"response,omitempty"`
}

var (
	errNoHost     = errors.New("the host has closed its input, so it cannot answer")
	errUnanswered = errors.New("the host closed its input without answering")
)

// A connection carries requests and their responses both ways.
type connection struct {
	out *output
	// lines has all that the host sends but responses. It has no limit, so that a
	// response is never stuck behind a line that waits for it.
	lines *queue.Queue[line]

	ended chan struct{} // closed with the input
	err   error         // why the input ended, unless it was closed

	count   atomic.Int64
	pending sync.Map // the channel for each request's response, by id
}

// listen reads until the input ends. A read cannot be cancelled, so nothing waits for the reader.
func listen(in io.Reader, out *output) *connection {
	c := &connection{out: out, lines: queue.New[line](0), ended: make(chan struct{})}
	go func() {
		defer c.lines.Close()
		defer close(c.ended)
		c.err = c.read(in)
	}()
	return c
}

func (c *connection) read(in io.Reader) error {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, maxLineMB<<20)
	scanner.Split(splitLines())
	for n := 1; scanner.Scan(); n++ {
		text := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte(textfile.ByteOrderMark)))
		if len(text) == 0 {
			continue
		}
		var l line
		if err := json.Unmarshal(text, &l); err != nil && l.Type == "" {
			return fmt.Errorf("line %d of the input is no message: %w; send one JSON object a line", n, err)
		}
		if l.Type != "control_response" {
			c.lines.PutNow(l)
		} else if reply, ok := c.pending.LoadAndDelete(l.Response.RequestID); ok {
			reply.(chan response) <- l.Response
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line of the input is over %d MB; save its content to a file and name that", maxLineMB)
	}
	return scanner.Err()
}

// splitLines is [bufio.ScanLines], but does not search the start of a long line again
// for each piece of it that a pipe gives.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// call puts a request to the host, and withdraws it if ctx ends first.
func (c *connection) call(ctx context.Context, request any) (json.RawMessage, error) {
	select {
	case <-c.ended:
		return nil, errNoHost
	default:
	}
	id := "skiff-" + strconv.FormatInt(c.count.Add(1), 10)
	answered := make(chan response, 1)
	c.pending.Store(id, answered)
	defer c.pending.Delete(id)
	c.out.encode(controlMessage{Type: "control_request", RequestID: id, Request: request})

	var r response
	select {
	case r = <-answered:
	case <-ctx.Done():
		c.out.encode(controlMessage{Type: "control_cancel_request", RequestID: id})
		return nil, ctx.Err()
	case <-c.out.ctx.Done():
		return nil, context.Cause(c.out.ctx)
	case <-c.ended:
		if len(answered) == 0 {
			return nil, errUnanswered
		}
		r = <-answered
	}
	if r.Subtype != "success" {
		return nil, fmt.Errorf("the host failed: %.500s", r.Error)
	}
	return r.Response, nil
}

// respond answers a request of the host's.
func (c *connection) respond(id string, value any, err error) {
	r := response{Subtype: "success", RequestID: id}
	if err == nil {
		r.Response, err = json.Marshal(value)
	}
	if err != nil {
		r = response{Subtype: "error", RequestID: id, Error: err.Error()}
	}
	c.out.encode(controlMessage{Type: "control_response", Response: &r})
}
