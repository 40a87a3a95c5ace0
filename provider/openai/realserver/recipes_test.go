package realserver_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
	"github.com/skiff/skiff/tool"
)

// TestLlamaRecipe starts llama.cpp with the window that the manual gives. It takes the
// variables of [TestRealServer].
func TestLlamaRecipe(t *testing.T) {
	program, model := os.Getenv("SKIFF_TEST_LLAMA_SERVER"), os.Getenv("SKIFF_TEST_LLAMA_MODEL")
	if program == "" || model == "" {
		t.Skip("set SKIFF_TEST_LLAMA_SERVER and SKIFF_TEST_LLAMA_MODEL")
	}
	url := startLlama(t, program, model, 64_000) + "/v1"
	checkRecipe(t, onlyLlama(url), openai.Config{Server: openai.LlamaCpp, BaseURL: url})
}

// TestOllama runs against Ollama. SKIFF_TEST_OLLAMA names the program, and
// SKIFF_TEST_LLAMA_MODEL the absolute path of a GGUF file.
func TestOllama(t *testing.T) {
	program, model := os.Getenv("SKIFF_TEST_OLLAMA"), os.Getenv("SKIFF_TEST_LLAMA_MODEL")
	if program == "" || model == "" {
		t.Skip("set SKIFF_TEST_OLLAMA and SKIFF_TEST_LLAMA_MODEL")
	}
	const window = 2048
	url := startOllama(t, program, model, window)
	env := []string{"OLLAMA_HOST=" + url, "LLAMACPP_BASE_URL=" + url + "/none/v1", "LMSTUDIO_BASE_URL=" + url + "/none/v1"}

	t.Run("a first prompt that is too long", func(t *testing.T) {
		session := llamaSession(t, skiff.Options{Env: env})
		for event := range session.Run(t.Context(), strings.Repeat("The boat left at dawn. ", window)) {
			if event.Message != nil && event.Message.Reply != nil && event.Message.Reply.Usage.Prompt() >= window {
				t.Errorf("Ollama cut the prompt of %+v", event.Message)
			}
		}
		if m := session.Status().Model; m.Window != window || m.Parameters == 0 || !m.Local {
			t.Errorf("the session uses %+v", m)
		}
	})
	checkRecipe(t, env, openai.Config{Server: openai.Ollama, BaseURL: url + "/v1"})
}

// awkwardSchema has what each of the servers refuses as it stands.
const awkwardSchema = `{"type":"object","required":["city"],"properties":{"city":{"type":"string","pattern":"\\S"},"other":true}}`

// checkRecipe lets skiff find the server by itself.
func checkRecipe(t *testing.T, env []string, config openai.Config) {
	t.Run("tool round", func(t *testing.T) {
		var cities []string
		type query struct {
			City string `json:"city"`
		}
		weather := tool.Func[query]{
			Spec:   tool.Spec{Name: "get_weather", Description: weatherPurpose, Schema: json.RawMessage(awkwardSchema)},
			Access: func(*tool.Call, query) tool.Access { return tool.Access{ConversationOnly: true} },
			Run: func(_ context.Context, _ *tool.Call, q query) (tool.Result, error) {
				cities = append(cities, q.City)
				return tool.Text("It is snowing in Paris."), nil
			},
		}.Tool()
		result, _ := llamaTurn(t, llamaSession(t, skiff.Options{Env: env, Tools: []tool.Tool{weather}}), weatherPrompt)
		if !slices.Contains(cities, "Paris") || !strings.Contains(result.Text, "snow") {
			t.Errorf("the tool was asked about %q, and the answer is %q", cities, result.Text)
		}
	})

	config.Protocol = openai.Chat
	p, err := openai.New(config)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	request := func() *provider.Request {
		return &provider.Request{
			Model: provider.Model{ID: llamaModel}, MaxTokens: 64,
			Messages: []*provider.Message{{Role: message.User, Content: message.Content{message.Text("Say hello.")}}},
		}
	}
	t.Run("a call on demand", func(t *testing.T) {
		req := request()
		req.Tools = []provider.Tool{{Name: "wave", Description: "Wave.", Schema: json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`)}}
		req.MustCall = req.Tools
		if r, err := askLlama(t, p, req); err != nil || len(r.content.Calls()) != 1 || r.content.Calls()[0].Name != "wave" {
			t.Errorf("got %+v, %v", r, err)
		}
	})
	t.Run("every built-in tool", func(t *testing.T) {
		req := request()
		req.Tools = builtInTools(t)
		req.MaxTokens = 1
		if r, err := askLlama(t, p, req); err != nil || r.Usage.Prompt() == 0 {
			t.Errorf("got %+v, %v", r, err)
		}
	})
}

// builtInTools returns the tools that a large model is offered at the terminal.
func builtInTools(t *testing.T) []provider.Tool {
	server := modeltest.InMemory(modeltest.Config{Script: []modeltest.Step{modeltest.Say("Hello.")}})
	defer server.Close()
	session, err := skiff.New(skiff.Options{Dir: t.TempDir(), Env: append(cleanEnv(t), server.Env()...), Client: server.Client(), Attended: true})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	llamaTurn(t, session, "Hello.")
	return server.Requests()[0].Tools
}
