package checkpoint

import (
	"iter"
	"path/filepath"
)

// direct reports whether the folder of path exists, and no link leads to it.
func direct(path string) bool {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return err == nil && dir == filepath.Dir(path)
}

// parents yields the folders above path, the nearest first.
func parents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := filepath.Dir(path); dir != path && yield(dir); {
			path, dir = dir, filepath.Dir(dir)
		}
	}
}
