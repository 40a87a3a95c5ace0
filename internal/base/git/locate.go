package git

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/safefile"
	"github.com/skiff/skiff/internal/base/textfile"
)

// maxPointerKB bounds a file that holds one path or one ref, as git does.
const maxPointerKB = 1024

// Root returns the nearest folder at or above dir, an absolute path, for which
// [IsRoot] holds. It starts no process and resolves no link.
func Root(dir string) (root string, ok bool) {
	for dir := range fspath.Upward(filepath.Clean(dir)) {
		if IsRoot(dir) {
			return dir, true
		}
	}
	return "", false
}

// IsRoot reports whether dir holds a .git folder or file, other than the sandbox's.
func IsRoot(dir string) bool {
	path := filepath.Join(dir, ".git")
	_, err := os.Stat(path)
	return err == nil && !fspath.IsPlaceholder(path)
}

// MainRoot returns the checkout that root is a worktree of, or else root. It starts
// no process.
func MainRoot(root string) string {
	link := filepath.Join(fspath.Real(root), ".git")
	own := pointer(link, gitDirPrefix)
	// Any folder can claim to be a worktree, so the repository must say so too.
	if filepath.Base(filepath.Dir(own)) != "worktrees" || pointer(filepath.Join(own, "gitdir"), "") != link {
		return root
	}
	common := filepath.Dir(filepath.Dir(own))
	if filepath.Base(common) != ".git" { // it is bare
		return common
	}
	return filepath.Dir(common)
}

// Branch returns the branch that is checked out at or above dir, or "". It starts
// no process.
func Branch(dir string) string {
	root, ok := Root(dir)
	if !ok {
		return ""
	}
	head, _ := textfile.Read(filepath.Join(Dir(root), "HEAD"), maxPointerKB)
	if branch, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

const gitDirPrefix = "gitdir: "

// Dir returns the folder of root's repository. In a worktree or a submodule,
// .git only says where that is.
func Dir(root string) string {
	dir := filepath.Join(root, ".git")
	return cmp.Or(pointer(dir, gitDirPrefix), dir)
}

// CommonDir is [Dir] for what all worktrees share, such as hooks and configuration.
func CommonDir(root string) string {
	dir := Dir(root)
	return cmp.Or(pointer(filepath.Join(dir, "commondir"), ""), dir)
}

// pointer returns where the path leads that a file holds after a prefix, or "".
// Guards rely on it, so it reads the file exactly as git does.
func pointer(file, prefix string) string {
	text, _ := safefile.Head(file, maxPointerKB<<10)
	text, _, _ = strings.Cut(text, "\x00")
	target, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	if !ok || target == "" {
		return ""
	}
	return fspath.Real(fspath.From(filepath.Dir(file), target))
}
