package openai_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

// site answers by address, and by the model that a body names. All else is a web page.
func site(pages map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if page, ok := pages[strings.TrimSpace(r.RequestURI+" "+gjson.GetBytes(body, "model").Str)]; ok {
			answer(200, "application/json", page)(w, r)
		} else {
			answer(200, "text/html", "<title>Home</title>")(w, r)
		}
	}
}

func list(owner string, ids ...string) string {
	var entries []string
	for _, id := range ids {
		entries = append(entries, fmt.Sprintf(`{"id":%q,"owned_by":%q}`, id, owner))
	}
	return `{"data":[` + strings.Join(entries, ",") + `]}`
}

func TestModelsAndWindows(t *testing.T) {
	ollama := map[string]string{
		"/v1/models":            list("library", "plain", "minilm", "nomic-embed-text", "cold", "warm:latest"),
		"/api/ps":               `{"models":[{"name":"plain","context_length":2048},{"name":"warm:latest","context_length":4096}]}`,
		"/api/show plain":       `{"capabilities":["completion"]}`,
		"/api/show minilm":      `{"capabilities":["embedding"]}`,
		"/api/show cold":        `{"capabilities":["completion","tools"],"model_info":{"llama.context_length":131072}}`,
		"/api/show warm:latest": `{"capabilities":["completion","tools"]}`,
	}
	for name, c := range map[string]struct {
		server  openai.Server
		pages   map[string]string
		models  string
		windows map[string]int
	}{
		"Ollama":         {openai.Ollama, ollama, "warm:latest 4096, cold 0, plain 2048", map[string]int{"warm": 4096, "cold": 0}},
		"Ollama unnamed": {openai.Generic, ollama, "warm:latest 4096, cold 0, plain 2048", map[string]int{"warm": 4096}},
		"Ollama empty":   {openai.Ollama, map[string]string{"/v1/models": `{"data":null}`}, "", map[string]int{"m": 0}},
		"llama.cpp": {
			openai.LlamaCpp, map[string]string{"/v1/models": `{"data":[{"id":"m","meta":{"n_ctx":4096,"n_ctx_train":32768}}]}`},
			"m 4096", map[string]int{"m": 4096},
		},
		"older llama.cpp": {openai.LlamaCpp, map[string]string{
			"/v1/models":         `{"data":[{"id":"a/m","meta":{"n_ctx_train":32768}}]}`,
			"/props?model=a%2Fm": `{"default_generation_settings":{"n_ctx":2048}}`,
		}, "a/m 2048", map[string]int{"a/m": 2048, "other": 0}},
		"LM Studio": {openai.LMStudio, map[string]string{
			"/v1/models": list("", "cold", "bge", "warm"),
			"/api/v1/models": `{"models":[{"key":"cold","max_context_length":131072},{"key":"bge","type":"embedding"},
				{"key":"warm","loaded_instances":[{"id":"warm:2","config":{"context_length":8192}}]}]}`,
		}, "warm 8192, cold 0", map[string]int{"warm": 8192, "warm:2": 8192, "cold": 0}},
		"vLLM": {
			openai.Generic, map[string]string{"/v1/models": `{"data":[{"id":"m","max_model_len":8192},{"id":"n","meta":"odd"}]}`},
			"m 8192, n 0", map[string]int{"m": 8192, "n": 0},
		},
		"Gemini": {openai.Gemini, map[string]string{"/v1/models": list("", "models/pro", "models/embedding-1")}, "pro 1048576", map[string]int{"pro": 1_048_576}},
		"OpenAI": {openai.OpenAI, map[string]string{"/v1/models": list("", "tts-1", "gpt-x")}, "gpt-x 0", map[string]int{"gpt-6.2-sol": 922_000, "gpt-x": 0}},
	} {
		t.Run(name, func(t *testing.T) {
			p := serving(t, chat(c.server), site(c.pages))
			models, err := p.Models(t.Context())
			same(t, err, nil)
			var got []string
			for _, m := range models {
				got = append(got, fmt.Sprint(m.ID, " ", m.Window))
			}
			same(t, strings.Join(got, ", "), c.models)
			for id, want := range c.windows {
				if window, err := p.Window(t.Context(), id); window != want || err != nil {
					t.Errorf("the window of %s is %d, %v; want %d", id, window, err, want)
				}
			}
		})
	}
}

