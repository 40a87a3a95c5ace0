package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skiff/skiff/internal/base/fspath"
)

// expand turns a setting's entries into absolute paths. A pattern stands for
// what it matches now.
func (o *Options) expand(entries []string) (paths []string) {
	for _, entry := range entries {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		if strings.HasSuffix(entry, "/**") {
			entry = strings.TrimSuffix(entry, "**")
		}
		base, pattern := entry, ""
		if strings.ContainsAny(entry, "*?[{") {
			base, pattern = doublestar.SplitPattern(entry)
		}
		base = filepath.Clean(fspath.From(o.Dirs[0], o.Env.ExpandHome(base)))
		if literal := filepath.Join(base, pattern); pattern == "" || fspath.Exists(literal) {
			paths = append(paths, literal)
			continue
		}
		found, _ := doublestar.Glob(os.DirFS(base), strings.TrimSuffix(pattern, "/"), doublestar.WithNoFollow())
		for _, name := range found {
			paths = append(paths, filepath.Join(base, name))
		}
	}
	return paths
}
