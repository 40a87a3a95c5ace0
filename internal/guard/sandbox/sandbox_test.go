//go:build linux || darwin

package sandbox_test

import (
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/guard/sandbox"
)

func TestExcludes(t *testing.T) {
	var opts sandbox.Options
	opts.Settings.ExcludedCommands = []string{"docker", "git  push:*", "gh *", "make *-deploy", " "}
	box := sandbox.New(new(sandbox.Network))
	box.Configure(opts)
	for command, want := range map[string]bool{
		"docker": true, "docker ps": true, "git push origin": true, "gh": true, "make web-deploy": true,
		"dockerd": false, "./docker": false, "git": false, "git pushy": false, "make web": false, "": false,
	} {
		if got := box.Exemptions().Excludes(strings.Fields(command)); got != want {
			t.Errorf("Excludes(%q) = %v", command, got)
		}
	}
}

func TestSeatbeltProfile(t *testing.T) {
	f := layOut(t, t.TempDir())
	f.repository()
	f.host(`mkdir -p '../outside/a"b/open'`)
	f.Settings.Filesystem.DenyRead = []string{`../outside/a"b`}
	f.Settings.Filesystem.AllowRead = []string{`../outside/a"b/open`}
	profile := strings.ReplaceAll(sandbox.SeatbeltProfile(f.Options, f.root+"/tmp", 4321), f.root, "")

	rest := profile
	for _, rule := range []string{ // in order, as the last that matches wins
		`(deny default)`,
		`(deny file-read* file-write* (subpath "/outside/a\"b"))`,
		`(allow file-read* (subpath "/outside/a\"b/open"))`,
		`(allow file-read* file-write* (subpath "/project"))`,
		`(deny file-write* (subpath "/project/.config/git"))`,
		`(deny file-write* (subpath "/project/.git/config"))`,
		`(deny file-write* (subpath "/project/.git/hooks"))`,
		`(deny file-write* (subpath "/project/.mcp.json"))`,
		`(allow file-read* file-write* (subpath "/tmp/tmp"))`,
		`(deny file-write-unlink (literal "/project/.git"))`,
		`(allow network-outbound (remote ip "localhost:4321"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in\n%s", rule, profile)
		}
	}
	if strings.Contains(profile, "localhost:*") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile opens loopback or is unbalanced:\n%s", profile)
	}
}

func TestIsolationProfile(t *testing.T) {
	f := layOut(t, t.TempDir())
	f.repository()
	f.host("git worktree add -q side")
	f.Originals = []string{f.dir}
	f.Worktree = f.dir + "/side"
	f.box.Configure(f.Options)
	const want = `(version 1)
(allow default)
(allow file-write* (subpath "/"))
(deny file-write* (subpath "/project"))
(allow file-write* (subpath "/project/.git"))
(deny file-write* (subpath "/project/.git/HEAD"))
(deny file-write* (subpath "/project/.git/index"))
(allow file-write* (subpath "/project/side"))
`
	if got := strings.ReplaceAll(f.box.IsolationProfile(), f.root, ""); got != want {
		t.Errorf("the profile is\n%s", got)
	}
}
