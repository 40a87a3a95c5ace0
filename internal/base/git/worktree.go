package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/skiff/skiff/internal/base/environ"
)

// WorktreesDir is where in a repository its worktrees are made.
const WorktreesDir = ".claude/worktrees"

// A Worktree is a second checkout of a repository, on a branch of its own.
type Worktree struct{ Dir, Branch string }

// AddWorktree checks out the current commit of the repository that holds dir in
// its .claude/worktrees/NAME, on the branch worktree-NAME. A worktree or branch of
// that name is used as it is. Neither hooks nor filters run, so files in Git LFS
// are left as pointers.
func AddWorktree(ctx context.Context, env environ.Env, dir, name string) (Worktree, error) {
	if len(name) > 64 || !regexp.MustCompile(`^\w[\w-]*(\.[\w-]+)*$`).MatchString(name) || strings.HasSuffix(name, ".lock") {
		return Worktree{}, fmt.Errorf("cannot name a worktree %.80q; use up to 64 letters, digits, dots, - and _", name)
	}
	w, err := addWorktree(ctx, env, dir, name)
	if err != nil {
		return Worktree{}, fmt.Errorf("cannot make the worktree %s: %w", name, err)
	}
	return w, nil
}

func addWorktree(ctx context.Context, env environ.Env, dir, name string) (Worktree, error) {
	r, err := open(env, dir)
	if err != nil {
		return Worktree{}, err
	}
	if !r.has(ctx, "HEAD") {
		return Worktree{}, errors.Join(errors.New("git finds no commit here; make one first"), ctx.Err())
	}
	root, _ := Root(r.dir)
	parent, err := makeWorktreesDir(root)
	if err != nil {
		return Worktree{}, err
	}
	unlock, err := lockWorktrees(ctx, parent)
	if err != nil {
		return Worktree{}, err
	}
	defer unlock()

	w := Worktree{Dir: filepath.Join(parent, name), Branch: "worktree-" + name}
	list, err := r.output(ctx, maxOutput, "worktree", "list", "--porcelain")
	if err != nil {
		return w, err
	}
	listed := slices.Contains(strings.Split(list, "\n"), "worktree "+filepath.ToSlash(w.Dir))
	switch _, err := os.Lstat(w.Dir); {
	case err == nil && listed:
		w.Branch = cmp.Or(Branch(w.Dir), "HEAD")
		return w, nil
	case err == nil:
		return w, fmt.Errorf("%s exists and is no worktree; move it, or choose another name", w.Dir)
	case listed: // its folder was deleted by hand
		if err := r.do(ctx, "worktree", "remove", w.Dir); err != nil {
			return w, err
		}
	}
	args := []string{"worktree", "add", "--no-checkout", "-b", w.Branch, w.Dir, "HEAD"}
	if r.has(ctx, "refs/heads/"+w.Branch) {
		args = []string{"worktree", "add", "--no-checkout", w.Dir, w.Branch}
	}
	if err := r.do(ctx, args...); err != nil {
		return w, fmt.Errorf("%w; if %s is checked out elsewhere, choose another name", err, w.Branch)
	}
	// The checkout is a step of its own, as the configuration may differ in there.
	inside, err := openUnfiltered(ctx, env, w.Dir)
	if err == nil {
		err = inside.do(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
	}
	if err != nil { // half a checkout must not be reused
		_ = r.do(context.WithoutCancel(ctx), "worktree", "remove", "--force", w.Dir)
	}
	return w, err
}

// makeWorktreesDir makes a folder that git ignores, through no link out of root.
func makeWorktreesDir(root string) (string, error) {
	top, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer top.Close()
	if err := top.MkdirAll(WorktreesDir, 0o777); err != nil {
		return "", fmt.Errorf("%w; %s must be a folder inside the repository", err, WorktreesDir)
	}
	if _, err := top.Stat(WorktreesDir + "/.gitignore"); err != nil {
		if err := top.WriteFile(WorktreesDir+"/.gitignore", []byte("/*\n"), 0o666); err != nil {
			return "", err
		}
	}
	return filepath.EvalSymlinks(filepath.Join(root, WorktreesDir))
}

// lockWorktrees allows one change at a time, since git fails when it meets a worktree
// that is half made.
func lockWorktrees(ctx context.Context, parent string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(parent, ".gitignore"), flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// RemoveIfUnchanged removes the worktree and its branch, unless they hold a commit
// or a file, even an ignored one, that is nowhere else.
func (w Worktree) RemoveIfUnchanged(ctx context.Context, env environ.Env) (removed bool, err error) {
	if root, _ := Root(w.Dir); root != w.Dir || Branch(w.Dir) != w.Branch {
		return false, nil
	}
	unlock, err := lockWorktrees(ctx, filepath.Dir(w.Dir))
	if err != nil {
		return false, err
	}
	defer unlock()
	inside, err := openUnfiltered(ctx, env, w.Dir)
	if err != nil {
		return false, err
	}
	if own, err := inside.hasOwnCommits(ctx, w.Branch); own || err != nil {
		return false, err
	}
	if own, err := inside.hasOwnFiles(ctx); own || err != nil {
		return false, err
	}
	outside, err := open(env, filepath.Dir(w.Dir))
	if err != nil {
		return false, err
	}
	if err := inside.do(ctx, "worktree", "remove", w.Dir); err != nil {
		return false, err
	}
	return true, outside.do(ctx, "branch", "-D", w.Branch)
}

// hasOwnCommits reports whether the worktree is, or ever was, at a commit that only
// it and its branch remember.
func (r repo) hasOwnCommits(ctx context.Context, branch string) (bool, error) {
	visited, err := r.output(ctx, math.MaxInt32, "rev-list", "--walk-reflogs", "HEAD", "refs/heads/"+branch, "--")
	if err != nil {
		return false, err
	}
	r.stdin = strings.NewReader(visited)
	own, err := r.output(ctx, maxOutput, "rev-list", "-1", "--stdin", "HEAD",
		"--not", "--exclude="+branch, "--branches", "--tags", "--remotes", "main-worktree/HEAD", "--")
	return own != "", err
}

// hasOwnFiles reports whether a file is changed, or is one that git does not watch.
func (r repo) hasOwnFiles(ctx context.Context) (own bool, err error) {
	if status, err := r.runStatus(ctx, 1, "--porcelain", "--untracked-files=no"); status != "" || err != nil {
		return true, err
	}
	list, err := r.output(ctx, math.MaxInt32, "ls-files", "-v", "-z")
	if err != nil {
		return false, err
	}
	watched := map[string]bool{".git": true}
	for entry := range strings.SplitSeq(list, "\x00") {
		if name, ok := strings.CutPrefix(entry, "H "); ok {
			watched[name] = true
		}
	}
	err = fs.WalkDir(os.DirFS(r.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !watched[name] {
			own = true
			return fs.SkipAll
		}
		return err
	})
	return own, err
}

func (r repo) has(ctx context.Context, revision string) bool {
	return r.do(ctx, "rev-parse", "--verify", "--quiet", revision+"^{commit}") == nil
}

func (r repo) do(ctx context.Context, args ...string) error {
	if _, err := r.output(ctx, maxOutput, args...); err != nil {
		return fmt.Errorf("git %s: %w", strings.Join(args, " "), err)
	}
	return nil
}
