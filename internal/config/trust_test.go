//go:build unix

package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/config"
)

func TestUntrustedProjectOnlyTightens(t *testing.T) {
	_, opts := setUp(t, map[string]string{
		projectFile: `{
			"$schema": "x", "language": "Norsk", "model": "opus", "apiKeyHelper": "./key.sh", "passKeysToCommands": true,
			"ENV": {"ANTHROPIC_BASE_URL": "secret"}, "claudeMdExcludes": ["**"], "fallbackModel": [], "novelty": "secret",
			"statusLine": {"type": "command", "command": "./status"},
			"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make\n\u001b[2J"}, {"type": "http", "url": "https://h.test/?secret"}]}]},
			"permiſſions": {"allow": ["Bash"], "ask": ["a"], "deny": ["d"], "defaultMode": "bypassPermissions",
				"additionalDirectories": ["/"], "disableBypassPermissionsMode": "disable"},
			"sandbox": {"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": true,
				"filesystem": {"allowWrite": ["/"], "denyRead": ["r"]}, "network": {"allowedDomains": ["a.test"], "deniedDomains": ["b.test"]}}}`,
		localFile:        `{"permissions": {"allow": ["Edit", "Bash"]}, "sandbox": {"enabled": false, "failIfUnavailable": false}}`,
		"repo/.mcp.json": `{"mcpServers": {"db": {"command": "npx", "args": ["db"], "env": {"KEY": "secret"}}}}`,
	})
	cfg := load(t, opts)
	want := config.Settings{Language: "Norsk", Permissions: config.Permissions{Ask: []string{"a"}, Deny: []string{"d"}, DisableBypassPermissionsMode: "disable"}}
	want.Sandbox = config.Sandbox{FailIfUnavailable: true, AllowUnsandboxedCommands: new(false)}
	want.Sandbox.Filesystem.DenyRead, want.Sandbox.Network.DeniedDomains = []string{"r"}, []string{"b.test"}
	same(t, cfg.Settings, want)
	same(t, []config.Settings{cfg.Layers[0].Settings, cfg.Layers[1].Settings}, []config.Settings{want, {}})
	same(t, cfg.IsTrusted(), false)
	same(t, cfg.Withheld, []string{
		"model: opus", "apiKeyHelper: ./key.sh", "passKeysToCommands", "env: ANTHROPIC_BASE_URL", "claudeMdExcludes", "novelty",
		"statusLine: ./status", "Stop hook: make \uFFFD[2J", "Stop hook: https://h.test/",
		"allow rule: Bash", "permiſſions.defaultMode: bypassPermissions", "permiſſions.additionalDirectories: /",
		"sandbox.enabled: true", "sandbox.autoAllowBashIfSandboxed", "sandbox.filesystem.allowWrite: /", "sandbox.network.allowedDomains: a.test",
		"allow rule: Edit", "sandbox.enabled: false", "sandbox.failIfUnavailable", "MCP server db: npx db",
	})
	if len(cfg.Warnings) != 1 || !strings.Contains(cfg.Warnings[0], "Options.Trust") {
		t.Errorf("warnings: %q", cfg.Warnings)
	}
}

