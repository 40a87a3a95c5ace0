package route_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/model/route"
	"github.com/skiff/skiff/provider"
)

const (
	gateway   = "ANTHROPIC_BASE_URL=https://gateway.test "
	onBedrock = "CLAUDE_CODE_USE_BEDROCK=1 "
	profile   = "arn:aws:bedrock:us-east-1:1:application-inference-profile/team"
)

// A setup is a user's variables, and the text of their settings files.
type setup struct{ env, claude, skiff, managed, project, profile string }

type idleCloud struct{ provider.Provider }

func (s setup) router(t *testing.T) *route.Router {
	t.Helper()
	home := t.TempDir()
	for name, text := range map[string]string{
		".claude/settings.json":               s.claude,
		".skiff/settings.json":                s.skiff,
		"etc/managed-settings.json":           s.managed,
		"project/.claude/settings.json":       s.project,
		".config/anthropic/configs/work.json": s.profile,
	} {
		path := filepath.Join(home, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(cmp.Or(text, "{}")), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	env := append([]string{"HOME=" + home, "ANTHROPIC_API_KEY=a", "SKIFF_DISABLE_LOCAL_DISCOVERY=1"}, strings.Fields(s.env)...)
	flags := map[string]string{"Model": "--model", "Trust": "--trust"}
	cfg, err := config.Load(config.Options{Dir: filepath.Join(home, "project"), Env: env, Names: flags, ManagedDir: filepath.Join(home, "etc")})
	if err != nil {
		t.Fatal(err)
	}
	extra := map[string]func([]string) (provider.Provider, error){}
	for _, name := range []string{route.Bedrock, route.Mantle, route.AnthropicAWS, route.Vertex, route.Foundry, route.Azure} {
		extra[name] = func([]string) (provider.Provider, error) { return idleCloud{}, nil }
	}
	r := route.New(route.Options{Config: cfg, Extra: extra})
	t.Cleanup(r.Close)
	return r
}

// outcome says where a model's requests would go, or why they could not.
func outcome(r *route.Router, model provider.Model, err error) string {
	if err == nil {
		_, err = r.Provider(model)
	}
	if err = cmp.Or(err, r.Permits(model)); err != nil {
		return "error: " + err.Error()
	}
	return model.Provider + " " + model.ID
}

func wantOutcome(t *testing.T, about any, got, want string) {
	t.Helper()
	words, isError := strings.CutPrefix(want, "error: ")
	isThatError := isError && strings.HasPrefix(got, "error: ") && strings.Contains(got, words)
	if got != want && !isThatError {
		t.Errorf("%+v: got %q, want %q", about, got, want)
	}
}

func newest(tier string) string { return provider.Lookup(tier).ID }

func TestWhereANameGoes(t *testing.T) {
	const wantsBedrock = `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}`
	const elsewhere = `{"base_url": "https://other.test", "authentication": {"type": "user_oauth"}}`
	overrides := `{"modelOverrides": {"claude-opus-4-8": "` + profile + `", "claude-haiku-4-5-20251001": "quick"}}`
	for _, c := range []struct {
		setup
		name, want string
	}{
		{setup{env: "CLAUDE_CODE_USE_FOUNDRY=1 CLAUDE_CODE_USE_VERTEX=1"}, "opus", "foundry " + newest("opus")},
		{setup{env: "SKIFF_USE_ANTHROPIC_AWS=true CLAUDE_CODE_USE_MANTLE=1"}, "", "anthropic-aws " + newest("sonnet")},
		{setup{env: onBedrock + "CLAUDE_CODE_USE_MANTLE=1"}, "anthropic.claude-opus-4-8", "mantle anthropic.claude-opus-4-8"},
		{setup{env: onBedrock + "CLAUDE_CODE_USE_MANTLE=1"}, "anthropic.claude-opus-4-6-v1", "bedrock anthropic.claude-opus-4-6-v1"},
		{setup{env: onBedrock + "OPENAI_API_KEY=o"}, "gpt-6-luna", "bedrock gpt-6-luna"},
		{setup{env: onBedrock + "ANTHROPIC_MODEL=bedrock/x"}, "bedrock/x", "bedrock x"},
		{setup{env: onBedrock + "ANTHROPIC_MODEL=anthropic/x"}, "anthropic/x", "bedrock anthropic/x"},
		{setup{env: onBedrock + "ANTHROPIC_DEFAULT_OPUS_MODEL=ours"}, "", "bedrock ours"},

		{setup{env: "CLAUDE_CODE_USE_NEW_CLOUD=1"}, "sonnet", "error: CLAUDE_CODE_USE_NEW_CLOUD"},
		{setup{env: "SKIFF_USE_NEW_CLOUD=yes"}, "ollama/x", "error: SKIFF_USE_NEW_CLOUD"},
		{setup{env: "CLAUDE_CODE_USE_FOUNDRY=enabled"}, "sonnet", "error: set it to 1 or 0"},
		{setup{env: "CLAUDE_CODE_USE_NEW_CLOUD=1 SKIFF_USE_NEW_CLOUD=0"}, "x", "anthropic x"},
		{setup{env: "CLAUDE_CODE_USE_POWERSHELL_TOOL=1 CLAUDE_CODE_USE_NATIVE_FILE_SEARCH=1"}, "x", "anthropic x"},
		{setup{env: "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST=1", claude: `{"env": {"CLAUDE_CODE_USE_VERTEX": 1}}`}, "x", "anthropic x"},

		{setup{env: "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST=1", project: wantsBedrock}, "x", "anthropic x"},
		{setup{env: "SKIFF_USE_BEDROCK=0", managed: wantsBedrock}, "x", "bedrock x"},
		{setup{env: "SKIFF_EXTRA_BODY=unread", managed: `{"env": {"CLAUDE_CODE_EXTRA_BODY": "{}"}}`}, "x", "anthropic x"},
		{setup{env: "SKIFF_USE_BEDROCK=0", claude: wantsBedrock}, "x", "anthropic x"},

		{setup{project: wantsBedrock}, "x", "error: --trust"},
		{setup{project: "\ufeff{\r\n\"Env\": {\"SKIFF_USE_NEW_CLOUD\": true,}}"}, "x", "error: --trust"},
		{setup{env: "CLAUDE_CODE_USE_VERTEX=1", project: wantsBedrock}, "x", "error: --trust"},
		{setup{env: onBedrock, project: wantsBedrock}, "x", "bedrock x"},
		{setup{env: "SKIFF_USE_BEDROCK=0", project: wantsBedrock}, "x", "anthropic x"},
		{setup{project: wantsBedrock, managed: `{"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}`}, "x", "anthropic x"},
		{setup{project: wantsBedrock}, "ollama/x", "ollama x"},
		{setup{project: `{"env": {"CLAUDE_CODE_USE_VERTEX": 0, "CLAUDE_CODE_USE_POWERSHELL_TOOL": 1}}`}, "x", "anthropic x"},

		{setup{env: gateway + "ANTHROPIC_MODEL=anthropic/claude-opus-4-8"}, "anthropic/claude-opus-4-8", "anthropic anthropic/claude-opus-4-8"},
		{setup{env: gateway + "ANTHROPIC_MODEL=openai/x[1m] OPENAI_API_KEY=o"}, "openai/x[1m]", "anthropic openai/x"},
		{setup{env: gateway + "ANTHROPIC_DEFAULT_OPUS_MODEL=openai/x OPENAI_API_KEY=o"}, "opus", "anthropic openai/x"},
		{setup{env: gateway + "OPENAI_API_KEY=o", claude: `{"model": "openai/x"}`}, "openai/x", "anthropic openai/x"},
		{setup{env: gateway + "OPENAI_API_KEY=o", skiff: `{"model": "openai/x"}`}, "openai/x", "openai x"},
		{setup{env: gateway, claude: `{"model": "ollama/x"}`}, "ollama/x", "ollama x"},
		{setup{env: "ANTHROPIC_MODEL=openai/x OPENAI_API_KEY=o"}, "openai/x", "openai x"},
		{setup{env: gateway}, "deepseek/x", "anthropic deepseek/x"},
		{setup{env: gateway}, "azure/x", "anthropic azure/x"},
		{setup{env: gateway}, "anthropic/claude-opus-4.8", "anthropic anthropic/claude-opus-4.8"},
		{setup{env: gateway}, "anthropic/claude-opus-4-8", "anthropic claude-opus-4-8"},
		{setup{skiff: `{"providers": {"foundry": {"url": "https://own.test", "protocol": "anthropic"}}}`}, "foundry/x", "foundry x"},

		{setup{}, "Opus[1M]", "anthropic " + newest("opus")},
		{setup{env: "ANTHROPIC_DEFAULT_OPUS_MODEL=ours[1M]"}, "opus[1m]", "anthropic ours"},
		{setup{}, "BEST", "anthropic " + newest("fable")},
		{setup{env: onBedrock}, "best", "bedrock " + newest("opus")},
		{setup{env: "ANTHROPIC_DEFAULT_MODEL=opus"}, "default", "anthropic " + newest("opus")},
		{setup{env: onBedrock, claude: overrides}, "claude-opus-4-8[1m]", "bedrock " + profile},
		{setup{env: onBedrock + "ANTHROPIC_DEFAULT_HAIKU_MODEL=claude-haiku-4-5", claude: overrides}, "haiku", "bedrock quick"},
		{setup{claude: overrides}, "ollama/claude-opus-4-8", "ollama claude-opus-4-8"},

		{setup{managed: `{"allowedProviders": ["bedrock"]}`}, "x", "error: allowedProviders"},
		{setup{env: "ANTHROPIC_API_KEY= ANTHROPIC_PROFILE=work", profile: elsewhere}, "x", "anthropic x"},
		{setup{env: "ANTHROPIC_API_KEY= ANTHROPIC_PROFILE=work", profile: elsewhere, managed: `{"allowedProviders": ["anthropic"]}`}, "x", "error: base_url"},
		{setup{managed: `{"allowedProviders": []}`}, "ollama/x", "error: allowedProviders"},
		{setup{managed: `{"allowedProviders": ["anthropicAws"]}`}, "anthropic-aws/x", "anthropic-aws x"},
		{setup{env: gateway, managed: `{"allowedProviders": ["anthropic", "customEndpoint"]}`}, "x", "error: ANTHROPIC_BASE_URL"},
		{setup{managed: `{"allowedProviders": ["customEndpoint"], "env": {"ANTHROPIC_BASE_URL": "https://ours.test"}}`}, "x", "anthropic x"},
		{setup{managed: `{"availableModels": ["sonnet"]}`, claude: `{"availableModels": ["opus"]}`}, "opus", "error: availableModels"},
		{setup{managed: `{"availableModels": ["opus-4-8"]}`}, "opus", "anthropic claude-opus-4-8"},
		{setup{managed: `{"availableModels": []}`}, "", "anthropic " + newest("sonnet")},
		{setup{managed: `{"availableModels": ["claude-opus-5"], "availableModelsMatch": "exact"}`}, "claude-opus-5-5", "error: availableModels"},
		{setup{env: onBedrock, managed: `{"deniedModels": ["opus"]}`, claude: overrides}, profile, "error: deniedModels"},
	} {
		r := c.router(t)
		model, err := r.Resolve(c.name)
		wantOutcome(t, c, outcome(r, model, err), c.want)
		if again, _ := r.Restore(route.FullName(model)); err == nil && (again.Name() != model.Name() || again.Window != model.Window) {
			t.Errorf("%+v: a sub-agent would get %+v", c, again)
		}
	}
}

func TestWhatWorksBesideAModel(t *testing.T) {
	const pinned = "us.anthropic.claude-sonnet-4-6"
	for _, c := range []struct{ env, main, name, want string }{
		{"", "opus", "", "anthropic " + newest("haiku")},
		{gateway, "opus", "", "anthropic " + newest("haiku")},
		{gateway, "vendor/x", "", "anthropic vendor/x"},
		{gateway + "ANTHROPIC_SMALL_FAST_MODEL=openai/y OPENAI_API_KEY=o", "vendor/x", "", "anthropic openai/y"},
		{onBedrock, pinned, "", "bedrock " + pinned},
		{onBedrock, pinned, "opus", "bedrock " + pinned},
		{onBedrock + "ANTHROPIC_DEFAULT_HAIKU_MODEL=quick", pinned, "", "bedrock quick"},
		{onBedrock + "ANTHROPIC_SMALL_FAST_MODEL=haiku", pinned, "", "bedrock " + newest("haiku")},
		{"", "azure/prod", "", "azure prod"},
		{"OPENAI_API_KEY=o", "azure/prod", "gpt-6-luna", "azure gpt-6-luna"},
		{"OPENAI_API_KEY=o", "ollama/x", "gpt-6-luna", "ollama gpt-6-luna"},
	} {
		r := setup{env: c.env}.router(t)
		main, _ := r.Resolve(c.main)
		small, err := r.Small(main, c.name)
		wantOutcome(t, c, outcome(r, small, err), c.want)
	}
}

func TestWhereTheModelOfAnAgentsFileGoes(t *testing.T) {
	for _, c := range []struct{ env, file, name, want string }{
		{gateway, ".claude/agents/a.md", "openai/x", "anthropic openai/x"},
		{gateway, ".skiff/worktrees/w/.claude/agents/a.md", "anthropic/x", "anthropic anthropic/x"},
		{gateway, ".claude/agents/a.md", "ollama/x", "ollama x"},
		{gateway, ".skiff/agents/a.md", "openai/x", "openai x"},
		{"", ".claude/agents/a.md", "openai/x", "openai x"},
		{onBedrock, ".claude/agents/a.md", "anthropic/x", "bedrock anthropic/x"},
		{onBedrock, ".claude/agents/a.md", "bedrock/x", "bedrock x"},
		{onBedrock, ".claude/agents/a.md", profile, "bedrock " + profile},
	} {
		r := setup{env: c.env + "OPENAI_API_KEY=o"}.router(t)
		main, _ := r.Resolve("")
		model, err := r.Delegate(r.Qualify(c.name, filepath.Join(r.Config.Root, c.file)), main)
		wantOutcome(t, c, outcome(r, model, err), c.want)
	}
}

func TestAnOpaqueIDIsDescribed(t *testing.T) {
	facts := func(m provider.Model) string {
		return fmt.Sprint(m.Family, m.Window, m.MaxOutput, m.Price, m.Thinking, m.Efforts)
	}
	for like, s := range map[string]setup{
		"claude-haiku-4-5": {env: onBedrock, claude: `{"modelOverrides": {"claude-haiku-4-5": "ours"}}`},
		"opus":             {env: "CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_DEFAULT_OPUS_MODEL=ours"},
	} {
		if got, _ := s.router(t).Resolve("ours"); got.ID != "ours" || facts(got) != facts(provider.Lookup(like)) {
			t.Errorf("%+v gave %+v, unlike %s", s, got, like)
		}
	}
	if got, _ := (setup{env: gateway + "ANTHROPIC_DEFAULT_OPUS_MODEL=ours"}).router(t).Resolve("opus"); got.Price != nil {
		t.Errorf("a gateway's model was taken for Claude: %+v", got)
	}
	for declared, want := range map[string]string{
		"Effort,max_effort,thinking": "[enabled disabled] [low medium high max]",
		"interleaved_thinking":       "[] []",
	} {
		env := onBedrock + "ANTHROPIC_CUSTOM_MODEL_OPTION=ours ANTHROPIC_CUSTOM_MODEL_OPTION_SUPPORTED_CAPABILITIES=" + declared
		models, _ := setup{env: env}.router(t).List(t.Context())
		i := slices.IndexFunc(models, func(m provider.Model) bool { return m.Name() == "bedrock/ours" })
		if i < 0 || fmt.Sprint(models[i].Thinking, models[i].Efforts) != want {
			t.Errorf("%s: it is at %d of %+v", declared, i, models)
		}
	}
}

func TestCommandsGetNoCloudKey(t *testing.T) {
	env := strings.Fields("ANTHROPIC_FOUNDRY_API_KEY=k ANTHROPIC_FOUNDRY_AUTH_TOKEN=k ANTHROPIC_AWS_API_KEY=k AZURE_OPENAI_API_KEY=k AZURE_OPENAI_AD_TOKEN=k AWS_PROFILE=p")
	if got := (setup{}).router(t).WithoutKeys(env); !slices.Equal(got, []string{"AWS_PROFILE=p"}) {
		t.Errorf("got %q", got)
	}
}

func TestASavedKeyOfBedrockIsBoundToItsEndpoint(t *testing.T) {
	const moved = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME=https://other.test"
	if got := (setup{env: moved}).router(t).Address(route.Bedrock); got != "https://other.test" {
		t.Errorf("got %q", got)
	}
}

func TestTheUsersPriceOfCacheWritesIsForFiveMinutes(t *testing.T) {
	settings := `{"providers": {"anthropic": {"models": {"team": {"price": {"input": 4, "cacheWrite": 5}}}}}}`
	model, err := setup{skiff: settings}.router(t).Resolve("team")
	if err != nil || model.Price.CacheWrite != 5 || model.Price.CacheWriteHour != 8 {
		t.Errorf("got %+v, %v", model.Price, err)
	}
}

func TestOllamasCloudModelsAreNoDefault(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": [{"id": "big:cloud"}], "models": [{"name": "big:cloud", "remote_host": "https://ollama.com"}]}`)
	}))
	defer server.Close()
	r := setup{env: "ANTHROPIC_API_KEY= OLLAMA_HOST=" + server.URL, skiff: `{"providers": {"ollama": {}}}`}.router(t)
	model, err := r.Default(t.Context())
	if !errors.Is(err, route.ErrNoModel) || !strings.Contains(err.Error(), "--model ollama/big:cloud") {
		t.Errorf("got %s, %v", model.Name(), err)
	}
}
