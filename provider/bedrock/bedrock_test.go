package bedrock_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/bedrock"
)

// A network answers every request itself, so that no test opens a socket.
type network func(http.ResponseWriter, *http.Request)

func (n network) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	n(w, req)
	return w.Result(), nil
}

func model(t *testing.T, script ...modeltest.Step) *modeltest.Server {
	s := modeltest.InMemory(modeltest.Config{Script: script})
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// relay returns the model's answer to a body in the cloud's form.
func relay(s *modeltest.Server, body []byte) *httptest.ResponseRecorder {
	body, _ = sjson.DeleteBytes(body, "anthropic_version")
	body, _ = sjson.SetBytes(body, "model", "claude-sonnet-5-6")
	body, _ = sjson.SetBytes(body, "stream", true)
	req := httptest.NewRequest(http.MethodPost, "/v1/messages", bytes.NewReader(body))
	req.Header = http.Header{"X-Api-Key": {modeltest.Key}, "Anthropic-Version": {"2023-06-01"}, "Content-Type": {"application/json"}}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, req)
	return w
}

func open(t testing.TB, n network, env ...string) *bedrock.Provider {
	t.Helper()
	config, err := bedrock.ConfigFromEnv(append(env, "ANTHROPIC_API_KEY=secret-anthropic"))
	if err != nil {
		t.Fatal(err)
	}
	config.Client = &http.Client{Transport: n}
	p, err := bedrock.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func hello(id string) *provider.Request {
	return &provider.Request{
		Model:      provider.Lookup(id),
		TaskBudget: 50_000,
		Tools:      []provider.Tool{{Name: "Read", Description: "Reads.", Schema: []byte(`{"type":"object"}`)}},
		Messages:   []*provider.Message{{Role: message.User, Content: message.Content{message.Text("Hello")}}},
	}
}

func ask(p provider.Provider, req *provider.Request) (content message.Content, reply *message.Reply, err error) {
	for d, err := range p.Stream(context.Background(), req) {
		switch {
		case err != nil:
			return content, nil, err
		case d.Type == message.BlockEnd:
			content = append(content, *d.Block)
		case d.Type == message.ReplyEnd:
			reply = d.Reply
		}
	}
	return content, reply, nil
}

func wantReply(t *testing.T, p provider.Provider) {
	t.Helper()
	if _, _, err := ask(p, hello("sonnet")); err != nil {
		t.Fatal(err)
	}
}

// wantError also checks that no credential, all of which say "secret-", shows.
func wantError(t *testing.T, p provider.Provider, kind provider.ErrorKind, retryable bool, words string) {
	t.Helper()
	_, _, err := ask(p, hello("sonnet"))
	e, ok := errors.AsType[*provider.Error](err)
	if !ok || e.Kind != kind || e.Retryable != retryable || !strings.Contains(e.Error(), words) {
		t.Fatalf("got %#v, want %s, retryable %t, with %q", err, kind, retryable, words)
	}
	if text := e.Error(); strings.Contains(text, "secret-") || strings.Contains(text, "\n") {
		t.Errorf("not one line without secrets: %q", text)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestConversation(t *testing.T) {
	s := model(t, modeltest.Blocks(modeltest.Think("Hm."), modeltest.Call("Read", nil)), modeltest.Say("Two\nlines é"))
	p, req := connect(t, s), hello("sonnet")
	content, reply, err := ask(p, req)
	if err != nil || len(content) != 2 || reply.Provider != "bedrock" || reply.Usage.Output == 0 {
		t.Fatalf("got %+v, %+v, %v", content, reply, err)
	}
	result := message.Block{Type: message.ToolResultBlock, CallID: content[1].CallID, Content: message.Content{message.Text("ok")}}
	req.Messages = append(req.Messages,
		&provider.Message{Role: message.Assistant, Content: content},
		&provider.Message{Role: message.User, Content: message.Content{result}})
	if content, _, err = ask(p, req); err != nil || content[0].Text != "Two\nlines é" {
		t.Fatalf("got %+v, %v", content, err)
	}
}

func TestFromEnv(t *testing.T) {
	p, err := bedrock.FromEnv(nil)
	if _, searches := p.(provider.Searcher); err != nil || searches || p.Name() != "bedrock" {
		t.Errorf("got %T, %v", p, err)
	}
	for _, bad := range []string{"AWS_REGION=example.com/", "ANTHROPIC_BEDROCK_BASE_URL=me:secret-x@host", "AWS_BEARER_TOKEN_BEDROCK=secret- x", "API_TIMEOUT_MS=soon"} {
		name, _, _ := strings.Cut(bad, "=")
		if p, err := bedrock.FromEnv([]string{bad}); p != nil || err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret-") {
			t.Errorf("%s: got %v, %v", bad, p, err)
		}
	}
}
