package git

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/fspath"
	"github.com/skiff/skiff/internal/textfile"
)

// maxPointerKB bounds a file that holds one path or one ref.
const maxPointerKB = 8

// Root returns the nearest folder at or above dir, an absolute path, that holds
// a .git folder or file. It starts no process and resolves no link.
func Root(dir string) (root string, ok bool) {
	for dir = filepath.Clean(dir); ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// MainRoot returns the checkout that root is a worktree of, or else root. It starts
// no process.
func MainRoot(root string) string {
	follow := func(file string) string {
		target, _ := pointer(file)
		return fspath.Real(target)
	}
	link := filepath.Join(root, ".git")
	if fspath.IsFolder(link) || !fspath.Exists(link) {
		return root
	}
	// Any folder can claim to be a worktree, so the repository must say so too.
	own := follow(link)
	if filepath.Base(filepath.Dir(own)) != "worktrees" || follow(filepath.Join(own, "gitdir")) != filepath.Join(fspath.Real(root), ".git") {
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
	head, _ := textfile.Read(filepath.Join(gitDir(root), "HEAD"), maxPointerKB)
	if branch, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

// gitDir returns the folder of root's repository. In a worktree or a submodule,
// .git only says where that is.
func gitDir(root string) string {
	dir := filepath.Join(root, ".git")
	if target, ok := pointer(dir); ok {
		return target
	}
	return dir
}

// pointer returns the path that one of git's files holds, and whether it could be read.
func pointer(file string) (target string, ok bool) {
	text, err := textfile.Read(file, maxPointerKB)
	target = strings.TrimSpace(strings.TrimPrefix(text, "gitdir:"))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return target, err == nil
}
