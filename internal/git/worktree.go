package git

import (
	"context"
	"errors"

	"github.com/skiff/skiff/internal/environ"
)

// A Worktree is a second checkout of a repository, on a branch of its own.
type Worktree struct{ Dir, Branch string }

// AddWorktree makes a worktree.
func AddWorktree(ctx context.Context, env environ.Env, dir, name string) (Worktree, error) {
	return Worktree{}, errors.ErrUnsupported
}

// RemoveIfUnchanged removes a worktree that holds no work.
func (w Worktree) RemoveIfUnchanged(ctx context.Context, env environ.Env) (removed bool, err error) {
	return false, errors.ErrUnsupported
}
