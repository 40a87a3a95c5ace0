package conformance_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

// A trial is one conversation between a provider and a script.
type trial struct {
	*testing.T
	provider provider.Provider
	server   *modeltest.Server
	req      *provider.Request
	// open counts the responses that have not been closed.
	open atomic.Int32
	// answer is what has been read of the responses.
	answer bytes.Buffer
}

func each(t *testing.T, config modeltest.Config, test func(*trial)) {
	for _, s := range subjects() {
		s.run(t, config, test)
	}
}

// run runs test under a clock that needs no waiting for. A goroutine that is
// left behind fails it, and so does an invalid request.
func (s subject) run(t *testing.T, config modeltest.Config, test func(*trial)) {
	t.Run(s.name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			tr := &trial{T: t, server: modeltest.InMemory(config), req: &provider.Request{
				Model:     provider.Lookup(s.model),
				System:    []string{"Be brief."},
				Tools:     []provider.Tool{{Name: "Read", Description: "Read a file.", Schema: []byte(`{"type":"object"}`)}},
				MaxTokens: 2000,
			}}
			p, err := s.open(tr.server.URL, modeltest.Key, &http.Client{Transport: tr})
			check(t, err)
			defer func() { p.Close(); check(t, tr.server.Close()) }()
			tr.provider = p
			tr.say(message.Text("Hello"))
			test(tr)
			same(t, "open responses", tr.open.Load(), 0)
		})
	})
}

func script(steps ...modeltest.Step) modeltest.Config { return modeltest.Config{Script: steps} }

func (t *trial) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := t.server.Client().Transport.RoundTrip(req)
	if err == nil {
		t.open.Add(1)
		res.Body = &countedBody{Reader: io.TeeReader(res.Body, &t.answer), body: res.Body, open: &t.open}
	}
	return res, err
}

type countedBody struct {
	io.Reader
	body   io.Closer
	open   *atomic.Int32
	closed atomic.Bool
}

func (b *countedBody) Close() error {
	if !b.closed.Swap(true) {
		b.open.Add(-1)
	}
	return b.body.Close()
}

func (t *trial) say(blocks ...message.Block) {
	t.req.Messages = append(t.req.Messages, &provider.Message{Role: message.User, Content: blocks})
}

// ask adds the model's reply to the conversation, and returns what a user would
// see of it: a provider may keep notes of its own in blank thinking blocks.
func (t *trial) ask() (shown message.Content, reply message.Reply) {
	t.Helper()
	content, reply, err := t.stream(t.Context())
	check(t.T, err)
	t.req.Messages = append(t.req.Messages, &provider.Message{Role: message.Assistant, Content: content})
	for _, b := range content {
		if b.Type != message.ThinkingBlock || b.Text != "" {
			shown = append(shown, b)
		}
	}
	return shown, reply
}

// fault returns the error that the next request must meet.
func (t *trial) fault() *provider.Error {
	t.Helper()
	_, _, err := t.stream(t.Context())
	e, ok := errors.AsType[*provider.Error](err)
	if !ok || e.Detail == "" || e.Remedy == "" || strings.Contains(e.Error(), "\n") {
		t.Fatalf("got %#v, want a cause and a remedy on one line", err)
	}
	return e
}

// stream reads one reply, and checks the order of its deltas.
func (t *trial) stream(ctx context.Context) (content message.Content, reply message.Reply, failure error) {
	t.Helper()
	follows := map[message.DeltaType]string{
		message.ReplyStart: "nothing",
		message.BlockStart: "reply_start block_end",
		message.BlockText:  "block_start block_text",
		message.BlockEnd:   "block_start block_text",
		message.ReplyEnd:   "reply_start block_end",
	}
	last, text := "nothing", ""
	for d, err := range t.provider.Stream(ctx, t.req) {
		if failure != nil || last == string(message.ReplyEnd) || err == nil && !strings.Contains(follows[d.Type], last) {
			t.Fatalf("%q (%v) follows %s (%v)", d.Type, err, last, failure)
		}
		if failure = err; err != nil {
			continue
		}
		if last = string(d.Type); strings.HasPrefix(last, "block") {
			same(t.T, "index", d.Index, len(content))
		}
		switch text += d.Text; d.Type {
		case message.BlockEnd:
			if b := d.Block; string(b.Input) != "{}" {
				same(t.T, "streamed text", text, cmp.Or(b.Text, string(b.Input)))
			}
			content, text = append(content, *d.Block), ""
		case message.ReplyEnd:
			reply = *d.Reply
		default:
		}
	}
	if failure == nil && last != string(message.ReplyEnd) {
		t.Fatalf("the stream ended after %s", last)
	}
	return content, reply, failure
}

// received returns the server's view of the latest request.
func (t *trial) received() *modeltest.Request {
	requests := t.server.Requests()
	return requests[len(requests)-1]
}

// receivedBlocks returns its blocks of one type, those inside results included.
func (t *trial) receivedBlocks(kind message.BlockType) (found []message.Block) {
	for _, m := range t.received().Messages {
		for _, outer := range m.Content {
			for _, b := range append(message.Content{outer}, outer.Content...) {
				if b.Type == kind {
					found = append(found, b)
				}
			}
		}
	}
	return found
}

func resultOf(call message.Block, content ...message.Block) message.Block {
	return message.Block{Type: message.ToolResultBlock, CallID: call.CallID, Content: content}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got)\n%s", what, diff)
	}
}
