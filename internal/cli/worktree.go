package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/core/transcript"
)

// worktreesOf returns where the worktrees of the repository that holds dir are made.
func worktreesOf(dir string) string {
	root, _ := git.Root(fspath.Real(dir))
	return filepath.Join(root, git.WorktreesDir)
}

// returnToWorktree sends a resumed conversation back to the worktree that it began in,
// if that is still there. It would otherwise go on in the user's own checkout.
func returnToWorktree(opts *skiff.Options, home string) {
	if opts.Resume == "" || opts.Fork || opts.Worktree != nil {
		return
	}
	parent := worktreesOf(opts.Dir)
	trees, _ := os.ReadDir(parent) // Most repositories have no such folder.
	for _, tree := range trees {
		if !tree.IsDir() {
			continue
		}
		store := transcript.Store{Home: home, Dir: filepath.Join(parent, tree.Name())}
		var beganThere bool
		if path, ok := store.ByID(opts.Resume); ok {
			beganThere = path == store.Path(transcript.ID(path))
		} else if _, ok := store.ByName(opts.Resume); ok { // The same name in this folder goes first.
			_, taken := transcript.Store{Home: home, Dir: opts.Dir}.ByName(opts.Resume)
			beganThere = !taken
		}
		if beganThere {
			opts.Worktree = new(tree.Name())
			return
		}
	}
}

// watchWorktree names the worktree if the options ask for one with no name. The
// function that it returns tells the user where the work is, if the worktree was kept.
func watchWorktree(opts *skiff.Options) (report func(outcome error)) {
	if opts.Worktree == nil {
		return func(error) {}
	}
	if *opts.Worktree == "" {
		opts.Worktree = new(transcript.ShortID(uuid.NewString()))
	}
	name := *opts.Worktree
	dir := filepath.Join(worktreesOf(opts.Dir), name)
	return func(outcome error) {
		if _, ran := errors.AsType[exitCode](outcome); outcome != nil && !ran {
			return
		}
		if root, _ := git.Root(dir); root == dir {
			warn(fmt.Sprintf("the changes are in the worktree %s; to work there again, pass --worktree %s", dir, name))
		}
	}
}
