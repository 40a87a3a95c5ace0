package openai_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/provider/openai"
)

func preset(name string) openai.Preset {
	presets := openai.Presets()
	return presets[slices.IndexFunc(presets, func(p openai.Preset) bool { return p.Name == name })]
}

func TestEachPresetTakesOnlyItsOwnKey(t *testing.T) {
	env := []string{"OPENAI_API_KEY= openai\r", "OPENROUTER_API_KEY=openrouter", "DEEPSEEK_API_KEY=deepseek", "GEMINI_API_KEY=gemini", "API_TIMEOUT_MS=5"}
	for _, p := range openai.Presets() {
		config, err := p.Config(env)
		if err != nil {
			t.Fatal(err)
		}
		want := strings.TrimSuffix(p.Name, "-chat")
		if p.Local {
			want = ""
		}
		same(t, []any{config.APIKey, config.FirstByteTimeout, open(t, config).Name()}, []any{want, 5 * time.Millisecond, p.Name})

		_, err = p.Config(nil)
		if errors.Is(err, openai.ErrNoKey) == p.Local || !p.Local && !strings.Contains(err.Error(), config.KeySource) {
			t.Errorf("%s without a key: %v", p.Name, err)
		}
	}
}

func TestVariablesMoveAServer(t *testing.T) {
	for _, c := range [][3]string{
		{"openai-chat", "http://box.test/v1 ", "http://box.test/v1"},
		{"llamacpp", "http://box.test/v1", "http://box.test/v1"},
		{"lmstudio", "http://box.test/v1", "http://box.test/v1"},
		{"ollama", "", "http://127.0.0.1:11434/v1"},
		{"ollama", "0.0.0.0", "http://127.0.0.1:11434/v1"},
		{"ollama", ":99", "http://127.0.0.1:99/v1"},
		{"ollama", ` "box.test" `, "http://box.test:11434/v1"},
		{"ollama", "::1", "http://[::1]:11434/v1"},
		{"ollama", "[::1]:99/", "http://[::1]:99/v1"},
		{"ollama", "box.test:99999", "http://box.test:11434/v1"},
		{"ollama", "http://box.test/v1/", "http://box.test:80/v1"},
		{"ollama", "https://box.test/ollama", "https://box.test:443/ollama/v1"},
	} {
		config, err := preset(c[0]).Config([]string{preset(c[0]).URLVariable + "=" + c[1]})
		if err != nil || config.BaseURL != c[2] {
			t.Errorf("%s at %q: got %q, %v; want %q", c[0], c[1], config.BaseURL, err, c[2])
		}
	}
}

func TestBadConfigs(t *testing.T) {
	check := func(err error, mention string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, mention)
		}
	}
	_, err := preset("llamacpp").Config([]string{"LLAMACPP_BASE_URL=me:" + secret + "@box.test"})
	check(err, "LLAMACPP_BASE_URL is not a web address")
	for mention, config := range map[string]openai.Config{
		`protocol "soap"`: {Protocol: "soap"},
		`server "vlm"`:    {Server: "vlm"},
		"KEY holds":       {APIKey: secret + "\nx", KeySource: "KEY"},
		`header "X"`:      {Header: http.Header{"X": {secret + "\n"}}},
	} {
		_, err := openai.New(config)
		check(err, mention)
	}
}

func TestAddressAndHeaders(t *testing.T) {
	config := responses("")
	config.BaseURL, config.UserAgent, config.Header = "/openai/v1/?api-version=1", "skiff/1", http.Header{"x-team": {"a"}}
	p := serving(t, config, func(w http.ResponseWriter, r *http.Request) {
		same(t, []string{r.RequestURI, r.Header.Get("Authorization"), r.UserAgent(), r.Header.Get("X-Team"), r.Header.Get("Content-Type")},
			[]string{"/openai/v1/responses?api-version=1", "Bearer " + secret, "skiff/1", "a", "application/json"})
		w.Header().Set("X-Request-Id", "req")
		answer(200, "text/plain", fullReply())(w, r)
	})
	same(t, ask(t.Context(), t, p, hello()).ok(t).reply.RequestID, "req")
}
