package git

import (
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/fspath"
	"github.com/skiff/skiff/internal/textfile"
)

// MainRoot returns the checkout that root is a worktree of, or else root. It starts
// no process.
func MainRoot(root string) string {
	follow := func(file string) string {
		text, _ := textfile.Read(file, 8)
		target := strings.TrimSpace(strings.TrimPrefix(text, "gitdir:"))
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(file), target)
		}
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