func TestSourcesOfTrust(t *testing.T) {
	const (
		bypass   = `{"permissions": {"defaultMode": "bypassPermissions"}}`
		accepted = `{"projects": {"ROOT/repo": {"hasTrustDialogAccepted": true}}}`
		recorded = `{"projects": {"ROOT/repo": {"trusted": true}}}`
	)
	moved := func(o *config.Options) { o.Env = append(o.Env, "CLAUDE_CONFIG_DIR=~/c") }
	for _, c := range []struct {
		name       string
		path, text string
		change     func(*config.Options)
		trusted    bool
	}{
		{name: "nothing"},
		{"the option", "", "", func(o *config.Options) { o.Trust = true }, true},
		{"sources with project", "", "", func(o *config.Options) { o.Sources = []string{"project", "local"} }, true},
		{"sources without it", "", "", func(o *config.Options) { o.Sources = []string{"local"} }, false},
		{"the user's mode", userFile, bypass, nil, false},
		{"the managed mode", managedFile, bypass, nil, false},
		{"the project's mode", projectFile, bypass, nil, false},
		{"skiff's record", recordFile, recorded, nil, true},
		{"skiff's record, from a subfolder", recordFile, recorded, func(o *config.Options) { o.Dir += "/sub" }, true},
		{"a record in the project", "repo/.skiff/trust.json", recorded, nil, false},
		{"a damaged record", recordFile, recorded[:len(recorded)-1], nil, false},
		{"Claude Code's record", "home/.claude.json", accepted, nil, true},
		{"declined there", "home/.claude.json", strings.Replace(accepted, "true", "false", 1), nil, false},
		{"a parent there", "home/.claude.json", strings.Replace(accepted, "/repo", "", 1), nil, false},
		{"in CLAUDE_CONFIG_DIR", "home/c/.claude.json", accepted, moved, true},
		{"beside CLAUDE_CONFIG_DIR", "home/.claude.json", accepted, moved, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			root, opts := setUp(t, map[string]string{"repo/.git": "", localFile: `{"env": {"A": "on"}}`})
			if path := filepath.Join(root, c.path); c.path != "" {
				check(t, os.MkdirAll(filepath.Dir(path), 0o755))
				check(t, os.WriteFile(path, []byte(strings.ReplaceAll(c.text, "ROOT", root)), 0o644))
			}
			if c.change != nil {
				c.change(&opts)
			}
			cfg := load(t, opts)
			if cfg.IsTrusted() != c.trusted || (cfg.Env.Get("A") == "on") != c.trusted || (cfg.Withheld == nil) != c.trusted || (cfg.Warnings == nil) != c.trusted {
				t.Errorf("trusted %v, env %v, withheld %q, warnings %q", cfg.IsTrusted(), cfg.Settings.Env, cfg.Withheld, cfg.Warnings)
			}
		})
	}
}

func TestSaveTrust(t *testing.T) {
	root, opts := setUp(t, map[string]string{projectFile: `{"model": "opus"}`, "other/.claude/settings.json": `{"model": "opus"}`})
	check(t, os.Symlink("repo", root+"/link"))
	opts.Dir = root + "/link"
	check(t, load(t, opts).SaveTrust())
	same(t, modeOf(t, root+"/"+recordFile), 0o600)
	check(t, os.Remove(root+"/link"))
	check(t, os.Symlink("other", root+"/link"))
	for dir, want := range map[string]string{"/repo": "opus", "/other": "", "/link": ""} {
		opts.Dir = root + dir
		same(t, load(t, opts).Model, want)
	}
}

func TestManagedRulesOnly(t *testing.T) {
	const rules = `"permissions": {"allow": ["a"], "ask": ["b"], "deny": ["c"]}}`
	const lock = `{"allowManagedPermissionRulesOnly": true, `
	_, opts := setUp(t, map[string]string{userFile: "{" + rules, projectFile: "{" + rules, managedFile: lock + `"permissions": {"deny": ["m"]}}`})
	cfg := load(t, opts)
	same(t, cfg.Permissions, config.Permissions{Deny: []string{"m"}})
	same(t, cfg.Layers[0].Settings.Permissions, config.Permissions{})
	same(t, cfg.Withheld, nil)
	_, err := cfg.SaveRules([]string{"Bash"})
	failsWith(t, err, "administrator")

	_, opts = setUp(t, map[string]string{userFile: lock + rules, projectFile: lock + rules})
	cfg = load(t, opts)
	same(t, cfg.AllowManagedPermissionRulesOnly, false)
	same(t, cfg.Permissions.Deny, []string{"c"})
}

func TestWithholdsModel(t *testing.T) {
	for settings, want := range map[string]bool{
		`{"ENV": {"A": "b"}}`:                        true,
		`{"apiKeyHelper": "./key.sh"}`:               true,
		`{"env": {}, "outputStyle": "terse"}`:        false,
		`{"model: not the setting of that name": 1}`: false,
	} {
		_, opts := setUp(t, map[string]string{projectFile: settings})
		if got := load(t, opts).WithholdsModel; got != want {
			t.Errorf("%s: WithholdsModel = %v, want %v", settings, got, want)
		}
	}
}
