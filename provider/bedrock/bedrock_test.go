package bedrock_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/model/cloud/cloudtest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/bedrock"
)

func open(t testing.TB, n cloudtest.Network, env ...string) *bedrock.Provider {
	t.Helper()
	return openService(t, bedrock.Runtime, n, env...)
}

func openService(t testing.TB, s bedrock.Service, n cloudtest.Network, env ...string) *bedrock.Provider {
	t.Helper()
	config, err := s.ConfigFromEnv(append(env, "ANTHROPIC_API_KEY=secret-anthropic"))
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

func TestConversation(t *testing.T) { cloudtest.Converse(t, "bedrock", connect) }

func TestFromEnv(t *testing.T) {
	p, err := bedrock.FromEnv(nil)
	if _, searches := p.(provider.Searcher); err != nil || searches || p.Name() != "bedrock" {
		t.Errorf("got %T, %v", p, err)
	}
	for _, bad := range []string{"AWS_REGION=example.com/", "ANTHROPIC_BEDROCK_BASE_URL=me:secret-x@host", "AWS_BEARER_TOKEN_BEDROCK=secret- x", "API_TIMEOUT_MS=soon",
		"ANTHROPIC_BEDROCK_REGION_PREFIX=mars", "ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION=example.com/"} {
		name, _, _ := strings.Cut(bad, "=")
		if p, err := bedrock.FromEnv([]string{bad}); p != nil || err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret-") {
			t.Errorf("%s: got %v, %v", bad, p, err)
		}
	}
}

func TestAHeaderThatCannotBeSentIsRefused(t *testing.T) {
	_, err := bedrock.New(bedrock.Config{Header: http.Header{"X-Team": {"secret-\n"}}})
	if err == nil || !strings.Contains(err.Error(), "X-Team") || strings.Contains(err.Error(), "secret-") {
		t.Errorf("got %v", err)
	}
}
