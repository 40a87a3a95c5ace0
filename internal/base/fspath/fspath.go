// Package fspath tells where paths lead, for the code that guards them.
package fspath

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Route is the way from a path to the file that it leads to.
type Route struct {
	Hops []Hop
	// Target has no links in it. The file need not exist.
	Target string
}

// A Hop is how the path reads when a link is met.
type Hop struct{ Link, Path string }

const maxLinks = 40 // as the kernel has it

// Follow resolves a path as the kernel would, which it can do even where the
// last link dangles or folders are yet to be made.
func Follow(path string) Route {
	var r Route
	done, rest := splitRoot(path)
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(done, name)
		if next == done {
			continue
		}
		target, err := os.Readlink(next)
		if err != nil || len(r.Hops) > maxLinks {
			done = next
			if len(done) > maxPath {
				done, rest = filepath.Join(done, rest), ""
			}
			continue
		}
		r.Hops = append(r.Hops, Hop{next, filepath.Join(next, rest)})
		if filepath.IsAbs(target) {
			done, target = splitRoot(target)
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	r.Target = done
	return r
}

// maxPath is a length past which no system opens a path.
const maxPath = 8192

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), filepath.ToSlash(path[len(volume):])
}

// Names returns every path by which the route knows its file.
func (r Route) Names() []string {
	names := []string{r.Target}
	for _, h := range r.Hops {
		names = append(names, h.Path)
	}
	return names
}

// Links returns the links that the route goes through.
func (r Route) Links() (links []string) {
	for _, h := range r.Hops {
		links = append(links, h.Link)
	}
	return links
}

// Below returns path as a slash path from dir, if it is dir or lies below it.
// Both must be clean.
func Below(path, dir string) (rel string, ok bool) {
	rel, ok = strings.CutPrefix(path, dir)
	switch {
	case !ok || dir == "":
		return "", false
	case rel == "" || os.IsPathSeparator(dir[len(dir)-1]):
		return filepath.ToSlash(rel), true
	}
	return filepath.ToSlash(rel[1:]), os.IsPathSeparator(rel[0])
}

// Within reports whether path is one of dirs or lies below one. All must be clean.
func Within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, ok := Below(path, dir)
		return ok
	})
}

// Upward yields a clean path, and then each folder above it.
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir, last := path, ""; dir != last && yield(dir); {
			dir, last = filepath.Dir(dir), dir
		}
	}
}

// From takes a relative path from dir without cleaning it, since ".." may follow a link.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// Real returns where a path leads.
func Real(path string) string { return Follow(path).Target }

// Resolve returns path without links or, if it leads nowhere, only cleaned.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// Same reports whether two paths lead to one file.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Exists reports whether anything is at a path, if only a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsLink reports whether a path is a symbolic link.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsPlaceholder reports whether a path is empty and has the sticky bit, which marks
// what the sandbox puts at a protected name while a command runs.
func IsPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.Mode()&os.ModeSticky == 0:
		return false
	case info.IsDir():
		entries, err := os.ReadDir(path)
		return err == nil && len(entries) == 0
	}
	return info.Size() == 0
}

// Shorten returns a path as it is from dir or else from home, if it is in one. Either
// may be empty. The result is no safer than the path.
func Shorten(path, dir, home string) string {
	for _, base := range [][2]string{{dir, ""}, {home, "~"}} {
		if rel, err := filepath.Rel(base[0], path); base[0] != "" && err == nil && filepath.IsLocal(rel) {
			return filepath.Join(base[1], rel)
		}
	}
	return path
}
