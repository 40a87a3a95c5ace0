package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

func TestOnlyATrustedProjectSuppliesACredentialCommand(t *testing.T) {
	for _, trusted := range []bool{false, true} {
		p := newProject(t)
		p.Model = "bedrock/sonnet"
		p.Trust = trusted
		p.write(".claude/settings.json", `{"awsAuthRefresh": "ours", "awsCredentialExport": "ours", "gcpAuthRefresh": "ours"}`)
		var commands []string
		p.Providers = map[string]func([]string) (provider.Provider, error){"bedrock": func(env []string) (provider.Provider, error) {
			commands = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !strings.HasSuffix(entry, "=ours") })
			return unused{}, nil
		}}
		must(p.openOn(&network{}))
		if want := map[bool]int{true: 3}[trusted]; len(commands) != want {
			t.Errorf("trusted %t: the provider got %q", trusted, commands)
		}
	}
}

func TestOpusPlansAndSonnetWorks(t *testing.T) {
	p := newGuardedProject(t)
	p.setenv("ANTHROPIC_API_KEY=a")
	p.Model = "opusplan"
	p.Mode = message.ModePlan
	c := must(p.openOn(&network{up: []string{anthropicHost}}, say("ok"), say("ok")))
	wantText(t, c.ask("go").completed().last().Model, "opus")
	if err := c.SetMode(message.ModeDefault); err != nil {
		t.Fatal(err)
	}
	wantText(t, c.ask("go").completed().last().Model, "sonnet")
}