func TestDescribe(t *testing.T) {
	entry := func(fields string) map[string]string {
		return map[string]string{"/v1/models": `{"data":[{"id":"m",` + fields + `}]}`}
	}
	for name, c := range map[string]struct {
		server openai.Server
		pages  map[string]string
		want   provider.Model
	}{
		"LiteLLM": {openai.Generic, entry(`"max_input_tokens":9000,"max_output_tokens":800`), provider.Model{Window: 9000, MaxOutput: 800}},
		"Groq":    {openai.Generic, entry(`"context_window":9000,"max_completion_tokens":800`), provider.Model{Window: 9000, MaxOutput: 800}},
		"Mistral": {openai.Generic, entry(`"max_context_length":9000`), provider.Model{Window: 9000}},
		"llama.cpp, which answers to any name": {openai.Generic, map[string]string{"/v1/models": `{"data":[{"id":"q4.gguf","owned_by":"llamacpp",
			"architecture":{"input_modalities":["text"]},"meta":{"n_ctx":16128,"n_params":3075098624}}]}`},
			provider.Model{Window: 16128, Parameters: 3075098624, Local: true, NoImages: true}},
		"LM Studio": {openai.LMStudio, map[string]string{"/api/v1/models": `{"models":[{"key":"m","params_string":"7.5B"}]}`},
			provider.Model{Parameters: 7_500_000_000, Local: true}},
		"Ollama": {openai.Ollama, map[string]string{
			"/api/show m": `{"capabilities":["completion","thinking"],"model_info":{"general.architecture":"x","general.parameter_count":8000000000,"x.context_length":131072}}`,
			"/api/ps":     `{"models":[{"name":"m:latest","context_length":4096}]}`,
		}, provider.Model{Window: 4096, Parameters: 8e9, Local: true, NoImages: true, Efforts: []provider.Effort{"low", "medium", "high"}}},
		"a copy of one of Ollama's cloud models": {openai.Ollama, map[string]string{
			"/api/show m": `{"capabilities":["completion","vision"],"remote_host":"https://ollama.com","model_info":{"x.context_length":131072}}`,
		}, provider.Model{Window: 131072}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := serving(t, chat(c.server), site(c.pages)).Describe(t.Context(), "m")
			same(t, err, nil)
			c.want.Provider = "test"
			c.want.ID = "m"
			same(t, got, c.want)
		})
	}
}

func TestOllamasCloudModelsAreNotLocal(t *testing.T) {
	p := serving(t, chat(openai.Ollama), site(map[string]string{
		"/v1/models": list("library", "a:cloud", "b:120b-cloud", "copy:latest", "cloud:8b", "word-cloud"),
		"/api/tags":  `{"models":[{"name":"copy:latest","remote_host":"https://ollama.com"}]}`,
	}))
	models, err := p.Models(t.Context())
	same(t, err, nil)
	local := map[string]bool{}
	for _, m := range models {
		local[m.ID] = m.Local
	}
	same(t, local, map[string]bool{"a:cloud": false, "b:120b-cloud": false, "copy:latest": false, "cloud:8b": true, "word-cloud": true})
}

func TestOpenRouterTellsPrices(t *testing.T) {
	p := serving(t, chat(openai.OpenRouter), site(map[string]string{"/v1/models": `{"data":[
		{"id":"auto","pricing":{"prompt":"-1","completion":"-1"},"supported_parameters":[]},
		{"id":"a/b","context_length":200000,"top_provider":{"max_completion_tokens":8000},
		 "pricing":{"prompt":"0.000003","completion":"0.000015","input_cache_read":"0.0000003"}}]}`}))
	models, err := p.Models(t.Context())
	same(t, err, nil)
	same(t, models, []provider.Model{
		{Provider: "test", ID: "a/b", Window: 200_000, MaxOutput: 8000, Price: &provider.Price{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3, CacheWriteHour: 3}},
		{Provider: "test", ID: "auto"},
	})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestProbesOfSomethingElse(t *testing.T) {
	for mention, body := range map[string]func() io.Reader{
		"web page titled Home":     func() io.Reader { return strings.NewReader("<html><title>Home</title></html>") },
		`not a list of models: {}`: func() io.Reader { return strings.NewReader("{}") },
		"not a list of models: x":  func() io.Reader { return endless{} },
	} {
		synctest.Test(t, func(t *testing.T) { // or a busy machine would use up a probe's time
			config := chat(openai.LlamaCpp)
			config.Client = &http.Client{Transport: roundTrip(func(*http.Request) (*http.Response, error) {
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body())}, nil
			})}
			p := open(t, config)
			_, err := p.Models(t.Context())
			failure(t, err, provider.InvalidRequest, false, mention)
			if window, err := p.Window(t.Context(), "m"); window != 0 || err != nil {
				t.Errorf("window %d, %v", window, err)
			}
		})
	}
}

func TestProbesGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := open(t, openai.Config{Client: &http.Client{Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})}})
		_, err := p.Models(t.Context())
		failure(t, err, provider.Timeout, true, "no answer in 5s; check that the server is well")
	})
}
