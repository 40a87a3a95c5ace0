package anthropic_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/anthropic"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func user(blocks ...message.Block) *provider.Message {
	return &provider.Message{Role: message.User, Content: blocks}
}

func assistant(blocks ...message.Block) *provider.Message {
	return &provider.Message{Role: message.Assistant, Content: blocks}
}

func result(id, text string) message.Block {
	return message.Block{Type: message.ToolResultBlock, CallID: id, Content: message.Content{message.Text(text)}}
}

func hello() *provider.Request {
	return &provider.Request{
		Model:     provider.Lookup("sonnet"),
		MaxTokens: 32_000,
		System:    []string{"Be brief."},
		Tools:     []provider.Tool{{Name: "Read", Description: "Reads.", Schema: json.RawMessage(`{"type":"object"}`)}},
		Messages:  []*provider.Message{user(message.Text("Hello"))},
	}
}

func open(t testing.TB, config anthropic.Config) *anthropic.Provider {
	t.Helper()
	p, err := anthropic.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func start(t *testing.T, script ...modeltest.Step) *modeltest.Server {
	s := modeltest.InMemory(modeltest.Config{Script: script})
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func connect(t *testing.T, s *modeltest.Server) *anthropic.Provider {
	return open(t, anthropic.Config{APIKey: modeltest.Key, BaseURL: s.URL, Client: s.Client()})
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// answering returns a provider whose request gets this response, with no network.
func answering(t testing.TB, status int, contentType string, body io.Reader) *anthropic.Provider {
	return open(t, anthropic.Config{APIKey: "secret-key", Client: &http.Client{Transport: roundTrip(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(body)}, nil
	})}})
}

// An outcome is all that one attempt yielded.
type outcome struct {
	deltas  []message.Delta
	content message.Content
	reply   *message.Reply
	err     error
}

func ask(ctx context.Context, p provider.Provider, req *provider.Request) (o outcome) {
	for d, err := range p.Stream(ctx, req) {
		if o.err = err; err != nil {
			continue
		}
		o.deltas = append(o.deltas, d)
		switch d.Type {
		case message.BlockEnd:
			o.content = append(o.content, *d.Block)
		case message.ReplyEnd:
			o.reply = d.Reply
		}
	}
	return o
}

func (o outcome) ok(t *testing.T) outcome {
	t.Helper()
	if o.err != nil || o.reply == nil {
		t.Fatalf("no reply: %v", o.err)
	}
	return o
}

func (o outcome) failed(t *testing.T, kind provider.ErrorKind, retryable bool, mention string) provider.Error {
	t.Helper()
	e, ok := errors.AsType[*provider.Error](o.err)
	if !ok || o.reply != nil || e.Kind != kind || e.Retryable != retryable || !strings.Contains(e.Error(), mention) {
		t.Fatalf("got %#v, want %s (retryable %v) with %q", o.err, kind, retryable, mention)
	}
	return *e
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestReplyGoesBackAsItCame(t *testing.T) {
	s := start(t, modeltest.Blocks(
		modeltest.Think("Let me see <what> is there, é."),
		message.Block{Type: "redacted_thinking", Raw: json.RawMessage(`{"type":"redacted_thinking","data":"x"}`)},
		message.Text("Reading three files now."),
		modeltest.Call("Read", `{"z":1.50,"a":"<b>"}`),
		modeltest.Call("Read", nil),
		modeltest.Call("Read", `{"half":`),
	), modeltest.Say("Done."))
	p, req := connect(t, s), hello()
	o := ask(t.Context(), p, req).ok(t)

	calls := o.content.Calls()
	var inputs []string
	req.Messages = append(req.Messages, assistant(o.content...))
	for _, call := range calls {
		inputs = append(inputs, string(call.Input)+"|"+call.BadInput)
		req.Messages = append(req.Messages, user(result(call.CallID, "ok")))
	}
	same(t, inputs, []string{`{"z":1.50,"a":"<b>"}|`, `{}|`, `{}|{"half":`})
	same(t, o.content.Text(), "Reading three files now.")
	same(t, o.reply.Usage, s.Requests()[0].Usage)
	if r := o.reply; r.Stop != message.StopToolUse || r.ID == "" || r.RequestID == "" || r.Provider != p.Name() || r.Model != req.Model.ID {
		t.Errorf("reply %+v", r)
	}
	if first := o.deltas[0].Reply; first.ID != o.reply.ID || first.Stop != "" || first.Usage.Prompt() != o.reply.Usage.Prompt() {
		t.Errorf("opening %+v", first)
	}

	ask(t.Context(), p, req).ok(t) // the server checks the signature
	o.content[5].BadInput = ""
	same(t, s.Requests()[1].Messages[1].Content, o.content)
}

func TestRefusalAndPasses(t *testing.T) {
	usage := message.Usage{Input: 1, Output: 2, CacheWrite: 30, CacheWriteHour: 10, CacheRead: 4}
	passes := []message.Pass{{Model: "claude-haiku-5-5", Usage: message.Usage{Input: 900, Output: 9}}, {Model: "claude-sonnet-5-6", Usage: usage}}
	p := connect(t, start(t,
		modeltest.Reply{Stop: message.StopRefusal, StopDetail: "No.", Usage: &usage, Passes: passes},
		modeltest.Reply{Usage: &usage, Passes: passes[1:]}))
	r := ask(t.Context(), p, hello()).ok(t).reply
	same(t, []any{r.Stop, r.StopDetail, r.Usage, r.Passes}, []any{message.StopRefusal, "No.", usage, passes})
	same(t, ask(t.Context(), p, hello()).ok(t).reply.Passes, nil)
}

func TestFaults(t *testing.T) {
	half := message.Content{message.Text("Half")}
	for name, c := range map[string]struct {
		reply   modeltest.Reply
		kind    provider.ErrorKind
		mention string
	}{
		"cut":        {modeltest.Reply{Content: half, Fault: modeltest.Cut}, provider.Network, ""},
		"early end":  {modeltest.Reply{Content: half, Fault: modeltest.EarlyEOF}, provider.Network, "ended before"},
		"stall":      {modeltest.Reply{Content: half, Fault: modeltest.Stall}, provider.Timeout, "silent for 5m"},
		"no answer":  {modeltest.Reply{Delay: time.Hour}, provider.Timeout, "no reply in 10m"},
		"overloaded": {modeltest.Reply{Content: half, Fault: modeltest.Overloaded}, provider.Overloaded, "Overloaded"},
		"529":        {modeltest.Fail(529, "overloaded_error", "Busy"), provider.Overloaded, "(529): Busy"},
		"429":        {modeltest.Reply{Status: 429, Header: http.Header{"Retry-After": {"900"}}}, provider.RateLimit, "resets in 15m"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, c.reply)
				ask(t.Context(), connect(t, s), hello()).failed(t, c.kind, true, c.mention)
				same(t, len(s.Requests()), 1)
			})
		})
	}
}

