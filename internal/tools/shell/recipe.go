package shell

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/filelist"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/safefile"
)

const (
	// maxRecipeFiles is how many of a project's files are considered, the nearest to its top first.
	maxRecipeFiles = 2000
	listingTime    = time.Second
)

// recipesOf returns the text that a command leads to in the files below dir: the npm scripts, the rules
// of make or just and the files that it names, and those that they name in turn.
func recipesOf(command, dir string, env environ.Env) string {
	p := readProject(dir, env)
	var all strings.Builder
	for names := wordsOf(command); len(names) > 0; names = names[1:] {
		name := path.Base(names[0])
		for _, r := range p[name] {
			text := withoutComments(r.read())
			all.WriteString(text + "\n")
			if r.isShellCode(text) {
				names = append(names, wordsOf(text)...)
			}
		}
		delete(p, name)
	}
	return all.String()
}

// A recipe is a file, or else a text from one.
type recipe struct{ file, text string }

func (r recipe) read() string {
	if r.file == "" {
		return r.text
	}
	text, _ := safefile.Head(r.file, maxScript)
	return text
}

// isShellCode reports whether the recipe's words may name others. Those of a program would name them all.
func (r recipe) isShellCode(text string) bool {
	return r.file == "" || path.Ext(r.file) == ".sh" || namesShell(text)
}

// A project has the recipes that each word may stand for.
type project map[string][]recipe

func readProject(dir string, env environ.Env) project {
	ctx, cancel := context.WithTimeout(context.Background(), listingTime)
	defer cancel()
	names := filelist.List(ctx, env, dir)
	p := project{}
	for _, name := range names[:min(len(names), maxRecipeFiles)] {
		file := recipe{file: filepath.Join(dir, name)}
		name = path.Base(name)
		stem := strings.ToLower(strings.TrimSuffix(name, path.Ext(name)))
		switch {
		case name == "package.json":
			p.addScripts(file.read())
		case match.Among(stem, "makefile gnumakefile") || path.Ext(name) == ".mk":
			p.addRules("make", file.read())
		case stem == "justfile" || match.Among(path.Ext(name), ".just .justfile"):
			p.addRules("just", file.read())
		case strings.HasSuffix(stem, "file") || match.Among(path.Ext(name), ".toml .ini .json"):
			p.add(strings.TrimSuffix(stem, "file"), file) // It is named for its program, as Rakefile and tox.ini are.
			p.add(name, file)
		default:
			p.add(name, file)
		}
	}
	return p
}

func (p project) add(name string, r recipe) { p[name] = append(p[name], r) }

func (p project) addScripts(text string) {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest) // npm would not run one that is broken.
	for name, script := range manifest.Scripts {
		p.add(name, recipe{text: script})
		p.add(strings.TrimPrefix(strings.TrimPrefix(name, "pre"), "post"), recipe{text: script})
	}
}

// ruleText matches a rule or a variable: its names, and all up to the next line that is not indented.
var ruleText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([^\s:=][^\n:=]*)(:*=|:)((?:\\\r?\n|\n+(?:[ \t\r]|if|else|endif)|.)*)`)
})

func (p project) addRules(program, text string) {
	hasDefault := false
	for _, m := range ruleText().FindAllStringSubmatch(withoutComments(text), -1) {
		names, r := m[1], recipe{text: m[3]}
		isRule := m[2] == ":" && names[0] != '.'
		// The program may choose a rule that the command does not spell out.
		if isRule && (!hasDefault || strings.ContainsAny(names, "%$")) || strings.HasPrefix(names, ".DEFAULT_GOAL") {
			p.add(program, r)
		}
		hasDefault = hasDefault || isRule
		for _, name := range wordsOf(names) {
			p.add(path.Base(name), r)
		}
	}
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'`\\,;&|<>(){}$@=?+", c) })
}

func withoutComments(text string) string {
	var code strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#!") || !strings.HasPrefix(strings.TrimLeft(line, " \t@"), "#") {
			code.WriteString(line)
		}
	}
	return code.String()
}
