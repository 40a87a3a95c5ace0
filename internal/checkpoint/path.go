package checkpoint

import (
	"iter"
	"os"
	"path/filepath"
)

// resolve returns the place that a write to path would reach, which need not
// exist, with no link in it.
func resolve(path string) string {
	const maxLinks = 40
	for range maxLinks {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
		dir := filepath.Dir(path)
		if dir == path {
			break
		}
		dir = resolve(dir)
		path = filepath.Join(dir, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		if _, err := os.Stat(path); !os.IsNotExist(err) { // a loop
			break
		}
		path = target
	}
	return path
}

// direct reports whether the folder of path exists, and no link leads to it.
func direct(path string) bool {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return err == nil && dir == filepath.Dir(path)
}

// within returns path relative to root, with slashes, if it lies there.
func within(root, path string) (name string, ok bool) {
	name, err := filepath.Rel(root, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// parents yields the folders above path, the nearest first.
func parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); dir != path && yield(dir); {
			path, dir = dir, filepath.Dir(dir)
		}
	}
}
