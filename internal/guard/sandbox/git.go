package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
)

// allowRepository lets git work in the repository that holds dir, which may
// keep its files elsewhere: above dir, or where a .git file points.
func (l *layout) allowRepository(o Options, dir string) {
	dotGit := filepath.Join(dir, ".git")
	top, gitDir := findRepository(dir)
	switch {
	case gitDir == "":
		l.guards = append(l.guards, guard{dotGit, noRepository})
		return
	case gitDir != dotGit:
		l.guards = append(l.guards, guard{dotGit, foreignGitDir})
	}
	if l.canWrite(top) && !slices.Contains(o.Dirs, top) {
		return // a command may have made it, to point wherever it likes
	}
	if isWorktreeDir(gitDir) {
		gitDir = filepath.Dir(filepath.Dir(gitDir))
	}
	l.allow(gitDir)
	l.guardGitDir(gitDir, true)
}

func (o *Options) isOriginal(path string) bool {
	return fspath.Within(path, o.Originals...) && !fspath.Within(path, o.Worktree)
}

// guardOriginals guards the checkouts that a worktree stands in for, which a writable
// folder may hold, and their parts of the git folder that all share.
func (l *layout) guardOriginals(o Options) {
	for _, dir := range o.Originals {
		for _, path := range checkoutState(dir) {
			l.guards = append(l.guards, guard{path, workFile})
		}
		if l.canWrite(dir) && !isGitDir(dir) {
			l.guards = append(l.guards, guard{dir, workFolder})
			l.reopen(o.Worktree)
			l.reopen(git.CommonDir(o.Worktree))
		}
	}
}

func findRepository(dir string) (top, gitDir string) {
	for top := range fspath.Upward(dir) {
		if gitDir := git.Dir(top); isGitDir(gitDir) {
			return top, fspath.Real(gitDir)
		}
	}
	return "", ""
}

// isGitDir reports whether dir is the git folder of a repository, submodule or worktree.
func isGitDir(dir string) bool {
	has := func(name string) bool { return fspath.Exists(filepath.Join(dir, name)) }
	return has("commondir") || has("config") && !fspath.IsFolder(filepath.Join(dir, "config")) && (has("HEAD") || has("hooks"))
}

// isUsersWorktree reports whether dir is a linked worktree, other than one that skiff keeps.
func isUsersWorktree(dir string) bool {
	return isWorktreeDir(git.Dir(dir)) && !strings.Contains(dir, "/.claude/worktrees/")
}

// isWorktreeDir reports whether a git folder is that of a linked worktree.
func isWorktreeDir(dir string) bool {
	parent := filepath.Dir(dir)
	return filepath.Base(parent) == "worktrees" && isGitDir(filepath.Dir(parent))
}

// guardGitDir guards what makes a later git run a program. With members, git may work
// in the submodules and worktrees that are there.
func (l *layout) guardGitDir(dir string, members bool) {
	l.gitDirs = append(l.gitDirs, dir)
	l.guards = append(l.guards,
		guard{filepath.Join(dir, "hooks"), gitFolder},
		guard{filepath.Join(dir, "config"), gitFile},
		guard{filepath.Join(dir, "config.worktree"), gitFile},
		guard{filepath.Join(dir, "commondir"), gitCommonDir},
	)
	for _, name := range []string{"modules", "worktrees"} {
		l.guards = append(l.guards, guard{filepath.Join(dir, name), gitFolder})
		if members {
			l.allowMembers(filepath.Join(dir, name))
		}
	}
}

func (l *layout) allowMembers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case !entry.IsDir():
		case isGitDir(path):
			l.reopen(path)
			l.guardGitDir(path, true)
		default:
			l.allowMembers(path) // a submodule's name may hold slashes
		}
	}
}
