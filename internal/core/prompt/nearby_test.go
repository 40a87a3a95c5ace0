//go:build unix

package prompt_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/prompt"
)

// nearby returns the texts that reading a file brings in, joined by |.
func (m *machine) nearby(name string, others ...string) string {
	cfg, err := config.Load(m.Options)
	check(m.t, err)
	var texts []string
	for _, f := range prompt.Nearby(cfg, prompt.Place{Dir: m.Dir, Others: others}, filepath.Join(m.Dir, name)).Files {
		texts = append(texts, f.Text)
	}
	return strings.Join(texts, "|")
}

func rule(paths, text string) string { return "---\npaths: " + paths + "\n---\n" + text }

func TestNearby(t *testing.T) {
	m := newMachine(t, files{
		"CLAUDE.md": "top", ".claude/rules/always.md": "always", "../CLAUDE.local.md": "outside",
		"../.claude/rules/user.md": rule("a/**/*.go", "user"),
		".claude/rules/go.md":      rule("*.go", "go"),
		"a/CLAUDE.md":              "a", "a/CLAUDE.local.md": "local", "a/AGENTS.md": "never",
		"a/.claude/rules/b.md": rule("b/*", "a's rule"),
		"a/b/CLAUDE.md":        "b",
		"leak/CLAUDE.md":       "-> ../../CLAUDE.local.md",
		"../added/x/CLAUDE.md": "added",
	})
	for name, want := range map[string]string{
		"x.txt": "", "x.go": "go", "a/x.txt": "a|local", "a/b/x.go": "user|go|a|a's rule|local|b", "../x.go": "", "leak/x": "", "../added/x/y": "",
	} {
		if got := m.nearby(name); got != want {
			t.Errorf("%s brings in %q, want %q", name, got, want)
		}
	}
	same(t, m.nearby("../added/x/y", m.root+"/home/added"), "added")
	m.Trust = true
	same(t, m.nearby("leak/x"), "outside")
	m.Bare = true
	same(t, m.nearby("a/b/x.go"), "")

	same(t, newMachine(t, files{"a/AGENTS.md": "a"}).nearby("a/x"), "a")
}

func TestPathsOfARule(t *testing.T) {
	for paths, matches := range map[string]bool{
		"*.tsx": true, "src/**/*.{ts,tsx}": true, "src/": true, "ui": true, "./src/ui/*": true, "/src/**": true, "'*.go', '*.tsx'": true,
		"*.ts": false, "ui/*.tsx": false, "src/*.tsx": false, "/ui": false, "[src/**, '!*.tsx']": false,
	} {
		if got := newMachine(t, files{".claude/rules/r.md": rule(paths, "r")}).nearby("src/ui/app.tsx"); (got == "r") != matches {
			t.Errorf("%s brings in %q", paths, got)
		}
	}
}

func TestAWorktreeRepeatsNoInstructions(t *testing.T) {
	const tree = ".claude/worktrees/w/"
	m := newMachine(t, files{
		"CLAUDE.md": "shared", "CLAUDE.local.md": "local", ".claude/rules/a.md": rule("*.go", "go"),
		tree + ".git": "", tree + "CLAUDE.md": "shared", tree + ".claude/rules/a.md": rule("*.go", "go"), tree + ".claude/rules/b.md": "new",
	})
	m.Dir = filepath.Join(m.Dir, tree)
	m.want("shared|local|new", "")
	same(t, m.nearby("x.go"), "go")
}
