package vertex_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/model/cloud/cloudtest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/vertex"
)

func open(t testing.TB, n cloudtest.Network, env ...string) *vertex.Provider {
	t.Helper()
	config, err := vertex.ConfigFromEnv(append(env, "ANTHROPIC_API_KEY=secret-anthropic"))
	if err != nil {
		t.Fatal(err)
	}
	config.Client = &http.Client{Transport: n}
	p, err := vertex.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestConversation(t *testing.T) { cloudtest.Converse(t, "vertex", connect) }

func TestFromEnv(t *testing.T) {
	p, err := vertex.FromEnv(nil)
	if _, searches := p.(provider.Searcher); err != nil || searches || p.Name() != "vertex" {
		t.Errorf("got %T, %v", p, err)
	}
	for _, bad := range []string{"CLOUD_ML_REGION=example.com/", "ANTHROPIC_VERTEX_BASE_URL=me:secret-x@host", "API_TIMEOUT_MS=soon"} {
		name, _, _ := strings.Cut(bad, "=")
		if p, err := vertex.FromEnv([]string{bad}); p != nil || err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret-") {
			t.Errorf("%s: got %v, %v", bad, p, err)
		}
	}
}

func TestAHeaderThatCannotBeSentIsRefused(t *testing.T) {
	_, err := vertex.New(vertex.Config{Header: http.Header{"X-Team": {"secret-\n"}}})
	if err == nil || !strings.Contains(err.Error(), "X-Team") || strings.Contains(err.Error(), "secret-") {
		t.Errorf("got %v", err)
	}
}
