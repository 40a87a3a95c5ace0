package permission

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/guard/shellscan"
)

// maxEntries is how many files and folders one decision or listing looks at.
const maxEntries = 200_000

// A search looks below folders for what rules cover.
type search struct {
	// found is given each match, but nothing below one. It returns whether to go on.
	found func(path string, r *Rule) bool
	// visited counts the entries looked at.
	visited *int
	// filter, if set, is what a command would leave out.
	filter *shellscan.Filter
}

// walk reports whether it got to the end. It goes level by level, so that the
// limit, if it is met, falls on the depths of a large tree.
func (s search) walk(ctx context.Context, root string, rules pathRules) bool {
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		near := rules.near(dir)
		if len(near) == 0 {
			continue
		}
		entries, _ := os.ReadDir(dir) // A command could not list an unreadable folder either.
		*s.visited += len(entries)
		if *s.visited > maxEntries || ctx.Err() != nil {
			return false
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			r := near.match(path)
			if r == nil && entry.Type()&fs.ModeSymlink != 0 {
				r = rules.matchAny(fspath.Follow(path))
			}
			if (r != nil || entry.IsDir()) && s.filter.Skips(path, entry.IsDir()) {
				continue
			}
			if r != nil && !s.found(path, r) {
				return false
			}
			if r == nil && entry.IsDir() {
				queue = append(queue, path)
			}
		}
	}
	return true
}

// Unreadable lists the files and folders that Read rules deny, and the secrets, with
// links resolved. It looks at no more than 200,000 entries for each starting folder.
func (p *Policy) Unreadable(ctx context.Context) []string {
	return slices.Concat(p.deny.reads(), p.secrets()).existing(ctx)
}

// Unwritable is like [Policy.Unreadable], for Edit rules.
func (p *Policy) Unwritable(ctx context.Context) []string { return p.deny.edits().existing(ctx) }

func (rules pathRules) existing(ctx context.Context) []string {
	var paths []string
	found := func(path string, _ *Rule) bool {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			paths = append(paths, target)
		}
		return true
	}
	byBase := map[string]pathRules{}
	for _, r := range rules {
		if r.covers(r.base, r.baseKey) {
			found(r.base, r.Rule)
		} else if r.rest != "" {
			byBase[r.base] = append(byBase[r.base], r)
		}
	}
	for base, rules := range byBase {
		search{found: found, visited: new(int)}.walk(ctx, base, rules)
	}
	return outermost(paths)
}

// Writable lists the existing folders that Edit rules allow as a whole.
func (p *Policy) Writable() []string {
	var dirs []string
	for _, r := range p.allow.edits() {
		if (r.rest == "" || r.rest == "**") && fspath.IsFolder(r.base) && fspath.Real(r.base) == r.base {
			dirs = append(dirs, r.base)
		}
	}
	return outermost(dirs)
}

// outermost sorts paths, and drops those that repeat or lie below another.
func outermost(paths []string) []string {
	slices.Sort(paths)
	kept := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		for dir := range fspath.Upward(path) {
			if kept[dir] {
				return true
			}
		}
		kept[path] = true
		return false
	})
}
