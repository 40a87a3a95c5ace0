//go:build unix

package prompt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/prompt"
)

type files = map[string]string

// A machine has a managed folder, etc, and a home with a repository, home/repo.
type machine struct {
	t    testing.TB
	root string
	config.Options
}

func newMachine(t testing.TB, content files) *machine {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	m := &machine{t, root, config.Options{Dir: root + "/home/repo", Env: environ.Env{"HOME=" + root + "/home"}, ManagedDir: root + "/etc"}}
	m.write(".git", "")
	for name, text := range content {
		m.write(name, text)
	}
	return m
}

// write makes a file whose name is relative to the repository. A text of
// "-> target" makes a link.
func (m *machine) write(name, text string) {
	path := filepath.Join(m.root, "home/repo", name)
	check(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	if target, ok := strings.CutPrefix(text, "-> "); ok {
		check(m.t, os.Symlink(target, path))
	} else {
		check(m.t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func (m *machine) load() ([]prompt.File, []string) {
	cfg, err := config.Load(m.Options)
	check(m.t, err)
	found := prompt.Instructions(cfg, prompt.Place{Dir: m.Dir})
	return found.Files, found.Warnings
}

// want expects the texts of the files, joined by |, and one warning or none.
func (m *machine) want(want, warning string) {
	m.t.Helper()
	loaded, warnings := m.load()
	var texts []string
	for _, f := range loaded {
		texts = append(texts, f.Text)
	}
	same(m.t, strings.Join(texts, "|"), want)
	if len(warnings) != min(len(warning), 1) || !strings.Contains(strings.Join(warnings, ""), warning) {
		m.t.Errorf("warnings are %q, want %q", warnings, warning)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestOrder(t *testing.T) {
	m := newMachine(t, files{"sub/below/CLAUDE.md": "not yet", "../.claude/AGENTS.md": "never"})
	m.Dir += "/sub"
	var want []prompt.File
	for _, f := range [][2]string{
		{"managed", "../../etc/CLAUDE.md"},
		{"user", "../.claude/CLAUDE.md"},
		{"user", "../.claude/rules/a.md"},
		{"user", "../.skiff/CLAUDE.md"},
		{"project", "../CLAUDE.md"},
		{"project", "CLAUDE.md"},
		{"project", ".claude/CLAUDE.md"},
		{"project", ".claude/rules/a/deep.md"},
		{"project", ".claude/rules/b.md"},
		{"project", ".skiff/CLAUDE.md"},
		{"project", ".skiff/rules/a.md"},
		{"local", "CLAUDE.local.md"},
		{"project", "sub/CLAUDE.md"},
	} {
		m.write(f[1], f[0])
		want = append(want, prompt.File{Path: filepath.Join(m.root, "home/repo", f[1]), Scope: f[0], Text: f[0]})
	}
	got, warnings := m.load()
	same(t, got, want)
	same(t, warnings, nil)

	m.Sources = []string{"local"}
	m.want("managed|local", "")
	m.Sources, m.Extra = nil, `{"claudeMdExcludes": ["CLAUDE.md", "~/repo/.*/rules/**", "["]}`
	m.want("managed|user|local", "not a valid glob")
	m.Bare = true
	m.want("", "")
	m.Bare, m.Extra = false, `{"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": 1}}`
	m.want("", "")
}

func TestWhichFilesLoad(t *testing.T) {
	const outside = "leads outside the project"
	for _, c := range []struct {
		name          string
		files         files
		want, warning string
	}{
		{"AGENTS.md alone", files{"AGENTS.md": "a", ".claude/AGENTS.md": "b"}, "a|b", ""},
		{"AGENTS.md and the user's file", files{"AGENTS.md": "a", "../.claude/CLAUDE.md": "u"}, "u|a", ""},
		{"AGENTS.md and CLAUDE.md", files{"AGENTS.md": "a", ".claude/CLAUDE.md": "c"}, "c", ""},
		{"AGENTS.md and a local file", files{"AGENTS.md": "a", "CLAUDE.local.md": "l"}, "l", ""},
		{"AGENTS.md and a file above", files{"AGENTS.md": "a", "../CLAUDE.md": "c"}, "c", ""},
		{"other letter case", files{"Claude.MD": "c", ".claude/Rules/R.MD": "r"}, "c|r", ""},
		{"one file twice", files{"AGENTS.md": "a", "CLAUDE.md": "-> AGENTS.md", ".claude/rules/r.md": "-> ../../AGENTS.md"}, "a", ""},
		{"no rules", files{".claude/rules/a.txt": "a", ".claude/rules/.b.md": "b", ".claude/rules/c.md": " \n", ".claude/rules/loop": "-> ."}, "", ""},
		{"saved on Windows", files{"CLAUDE.md": "\uFEFFa\r\n@b.md\r\n", "b.md": "\xff\xfeb\x00"}, "a\n@b.md|b", ""},
		{"old encoding", files{"CLAUDE.md": "caf\xe9"}, "caf\uFFFD", "line 1: a character cannot be read"},
		{"binary", files{"CLAUDE.md": "\x00", "CLAUDE.local.md": "l"}, "l", "not text"},
		{"too long", files{"CLAUDE.md": strings.Repeat("x", 256<<10+1)}, "", "larger than 256 KB"},
		{"broken link", files{"CLAUDE.md": "-> gone"}, "", "check the path"},

		{"imports follow their importer", files{"CLAUDE.md": "@d/a.md @c.md", "d/a.md": "@b.md", "d/b.md": "b", "c.md": "c"}, "@d/a.md @c.md|@b.md|b|c", ""},
		{"cycle", files{"CLAUDE.md": "@a.md", "a.md": "@CLAUDE.md"}, "@a.md|@CLAUDE.md", ""},
		{"four hops", files{"CLAUDE.md": "@1", "1": "@2", "2": "@3", "3": "@4", "4": "@5", "5": "x"}, "@1|@2|@3|@4|@5", "more than 4 imports deep"},
		{"a person", files{"CLAUDE.md": "Ask @ada"}, "Ask @ada", ""},
		{"code is taken whole", files{"CLAUDE.md": "@a.html", "a.html": "<!-- a --> @b", "b": "b"}, "@a.html|<!-- a --> @b", ""},
		{"the user imports anything", files{"../.claude/CLAUDE.md": "@~/a.md", "../a.md": "a"}, "@~/a.md|a", ""},
		{"import from outside", files{"CLAUDE.md": "@~/a.md", "../a.md": "a"}, "@~/a.md", outside},
		{"link to outside", files{"CLAUDE.md": "-> ../a.md", "../a.md": "a"}, "", outside},
		{"rules outside", files{".claude/rules": "-> ../../r", "../r/a.md": "a"}, "", outside},
		{"confined rule, imported", files{".claude/rules/a.md": "---\npaths: x\n---\na", "CLAUDE.local.md": "@.claude/rules/a.md"}, "@.claude/rules/a.md|a", ""},
	} {
		t.Run(c.name, func(t *testing.T) { newMachine(t, c.files).want(c.want, c.warning) })
	}
}

func TestLimits(t *testing.T) {
	m := newMachine(t, nil)
	check(t, syscall.Mkfifo(m.Dir+"/CLAUDE.md", 0o644))
	m.want("", "not a regular file")

	mentions := strings.Repeat("@a ", 3000) + "end"
	newMachine(t, files{"CLAUDE.md": mentions}).want(mentions, "more than 2000 files")

	for front, want := range map[string][2]string{"a: b": {"r|r|r|r", "exceed 1024 KB in all"}, "paths: b": {}} {
		m = newMachine(t, nil)
		for i := range 5 {
			m.write(fmt.Sprintf(".claude/rules/%d.md", i), "---\n"+front+"\n---\nr"+strings.Repeat(" ", 250<<10))
		}
		m.want(want[0], want[1])
	}
}

func TestFrontMatter(t *testing.T) {
	const confined, always = "", "Rule"
	for front, want := range map[string]string{
		"paths: *.go":                        confined,
		"paths: [\"a\", 'b'] # why":          confined,
		"paths:\n  - \"src/**/*.{ts,tsx}\"":  confined,
		"paths:\n- a\n\n# why\nother: b":     confined,
		"paths: [\n\"a\",\n\"b\"\n]":         confined,
		"  description: a\n  paths: b":       confined,
		"description: Use: x\n\"Paths\" : a": confined,
		"description: |\n  paths: a":         always,
		"paths:":                             always,
		"paths: []":                          always,
		"paths: null":                        always,
		"paths: ~":                           always,
		"paths: # none yet":                  always,
		"Mind this: it is prose":             "---\nMind this: it is prose\n---\nRule",
	} {
		t.Run(front, func(t *testing.T) {
			text := "---\n" + front + "\n---\nRule"
			newMachine(t, files{".claude/rules/r.md": text}).want(want, "")
			newMachine(t, files{".claude/rules/r.md": "\uFEFF \r\n" + strings.ReplaceAll(text, "\n", "\r\n")}).want(strings.Replace(want, "---", " \n---", 1), "")
		})
	}
}

func TestImportsAreFoundInProseOnly(t *testing.T) {
	m := newMachine(t, files{"a.md": "A", "a b.md": "A"})
	for imports, texts := range map[string][]string{
		"|A": {
			"@a.md", "See @./a.md.", "(@a.md), too", "**@a.md**", "- @a.md#part", `@a\ b.md`, "`x` @a.md `y`",
			"a ` b\n\n@a.md `", "```\nx\n```\n@a.md", "```x``` @a.md", "见：@a.md。", "\\`@x @a.md `",
			"<rules>\n@a.md\n</rules>", "- x\n\n    @a.md", "> ```\n> x\n\n@a.md",
		},
		"": {
			"me@a.md", `\@a.md`, "` @a.md`", "`` ` @a.md ``", "`x\n@a.md`", "```\n@a.md\n```", "~~~\n```\n@a.md",
			"````\n```\n@a.md\n````", "1. ```sh\n   @a.md\n   ```", "> ```\n> @a.md\n> ```",
			"<rules>\n```\n@a.md\n```\n</rules>", "x\n\n    @a.md",
		},
	} {
		for _, text := range texts {
			m.write("CLAUDE.md", text)
			m.want(text+imports, "")
		}
	}
}

func TestCommentsAreRemovedFromProseOnly(t *testing.T) {
	m := newMachine(t, files{"a.md": "A"})
	for text, want := range map[string]string{
		"a<!-- @a.md -->b":           "ab",
		"a\n  <!-- x\n\n``` -->\nb":  "a\nb",
		"<!-- x --><!-- y -->b":      "b",
		"`<!-- x -->`":               "`<!-- x -->`",
		"```\n<!-- x -->\n```":       "```\n<!-- x -->\n```",
		"<!-- never closed\nb":       "<!-- never closed\nb",
		"open <!--\n\nb\n\nshut -->": "open <!--\n\nb\n\nshut -->",
	} {
		m.write("CLAUDE.md", text)
		m.want(want, "")
	}
}

// fuzzRule checks what becomes of a rule. It skips text that reading would
// change, and paths that could lead out of the folder.
func fuzzRule(f *testing.F, wrap func(string) string, verify func(t *testing.T, text, got string)) {
	shared := newMachine(f, nil)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r/") {
			t.Skip()
		}
		m := *shared
		m.t = t
		m.write(".claude/rules/r.md", wrap(text))
		loaded, _ := m.load()
		verify(t, wrap(text), append(loaded, prompt.File{})[0].Text)
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add("a `b` <!-- c --> @d\n```\n<!--\n```\n\\")
	f.Add("- ``a`\n\n> @é\\ b, \\``")
	fuzzRule(f, func(text string) string { return "Start\n" + text }, func(t *testing.T, text, got string) {
		if !strings.Contains(text, "<!--") {
			same(t, got, strings.TrimRight(text, " \t\n"))
		}
		if !strings.HasPrefix(got, "Start") || len(got) > len(text) || !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("a: [\n b,\n]\n# c\n:")
	f.Add("paths:\n- a")
	f.Add(`pA"ths:0`)
	fuzzRule(f, func(front string) string { return "---\n" + front + "\n---\nRule" }, func(t *testing.T, text, got string) {
		letters := strings.NewReplacer("-", "", "_", "", `"`, "", "'", "", " ", "", "\t", "").Replace(text) // all that counts in a key
		if !strings.HasSuffix(got, "Rule") && !strings.Contains(strings.ToLower(letters), "paths") {
			t.Errorf("the rule was lost: %q", got)
		}
	})
}

// BenchmarkMarkdown should report a similar speed for every kind of text.
func BenchmarkMarkdown(b *testing.B) {
	for _, unit := range []string{"word ", "\\``", "a<!--", "<!--\n", "> ", "- ", "a<b c='", "Use `x` and @y.\n\n"} {
		b.Run(unit, func(b *testing.B) {
			text := "<!-- x -->\n" + strings.Repeat(unit, 200_000/len(unit))
			m := newMachine(b, files{"CLAUDE.md": text})
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				m.load()
			}
		})
	}
}
