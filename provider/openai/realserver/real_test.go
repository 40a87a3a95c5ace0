// Package realserver_test runs skiff against llama.cpp and Ollama.
package realserver_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/anthropic"
	"github.com/skiff/skiff/provider/openai"
	"github.com/skiff/skiff/tool"
)

const (
	llamaModel  = "small"
	llamaWindow = 2048
)

// TestRealServer runs against llama.cpp, and takes minutes. SKIFF_TEST_LLAMA_SERVER
// names the program and SKIFF_TEST_LLAMA_MODEL a GGUF file of a ChatML model, such
// as SmolLM2-360M-Instruct. SKIFF_TEST_RECORD=1 renews the recordings.
func TestRealServer(t *testing.T) {
	program, model := os.Getenv("SKIFF_TEST_LLAMA_SERVER"), os.Getenv("SKIFF_TEST_LLAMA_MODEL")
	if program == "" || model == "" {
		t.Skip("set SKIFF_TEST_LLAMA_SERVER and SKIFF_TEST_LLAMA_MODEL")
	}
	url := startLlama(t, program, model, llamaWindow)
	checkLlama(t, url, func(t *testing.T, name string) http.RoundTripper {
		if os.Getenv("SKIFF_TEST_RECORD") == "" {
			return new(http.Transport)
		}
		return recordTo(t, name)
	})

	t.Run("found unasked", func(t *testing.T) {
		session := llamaSession(t, skiff.Options{Env: onlyLlama(url + "/v1")})
		llamaTurn(t, session, "What is the capital of France?")
		if m := session.Models()[0]; m.Name() != "llamacpp/"+llamaModel || m.Window != llamaWindow {
			t.Errorf("the session uses %+v", m)
		}
	})
	for _, protocol := range llamaProtocols() {
		// The wrapper hides the window, so that only the server's refusal can tell it.
		p := struct{ provider.Provider }{llamaProvider(t, protocol, url, new(http.Transport))}
		t.Run(protocol+"/tool round", func(t *testing.T) { checkToolRound(t, p) })
		t.Run(protocol+"/recovery", func(t *testing.T) { checkRecovery(t, p) })
	}
}

// TestRecordedServer makes the same checks of what the real server once sent.
func TestRecordedServer(t *testing.T) { checkLlama(t, "http://llama.invalid", replayFrom) }

func llamaProtocols() []string { return []string{"chat", "responses", "messages"} }

func checkLlama(t *testing.T, url string, transport func(t *testing.T, name string) http.RoundTripper) {
	t.Run("models", func(t *testing.T) {
		models, err := llamaProvider(t, "chat", url, transport(t, "models")).(provider.Lister).Models(t.Context())
		if err != nil || len(models) != 1 || models[0].ID != llamaModel || models[0].Window != llamaWindow {
			t.Errorf("got %+v, %v", models, err)
		}
	})
	t.Run("window", func(t *testing.T) {
		window, err := llamaProvider(t, "chat", url, transport(t, "window")).(provider.Lister).Window(t.Context(), llamaModel)
		if window != llamaWindow {
			t.Errorf("got %d, %v", window, err)
		}
	})
	for _, protocol := range llamaProtocols() {
		ask := func(t *testing.T, name, prompt string, maxTokens int, tools ...provider.Tool) (llamaReply, error) {
			p := llamaProvider(t, protocol, url, transport(t, protocol+"-"+name))
			return askLlama(t, p, &provider.Request{
				Model: provider.Lookup(llamaModel), System: []string{llamaSystem}, Tools: tools, MaxTokens: maxTokens,
				Messages: []*provider.Message{{Role: message.User, Content: message.Content{message.Text(prompt)}}},
			})
		}
		t.Run(protocol+"/text", func(t *testing.T) {
			r, err := ask(t, "text", "What is the capital of France?", 64)
			if err != nil || !strings.Contains(r.content.Text(), "Paris") || r.Stop != message.StopEndTurn {
				t.Errorf("got %+v, %v", r, err)
			}
			if len(r.pieces) < 2 || strings.Join(r.pieces, "") != r.content.Text() || r.Usage.Prompt() == 0 || r.Usage.Output < len(r.pieces) {
				t.Errorf("streamed %q, and counted %+v", r.pieces, r.Usage)
			}
		})
		t.Run(protocol+"/cut short", func(t *testing.T) {
			r, err := ask(t, "cut", "Tell a long story about a boat.", 16)
			if err != nil || r.content.Text() == "" || r.Stop != message.StopMaxTokens {
				t.Errorf("got %+v, %v", r, err)
			}
		})
		t.Run(protocol+"/call", func(t *testing.T) {
			schema := `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`
			r, err := ask(t, "call", weatherPrompt, 64, provider.Tool{Name: "get_weather", Description: weatherPurpose, Schema: []byte(schema)})
			calls := r.content.Calls()
			if err != nil || len(calls) != 1 || r.Stop != message.StopToolUse {
				t.Fatalf("got %+v, %v", r, err)
			}
			if c := calls[0]; c.CallID == "" || c.Name != "get_weather" || strings.ReplaceAll(string(c.Input), " ", "") != `{"city":"Paris"}` {
				t.Errorf("called %q %s as %q", c.Name, c.Input, c.CallID)
			}
		})
		t.Run(protocol+"/overflow", func(t *testing.T) {
			_, err := ask(t, "overflow", strings.Repeat("boat ", llamaWindow), 64)
			if e, ok := errors.AsType[*provider.Error](err); !ok || e.Kind != provider.Overflow || e.Window != llamaWindow || e.Tokens <= llamaWindow {
				t.Errorf("got %#v", err)
			}
		})
	}
}

