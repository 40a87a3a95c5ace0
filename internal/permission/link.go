package permission

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A route is the way from a path to the file that it leads to.
type route struct {
	hops []hop
	// target has no links in it. The file need not exist.
	target string
}

// A hop is how the path reads when a link is met.
type hop struct{ link, path string }

const maxLinks = 40 // as the kernel has it

// follow resolves a path as the kernel would, which it can do even where the
// last link dangles or folders are yet to be made.
func follow(path string) route {
	var r route
	done, rest := splitRoot(path)
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(done, name)
		if next == done {
			continue
		}
		target, err := os.Readlink(next)
		if err != nil || len(r.hops) > maxLinks {
			if done = next; len(done) > maxPath {
				done, rest = filepath.Join(done, rest), ""
			}
			continue
		}
		r.hops = append(r.hops, hop{next, filepath.Join(next, rest)})
		if filepath.IsAbs(target) {
			done, target = splitRoot(target)
		}
		rest = filepath.ToSlash(target) + "/" + rest
	}
	r.target = done
	return r
}

// maxPath is a length past which no system opens a path.
const maxPath = 8192

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + string(filepath.Separator), filepath.ToSlash(path[len(volume):])
}

// names returns every path by which the route knows its file.
func (r route) names() []string {
	names := []string{r.target}
	for _, h := range r.hops {
		names = append(names, h.path)
	}
	return names
}

// below returns path as a slash path from dir, if it is dir or lies below it.
// Both must be clean.
func below(dir, path string) (rel string, ok bool) {
	rel, ok = strings.CutPrefix(path, dir)
	switch {
	case !ok || dir == "":
		return "", false
	case rel == "" || os.IsPathSeparator(dir[len(dir)-1]):
		return filepath.ToSlash(rel), true
	}
	return filepath.ToSlash(rel[1:]), os.IsPathSeparator(rel[0])
}

func within(dir, path string) bool {
	_, ok := below(dir, path)
	return ok
}

// fold makes alike the names that some file systems take for the same.
func fold(name string) string {
	return strings.ToLower(strings.ToUpper(norm.NFC.String(name)))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
