package git

import (
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/internal/textfile"
)

// Branch returns the branch that is checked out at or above dir, or "". It starts
// no process.
func Branch(dir string) string {
	root, ok := Root(dir)
	if !ok {
		return ""
	}
	gitDir := filepath.Join(root, ".git")
	if link, err := textfile.Read(gitDir, 8); err == nil { // a worktree or a submodule
		if gitDir = strings.TrimSpace(strings.TrimPrefix(link, "gitdir:")); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(root, gitDir)
		}
	}
	head, _ := textfile.Read(filepath.Join(gitDir, "HEAD"), 8)
	if branch, ok := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}
