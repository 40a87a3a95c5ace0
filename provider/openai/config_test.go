package openai_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skiff/skiff/provider/openai"
)

func TestBadConfigs(t *testing.T) {
	check := func(err error, mention string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q", err, mention)
		}
	}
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
