package openai_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const secret = "sk-very-secret"

func chat(server openai.Server) openai.Config {
	return openai.Config{Name: "test", Protocol: openai.Chat, Server: server, APIKey: secret, KeySource: "TEST_KEY"}
}

func responses(server openai.Server) openai.Config {
	config := chat(server)
	config.Protocol = openai.Responses
	return config
}

func user(blocks ...message.Block) *provider.Message {
	return &provider.Message{Role: message.User, Content: blocks}
}

func assistant(blocks ...message.Block) *provider.Message {
	return &provider.Message{Role: message.Assistant, Content: blocks}
}

func call(id, input string) message.Block {
	return message.Block{Type: message.ToolUseBlock, CallID: id, Name: "Read", Input: json.RawMessage(input)}
}

func result(id string, blocks ...message.Block) message.Block {
	return message.Block{Type: message.ToolResultBlock, CallID: id, Content: blocks}
}

const schema = `{"type":"object","properties":{"path":{"type":"string"},"limit":{"type":"integer"}}}`

func hello(more ...*provider.Message) *provider.Request {
	return &provider.Request{
		Model:     provider.Model{ID: "m"},
		MaxTokens: 1000,
		Tools:     []provider.Tool{{Name: "Read", Description: "Reads.", Schema: json.RawMessage(schema)}},
		Messages:  append([]*provider.Message{user(message.Text("Hello"))}, more...),
	}
}

func open(t testing.TB, config openai.Config) *openai.Provider {
	t.Helper()
	p, err := openai.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// serving returns a provider for a server on loopback. BaseURL is the path, by default /v1.
func serving(t *testing.T, config openai.Config, handler http.HandlerFunc) *openai.Provider {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	if config.BaseURL == "" {
		config.BaseURL = "/v1"
	}
	config.BaseURL = s.URL + config.BaseURL
	return open(t, config)
}

func answer(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// replaying returns a provider that needs no network. It keeps its last request in sent.
func replaying(t testing.TB, config openai.Config, stream string, sent *[]byte) *openai.Provider {
	config.Client = &http.Client{Transport: roundTrip(func(req *http.Request) (*http.Response, error) {
		*sent, _ = io.ReadAll(req.Body)
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(stream))}, nil
	})}
	return open(t, config)
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// An outcome is all that one attempt yielded.
type outcome struct {
	deltas  []message.Delta
	content message.Content
	reply   *message.Reply
	err     error
}

// ask also checks the order of the deltas, and that they add up to the blocks.
func ask(ctx context.Context, t testing.TB, p provider.Provider, req *provider.Request) (o outcome) {
	t.Helper()
	var text *strings.Builder
	for d, err := range p.Stream(ctx, req) {
		if o.err = err; err != nil {
			continue
		}
		inBlock, ofReply := d.Type == message.BlockText || d.Type == message.BlockEnd, d.Reply != nil
		if (len(o.deltas) == 0) != (d.Type == message.ReplyStart) || inBlock != (text != nil) || o.reply != nil || !ofReply && d.Index != len(o.content) {
			t.Fatalf("delta %d is out of order: %+v", len(o.deltas), d)
		}
		o.deltas = append(o.deltas, d)
		switch d.Type {
		case message.BlockStart:
			text = &strings.Builder{}
		case message.BlockText:
			text.WriteString(d.Text)
		case message.BlockEnd:
			if d.Block.Type != message.ToolUseBlock && d.Block.Text != text.String() {
				t.Fatalf("the deltas say %q, and the block %q", text, d.Block.Text)
			}
			o.content, text = append(o.content, *d.Block), nil
		case message.ReplyEnd:
			o.reply = d.Reply
		}
	}
	return o
}

func decode(t *testing.T, config openai.Config, stream string) outcome {
	t.Helper()
	return ask(t.Context(), t, serving(t, config, answer(200, "text/event-stream", stream)), hello())
}

// encode returns the body that a request is sent as.
func encode(t testing.TB, config openai.Config, req *provider.Request) gjson.Result {
	t.Helper()
	var body []byte
	ask(t.Context(), t, replaying(t, config, "", &body), req)
	if !json.Valid(body) || !utf8.Valid(body) {
		t.Fatalf("the request is not JSON: %s", body)
	}
	return gjson.ParseBytes(body)
}

// resumed returns the reply as it would come back from a transcript.
func (o outcome) resumed(t testing.TB) *provider.Message {
	t.Helper()
	var content message.Content
	logged, err := json.Marshal(o.content)
	if err == nil {
		err = json.Unmarshal(logged, &content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return assistant(content...)
}

// summary writes the blocks in short, leaving out those that are only a signature.
func (o outcome) summary() string {
	var blocks []string
	for _, b := range o.content {
		switch {
		case b.Type == message.ToolUseBlock:
			id := b.CallID
			if len(id) > 20 && strings.HasPrefix(id, "call_") {
				id = "new"
			}
			blocks = append(blocks, id+":"+b.Name+string(b.Input)+b.BadInput)
		case b.Type == message.TextBlock:
			blocks = append(blocks, b.Text)
		case b.Text != "":
			blocks = append(blocks, "("+b.Text+")")
		}
	}
	return strings.Join(blocks, " | ")
}

func (o outcome) ok(t *testing.T) outcome {
	t.Helper()
	if o.err != nil || o.reply == nil {
		t.Fatalf("no reply: %v", o.err)
	}
	return o
}

func failure(t *testing.T, err error, kind provider.ErrorKind, retryable bool, mention string) provider.Error {
	t.Helper()
	e, ok := errors.AsType[*provider.Error](err)
	if !ok || e.Kind != kind || e.Retryable != retryable || !strings.Contains(e.Error(), mention) ||
		e.Remedy == "" || strings.Contains(e.Error(), secret) || strings.Contains(e.Error(), "\n") {
		t.Fatalf("got %#v, want %s (retryable %v) with %q", err, kind, retryable, mention)
	}
	return *e
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func sameJSON(t *testing.T, got gjson.Result, want string) {
	t.Helper()
	if !json.Valid([]byte(want)) {
		t.Fatalf("not JSON: %s", want)
	}
	same(t, got.Value(), gjson.Parse(want).Value())
}

// fuzzStream checks that any stream ends in a reply or an error, and that what it
// gave can be sent back.
func fuzzStream(f *testing.F, config openai.Config) {
	f.Fuzz(func(t *testing.T, stream string) {
		o := ask(t.Context(), t, replaying(t, config, stream, new([]byte)), hello())
		if _, failed := errors.AsType[*provider.Error](o.err); failed == (o.reply != nil) {
			t.Fatalf("reply %v with error %v", o.reply, o.err)
		}
		for _, call := range o.content.Calls() {
			if call.CallID == "" || !json.Valid(call.Input) || call.Input[0] != '{' {
				t.Errorf("call %+v", call)
			}
		}
		if o.reply != nil {
			if u := o.reply.Usage; min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 {
				t.Errorf("usage %+v", u)
			}
		}
		encode(t, config, hello(assistant(o.content...)))
	})
}

func benchmarkStream(b *testing.B, config openai.Config, stream string) {
	p := replaying(b, config, stream, new([]byte))
	b.ReportAllocs()
	for b.Loop() {
		for _, err := range p.Stream(b.Context(), hello()) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
