package openai_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

func wrapped(text string) string { return `{"error":{"message":` + quote(text) + `}}` }

func TestRefusals(t *testing.T) {
	const page = "<!doctype html>\n<title>Sign\nin</title>"
	at := func(path string) openai.Config {
		config := chat("")
		config.BaseURL = path
		return config
	}
	keyless, byHeader := chat(""), chat("")
	keyless.APIKey, byHeader.APIKey, byHeader.Header = "", "", http.Header{"authorization": {"Token " + secret}}
	for _, c := range []struct {
		config  openai.Config
		status  int
		body    string
		kind    provider.ErrorKind
		mention string
	}{
		{chat(""), 401, wrapped("Bad key " + secret), provider.Authentication, "[redacted]; check the key from TEST_KEY"},
		{byHeader, 401, wrapped("Bad key " + secret), provider.Authentication, "[redacted]"},
		{keyless, 401, "", provider.Authentication, "set TEST_KEY"},
		{chat(openai.Gemini), 400, `[{"error":{"code":400,"message":"API key not valid."}}]`, provider.Authentication, "valid.; check"},
		{chat(""), 429, `{"error":{"type":"insufficient_quota"}}`, provider.Billing, "add credit"},

		{at("/"), 404, "404 page not found", provider.InvalidRequest, "add /v1"},
		{at("/"), 200, `{"error":"Unexpected endpoint or method. (POST /chat/completions)"}`, provider.InvalidRequest, "add /v1"},
		{at("/"), 200, page, provider.InvalidRequest, "add /v1"},
		{at("/v1/chat/completions"), 404, `{"detail":"Not Found"}`, provider.InvalidRequest, "ends at /v1"},
		{responses(""), 404, "Not found", provider.InvalidRequest, "openai-chat"},
		{chat(""), 200, page, provider.InvalidRequest, "a web page titled Sign in;"},
		{chat(""), 200, `{"id":"c"}`, provider.InvalidRequest, "not a stream"},
		{chat(""), 307, "", provider.InvalidRequest, "redirect"},
		{chat(openai.Ollama), 404, wrapped(`model "m" not found`), provider.UnknownModel, "ollama pull"},

		{chat(""), 400, wrapped("registry.ollama.ai/library/m does not support tools"), provider.InvalidRequest, "choose a model that can"},
		{chat(""), 404, wrapped("No endpoints found that support tool use."), provider.InvalidRequest, "choose a model that can"},
		{chat(""), 500, wrapped("tools param requires --jinja flag"), provider.InvalidRequest, "llama-server with --jinja"},
		{chat(""), 400, `{"object":"error","code":400,"message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, provider.InvalidRequest, "start vLLM"},
		{chat(""), 400, wrapped("Function tools with reasoning_effort are not supported"), provider.InvalidRequest, "openai/MODEL"},

		{chat(""), 500, wrapped("image input is not supported - hint: provide the mmproj"), provider.BadImage, ""},
		{chat(""), 404, wrapped("No endpoints found that support image input"), provider.BadImage, ""},
		{chat(""), 400, wrapped("m is not a multimodal model"), provider.BadImage, ""},
		{chat(""), 400, wrapped("unknown variant `image_url`, expected `text`"), provider.BadImage, ""},
		{chat(""), 400, wrapped("Function call is missing a thought_signature"), provider.BadSignature, ""},
		{responses(""), 400, `{"error":{"code":"invalid_encrypted_content"}}`, provider.BadSignature, ""},
		{responses(""), 400, wrapped("No tool output found for function call a."), provider.CallMismatch, ""},
		{chat(""), 400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, provider.Overflow, "too long"},
	} {
		contentType := "application/json"
		if c.body == page {
			contentType = "text/html"
		}
		o := ask(t.Context(), t, serving(t, c.config, answer(c.status, contentType, c.body)), hello())
		failure(t, o.err, c.kind, false, c.mention)
	}
	o := ask(t.Context(), t, serving(t, chat(""), answer(502, "text/html", page)), hello())
	failure(t, o.err, provider.ServerError, true, "a web page titled Sign in;")
}

func TestLimitsAreRead(t *testing.T) {
	const limit = "This model's maximum context length is 8192 tokens"
	for _, c := range []struct {
		body                      string
		tokens, window, maxTokens int
	}{
		{`{"error":{"code":400,"type":"exceed_context_size_error","message":"Too big","n_prompt_tokens":9000,"n_ctx":4096}}`, 9000, 4096, 0},
		{wrapped("request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it"), 9000, 4096, 0},
		{`{"error":"The number of tokens to keep is greater than the context length (n_keep: 9000>= n_ctx: 4096)"}`, 9000, 4096, 0},
		{`{"error":"Trying to keep the first 9000 tokens. However, the model is loaded with context length of only 4096 tokens"}`, 9000, 4096, 0},
		{wrapped(limit + ". However, your request has 9000 input tokens."), 9000, 8192, 0},
		{wrapped("'max_tokens' is too large: 8000. " + limit + " and your request has 192 input tokens"), 192, 8192, 8000},
		{wrapped(limit + ". However, you requested about 9000 tokens (3000 of text input, 2000 of tool input, 4000 in the output)."), 5000, 8192, 3192},
		{wrapped(limit + ". However, you requested 8000 output tokens and your prompt contains at least 193 input tokens"), 0, 8192, 0},
		{wrapped("Input tokens exceed the configured limit of 922000 tokens. Your messages resulted in 950000 tokens."), 950000, 922000, 0},
		{"[" + wrapped("The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).") + "]", 1200000, 1048576, 0},
		{wrapped("Your input exceeds the context window of this model."), 0, 0, 0},
		{wrapped("the input is longer than the context length"), 0, 0, 0},
	} {
		o := ask(t.Context(), t, serving(t, chat(""), answer(400, "application/json", c.body)), hello())
		e := failure(t, o.err, provider.Overflow, false, "")
		same(t, []int{e.Tokens, e.Window, e.MaxTokens}, []int{c.tokens, c.window, c.maxTokens})
	}
	for _, text := range []string{"max_tokens is too large: 32000. This model supports at most 8192 completion tokens", "the valid range of max_tokens is [1, 8192]"} {
		o := ask(t.Context(), t, serving(t, chat(""), answer(400, "application/json", wrapped(text))), hello())
		same(t, failure(t, o.err, provider.InvalidRequest, false, "").MaxTokens, 8192)
	}
}

func TestAServerThatIsDown(t *testing.T) {
	refuse := &http.Client{Transport: roundTrip(func(*http.Request) (*http.Response, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	})}
	for _, c := range []struct {
		server           openai.Server
		address, mention string
		retry            bool
	}{
		{openai.Ollama, "http://box.test:11434/v1", "box.test:11434; start Ollama with `ollama serve`", false},
		{openai.LlamaCpp, "http://box.test/v1", "llama-server --jinja", false},
		{openai.LMStudio, "http://box.test/v1", "lms server start", false},
		{"", "http://me:" + secret + "@localhost:8000/v1", "start the server", false},
		{"", "https://box.test/v1", "check the connection", true},
	} {
		p := open(t, openai.Config{Server: c.server, BaseURL: c.address, Client: refuse})
		_, listing := p.Models(t.Context())
		_, measuring := p.Window(t.Context(), "m")
		for _, err := range []error{ask(t.Context(), t, p, hello()).err, listing, measuring} {
			failure(t, err, provider.Network, c.retry, c.mention)
		}
	}
}

// stalling sends a little, and then waits for the client to hang up.
func stalling(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		answer(200, "text/event-stream", start)(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func TestAStreamThatStalls(t *testing.T) {
	impatient := chat("")
	impatient.IdleTimeout = 10 * time.Millisecond
	failure(t, ask(t.Context(), t, serving(t, impatient, stalling(events(says("Hi")))), hello()).err, provider.Timeout, true, "silent")

	p := serving(t, chat(""), stalling(events(says("Hi"))))
	for range p.Stream(t.Context(), hello()) {
		break // the server can close only if this releases the connection
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range p.Stream(ctx, hello()) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("got %v after cancelling", last)
	}
}
