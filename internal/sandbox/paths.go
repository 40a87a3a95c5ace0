package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxLinks is how many links the kernel follows in one path.
const maxLinks = 40

// resolve follows the links in an absolute path, whose end need not exist. It
// returns where the path leads and the links on the way.
func resolve(path string) (target string, links []string) {
	target = "/"
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		text, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			target = next
			continue
		}
		links = append(links, next)
		rest = append(strings.Split(text, "/"), rest...)
		if filepath.IsAbs(text) {
			target = "/"
		}
	}
	return target, links
}

func realPath(path string) string {
	target, _ := resolve(path)
	return target
}

// within reports whether path is one of dirs or lies under one.
func within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rest, ok := strings.CutPrefix(path, dir)
		return ok && (rest == "" || rest[0] == '/' || dir == "/")
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// from returns path as a clean absolute one, taking a relative one from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// expand turns a setting's entries into absolute paths. A pattern stands for
// what it matches now.
func (o *Options) expand(entries []string) (paths []string) {
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		if strings.HasSuffix(entry, "/**") {
			entry = strings.TrimSuffix(entry, "**")
		}
		base, pattern := entry, ""
		if strings.ContainsAny(entry, "*?[{") {
			base, pattern = doublestar.SplitPattern(entry)
		}
		base = from(o.Dirs[0], o.Env.ExpandHome(base))
		if literal := filepath.Join(base, pattern); pattern == "" || exists(literal) {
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