const (
	llamaSystem    = "You are an expert in composing functions."
	weatherPrompt  = "Call get_weather for the city Paris."
	weatherPurpose = "Get the weather in a city."
)

func checkToolRound(t *testing.T, p provider.Provider) {
	type query struct {
		City string `json:"city"`
	}
	var cities []string
	weather := tool.New("get_weather", weatherPurpose, func(_ context.Context, q query) (string, error) {
		cities = append(cities, q.City)
		return "It is snowing in Paris.", nil
	})
	session := llamaSession(t, skiff.Options{Provider: p, Model: llamaModel, Tools: []tool.Tool{weather}})
	result, _ := llamaTurn(t, session, weatherPrompt)
	if !slices.Contains(cities, "Paris") || !strings.Contains(result.Text, "snow") {
		t.Errorf("the tool was asked about %q, and the answer is %q", cities, result.Text)
	}
}

// checkRecovery talks until the server refuses the conversation, and once more.
func checkRecovery(t *testing.T, p provider.Provider) {
	session := llamaSession(t, skiff.Options{Provider: p, Model: llamaModel})
	notes := strings.Repeat("The boat left the harbour at dawn and came back at dusk. ", 40)
	for range 8 {
		_, transitions := llamaTurn(t, session, notes+"\nWhat is the capital of France?")
		if slices.Contains(transitions, message.ReactiveCompactRetry) || slices.Contains(transitions, message.CollapseDrainRetry) {
			llamaTurn(t, session, "What is the capital of Italy?")
			return
		}
	}
	t.Error("the conversation never overflowed")
}

func llamaSession(t *testing.T, opts skiff.Options) *skiff.Session {
	opts.Dir, opts.Env = t.TempDir(), append(opts.Env, "HOME="+t.TempDir())
	opts.Bare, opts.Ephemeral, opts.BuiltInTools, opts.SystemPrompt, opts.MaxTurns = true, true, []string{}, new(llamaSystem), 4
	session, err := skiff.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func llamaTurn(t *testing.T, session *skiff.Session, prompt string) (result *message.Result, transitions []message.Transition) {
	t.Helper()
	for event, err := range session.Run(t.Context(), prompt) {
		switch {
		case err != nil:
			t.Fatalf("after %q: %v", transitions, err)
		case event.Transition != "":
			transitions = append(transitions, event.Transition)
		case event.Result != nil:
			result = event.Result
		}
	}
	t.Logf("%q, %d tokens in: %q", transitions, result.Usage.Prompt(), result.Text)
	if result.Ending != message.Completed || result.Text == "" {
		t.Fatalf("the turn ended as %+v", result)
	}
	return result, transitions
}

type llamaReply struct {
	message.Reply
	content message.Content
	pieces  []string
}

func askLlama(t *testing.T, p provider.Provider, req *provider.Request) (r llamaReply, err error) {
	for d, err := range p.Stream(t.Context(), req) {
		switch {
		case err != nil:
			return r, err
		case d.Type == message.BlockText:
			r.pieces = append(r.pieces, d.Text)
		case d.Type == message.BlockEnd:
			r.content = append(r.content, *d.Block)
		case d.Type == message.ReplyEnd:
			r.Reply = *d.Reply
		}
	}
	return r, nil
}

func llamaProvider(t *testing.T, protocol, url string, transport http.RoundTripper) provider.Provider {
	var p interface {
		provider.Provider
		Close()
	}
	var err error
	if client := (&http.Client{Transport: transport}); protocol == "messages" {
		p, err = anthropic.New(anthropic.Config{BaseURL: url, APIKey: "none", Client: client})
	} else {
		p, err = openai.New(openai.Config{Name: "llamacpp", Protocol: openai.Protocol(protocol), Server: openai.LlamaCpp, BaseURL: url + "/v1", Client: client})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}
