package search

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skiff/skiff/internal/base/git"
)

const maxIgnoreFile = 1 << 20

// ignoreRules are the .gitignore files in force in a folder, for where git
// cannot be asked. A nil value ignores nothing, at any depth.
type ignoreRules struct {
	parent *ignoreRules
	dir    string
	rules  []ignoreRule
}

type ignoreRule struct {
	glob             string
	negated, dirOnly bool
}

// rulesAt returns the rules in force in dir, and whether they ignore it or a
// folder above it.
func rulesAt(dir string) (rules *ignoreRules, ignored bool) {
	if root, _ := git.Root(dir); dir == root || dir == filepath.Dir(dir) {
		return new(ignoreRules).enter(dir), false
	}
	rules, ignored = rulesAt(filepath.Dir(dir))
	return rules.enter(dir), ignored || rules.ignore(dir, true)
}

// enter returns the rules in force in dir, a child of r's folder.
func (r *ignoreRules) enter(dir string) *ignoreRules {
	if r == nil {
		return nil
	}
	path := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxIgnoreFile {
		return r
	}
	data, _ := os.ReadFile(path) // to git, too, an unreadable file has no rules
	inner := &ignoreRules{parent: r, dir: dir}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if rule, ok := parseIgnoreRule(line); ok {
			inner.rules = append(inner.rules, rule)
		}
	}
	return inner
}

func parseIgnoreRule(line string) (rule ignoreRule, ok bool) {
	glob := strings.TrimRight(line, " \r\n")
	if strings.HasSuffix(glob, `\`) && strings.HasPrefix(line[len(glob):], " ") {
		glob += " "
	}
	if glob == "" || glob[0] == '#' {
		return rule, false
	}
	glob, rule.negated = strings.CutPrefix(glob, "!")
	glob, rule.dirOnly = strings.CutSuffix(glob, "/")
	if strings.HasSuffix(glob, "/**") {
		glob += "/*" // what is inside, but not the folder itself
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	rule.glob = strings.TrimPrefix(glob, "/")
	return rule, doublestar.ValidatePattern(rule.glob)
}

// ignore reports whether the rules ignore an entry of their folder. The deepest
// file that has a say decides, by its last rule that does.
func (r *ignoreRules) ignore(path string, isDir bool) bool {
	for ; r != nil; r = r.parent {
		name := strings.TrimPrefix(filepath.ToSlash(path[len(r.dir):]), "/")
		for _, rule := range slices.Backward(r.rules) {
			if (isDir || !rule.dirOnly) && doublestar.MatchUnvalidated(rule.glob, name) {
				return !rule.negated
			}
		}
	}
	return false
}