func TestRejectedRequests(t *testing.T) {
	call := message.Block{Type: message.ToolUseBlock, CallID: "a", Name: "Read"}
	forged := message.Block{Type: message.ThinkingBlock, Text: "Hm.", Signature: "forged"}
	goOn := user(message.Text("Go on"))
	for _, c := range []struct {
		kind provider.ErrorKind
		more []*provider.Message
	}{
		{provider.Overflow, []*provider.Message{user(message.Text(strings.Repeat("word ", 9000)))}},
		{provider.BodyTooLarge, []*provider.Message{user(message.PDF(make([]byte, 25<<20)))}},
		{provider.BadImage, []*provider.Message{user(message.Image("image/png", []byte("no picture")))}},
		{provider.BadImage, []*provider.Message{user(message.PDF([]byte("no document")))}},
		{provider.BadSignature, []*provider.Message{assistant(forged, message.Text("Hi")), goOn}},
		{provider.CallMismatch, []*provider.Message{assistant(call), goOn}},
		{provider.CallMismatch, []*provider.Message{assistant(message.Text("Hi")), user(result("b", "ok"))}},
	} {
		s, req := modeltest.InMemory(modeltest.Config{Window: 10_000}), hello()
		req.Messages = append(req.Messages, c.more...)
		o := ask(t.Context(), connect(t, s), req)
		_ = s.Close() // it lists the requests that are invalid on purpose
		if e := o.failed(t, c.kind, false, ""); c.kind == provider.Overflow && (e.Window != 10_000 || e.Tokens < 11_000) {
			t.Errorf("%d tokens in a window of %d", e.Tokens, e.Window)
		}
	}
}

func TestCancel(t *testing.T) {
	for _, reply := range []modeltest.Reply{{Delay: time.Hour}, {Fault: modeltest.Stall}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			time.AfterFunc(time.Second, func() { cancel(errors.New("the user left")) })
			err := ask(ctx, connect(t, start(t, reply)), hello()).err
			if _, classified := errors.AsType[*provider.Error](err); classified || !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestStoppingEarlyReleasesTheConnection(t *testing.T) {
	released := make(chan struct{})
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, events(opening))
		http.NewResponseController(w).Flush()
		<-r.Context().Done()
		close(released)
	}))
	defer s.Close()
	for d := range open(t, anthropic.Config{APIKey: "k", BaseURL: s.URL}).Stream(t.Context(), hello()) {
		same(t, d.Type, message.ReplyStart)
		break
	}
	<-released
}

func TestConnectionIsReused(t *testing.T) {
	var connections atomic.Int32
	s := httptest.NewUnstartedServer(start(t, modeltest.Forever(modeltest.Say("Hi"))))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	s.Start()
	defer s.Close()
	p := open(t, anthropic.Config{APIKey: modeltest.Key, BaseURL: s.URL})
	for range 10 {
		ask(t.Context(), p, hello()).ok(t)
	}
	if n := connections.Load(); n > 5 { // a busy machine may give one up
		t.Errorf("%d connections for 10 requests", n)
	}
}

func TestKeyNeverFollowsARedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer other.Close()
	s := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer s.Close()
	p := open(t, anthropic.Config{APIKey: "k", BaseURL: s.URL, Client: s.Client()})
	ask(t.Context(), p, hello()).failed(t, provider.InvalidRequest, false, "redirects to "+other.URL)
}
