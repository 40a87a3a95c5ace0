package bedrock_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/cloud/cloudtest"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/bedrock"
)

const workspace = "ANTHROPIC_AWS_WORKSPACE_ID=wrkspc_1"

func TestConversationOverTheMessagesAPI(t *testing.T) {
	for _, service := range []bedrock.Service{bedrock.Mantle, bedrock.Platform} {
		cloudtest.Converse(t, string(service), func(t *testing.T, s *modeltest.Server) provider.Provider {
			return openService(t, service, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				signingName, _, _ := strings.Cut(r.URL.Host, ".")
				if r.Header.Get("Authorization") != signature(r, body, signingName) {
					t.Errorf("not signed for %s: %v", signingName, r.Header)
				}
				cloudtest.ServeMessages(s, w, r, body)
			}, workspace, "AWS_ACCESS_KEY_ID=NEW", "AWS_SECRET_ACCESS_KEY=secret-new")
		})
	}
}

func TestWhatEachServiceIsSent(t *testing.T) {
	for _, c := range []struct {
		service   bedrock.Service
		env, want string
	}{
		{bedrock.Mantle, bearer, "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1/messages [\"anthropic.claude-haiku-4-5\"] [Bearer secret-bearer new-beta]"},
		{bedrock.Platform, "ANTHROPIC_AWS_API_KEY=k " + bearer, "https://aws-external-anthropic.us-east-1.api.aws/v1/messages [\"claude-haiku-4-5-20251001\"] [k wrkspc_1 new-beta]"},
		{bedrock.Platform, "CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH=1 ANTHROPIC_AWS_BASE_URL=https://gateway.test/", "https://gateway.test/v1/messages [\"claude-haiku-4-5-20251001\"] [Bearer for-gateway wrkspc_1 new-beta]"},
		{bedrock.Mantle, "CLAUDE_CODE_SKIP_MANTLE_AUTH=1", "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1/messages [\"anthropic.claude-haiku-4-5\"] [new-beta]"},
		{
			bedrock.Runtime, bearer + " ANTHROPIC_BEDROCK_SERVICE_TIER=flex AWS_USE_FIPS_ENDPOINT=true AWS_REGION=us-gov-west-1 ANTHROPIC_BEDROCK_REGION_PREFIX=global",
			"https://bedrock-runtime-fips.us-gov-west-1.amazonaws.com/model/us-gov.anthropic.claude-haiku-4-5-20251001-v1:0/invoke-with-response-stream [[\"new-beta\"]] [Bearer secret-bearer flex]",
		},
	} {
		var got string
		p := openService(t, c.service, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			var values []string
			for _, name := range []string{"Authorization", "X-Api-Key", "Anthropic-Workspace-Id", "Anthropic-Beta", "X-Amzn-Bedrock-Service-Tier"} {
				values = append(values, r.Header.Values(name)...)
			}
			got = fmt.Sprint(r.URL, " ", gjson.GetBytes(body, "[model,anthropic_beta]").Raw, " ", values)
		}, append(strings.Fields(c.env), workspace, "ANTHROPIC_AUTH_TOKEN=for-gateway")...)
		req := cloudtest.Hello("claude-haiku-4-5-20251001")
		req.Model.Betas = []string{"new-beta"}
		if _, _, _ = cloudtest.Ask(p, req); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
	if _, err := bedrock.Platform.FromEnv(nil); err == nil || !strings.Contains(err.Error(), "ANTHROPIC_AWS_WORKSPACE_ID") {
		t.Errorf("without a workspace: %v", err)
	}
}
