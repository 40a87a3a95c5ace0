package modeltest_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/modeltest"
)

type (
	object = map[string]any
	list   = []any
)

func user(content ...any) object      { return object{"role": "user", "content": content} }
func assistant(content ...any) object { return object{"role": "assistant", "content": content} }
func text(s string) object            { return object{"type": "text", "text": s} }
func call(id string) object {
	return object{"type": "tool_use", "id": id, "name": "Read", "input": object{}}
}

func result(id string, content ...any) object {
	return object{"type": "tool_result", "tool_use_id": id, "content": content}
}

func toolNamed(name string) object {
	return object{"name": name, "input_schema": object{"type": "object"}}
}

// with returns a copy of o with more keys, each followed by its value.
func with(o object, pairs ...any) object {
	o = maps.Clone(o)
	for i := 0; i < len(pairs); i += 2 {
		o[pairs[i].(string)] = pairs[i+1]
	}
	return o
}

func marked(o object, ttl string) object {
	return with(o, "cache_control", object{"type": "ephemeral", "ttl": ttl})
}

// request returns a valid request, which takes a step of the script.
func request(messages ...any) object {
	if messages == nil {
		messages = list{user(text("Hello"))}
	}
	return object{"model": "claude-sonnet-5-6", "max_tokens": 2000, "tools": list{toolNamed("Read")}, "messages": messages}
}

type client struct {
	*modeltest.Server
	t      *testing.T
	path   string
	header http.Header
}

func newClient(t *testing.T, script ...modeltest.Step) client {
	if script == nil {
		script = []modeltest.Step{modeltest.Forever(modeltest.Say("Done."))}
	}
	return clientOf(t, modeltest.InMemory(modeltest.Config{Script: script}))
}

func clientOf(t *testing.T, s *modeltest.Server) client {
	t.Cleanup(func() { _ = s.Close() })
	return client{s, t, "/v1/messages", http.Header{"X-Api-Key": {modeltest.Key}, "Anthropic-Version": {"2023-06-01"}}}
}

// An answer is a response, with the fields of a whole reply or of an error.
type answer struct {
	Content list
	Error   struct{ Type, Message string }

	status int
	header http.Header
	body   string
	broken error
}

// post sends an object as JSON, or a string as it is.
func (c client) post(body any) (a answer) {
	c.t.Helper()
	data, err := json.Marshal(body)
	if s, ok := body.(string); ok {
		data = []byte(s)
	}
	c.check(err)
	req, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.URL+c.path, bytes.NewReader(data))
	c.check(err)
	req.Header = c.header
	resp, err := c.Client().Do(req)
	if err != nil {
		return answer{broken: err}
	}
	defer resp.Body.Close()
	data, a.broken = io.ReadAll(resp.Body)
	a.status, a.header, a.body = resp.StatusCode, resp.Header, string(data)
	if resp.Header.Get("Content-Type") == "application/json" {
		c.check(json.Unmarshal(data, &a))
	}
	return a
}

// want expects a 400 whose message holds complaint, or a 200 if that is empty.
func (c client) want(body any, complaint string) answer {
	c.t.Helper()
	status := http.StatusBadRequest
	if complaint == "" {
		status = http.StatusOK
	}
	a := c.post(body)
	if a.status != status || a.broken != nil || !strings.Contains(a.Error.Message, complaint) {
		c.t.Errorf("got %d %q (%v), want %d %q", a.status, a.Error.Message, a.broken, status, complaint)
	}
	return a
}

func (c client) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
