//go:build unix

package skill_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/extend/skill"
)

// files are named from the home folder. A text of "-> target" makes a link.
type files = map[string]string

// A machine has a home, with the managed settings in etc and a repository in repo.
type machine struct {
	skill.Options
	t        testing.TB
	home     string
	settings config.Options
}

func newMachine(t testing.TB, content files) *machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	m := &machine{t: t, home: home, settings: config.Options{Env: environ.Env{"HOME=" + home}, ManagedDir: home + "/etc", Trust: true}}
	m.Dir = home + "/repo"
	m.write("repo/.git", "")
	for name, text := range content {
		m.write(name, text)
	}
	return m
}

func (m *machine) write(name, text string) {
	path := filepath.Join(m.home, name)
	check(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	text = strings.ReplaceAll(text, "<home>", m.home)
	if target, ok := strings.CutPrefix(text, "-> "); ok {
		check(m.t, os.Symlink(target, path))
	} else {
		check(m.t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func (m *machine) try() (c *skill.Catalog, err error) {
	m.settings.Dir = m.Dir
	m.Config, err = config.Load(m.settings)
	check(m.t, err)
	return skill.Load(m.Options)
}

// load expects one warning for each of the texts, in any order.
func (m *machine) load(warnings ...string) *skill.Catalog {
	m.t.Helper()
	c, err := m.try()
	check(m.t, err)
	if len(c.Warnings) != len(warnings) {
		m.t.Errorf("the warnings are %q, want %q", c.Warnings, warnings)
	}
	has(m.t, strings.Join(c.Warnings, "\n"), warnings...)
	return c
}

// skills returns each skill's description by its name.
func skills(c *skill.Catalog) map[string]string {
	all := map[string]string{}
	for _, s := range c.Skills {
		all[s.Name] = s.Description
	}
	return all
}

// expand shows the commands that would run, in angle brackets.
func expand(t testing.TB, s *skill.Skill, arguments string) (string, error) {
	return s.Expand(t.Context(), skill.Call{
		Arguments: arguments, SessionID: "ID", ProjectDir: "/my project",
		Run: func(_ context.Context, command string) (string, error) { return "<" + command + ">\n", nil },
	})
}

func front(lines ...string) string { return "---\n" + strings.Join(lines, "\n") + "\n---\nBODY" }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must(text string, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	lazy := []cmp.Option{cmpopts.IgnoreUnexported(skill.Skill{}), cmpopts.IgnoreFields(skill.Agent{}, "Prompt")}
	if diff := cmp.Diff(want, got, lazy...); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %q", part, text)
		}
	}
}
