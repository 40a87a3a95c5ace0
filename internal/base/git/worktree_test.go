//go:build unix

package git_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/skiff/skiff/internal/base/git"
)

func newProject(t *testing.T) repo {
	r := newRepo(t)
	r.write("sub/a.txt", "a")
	r.write(".gitignore", "*.log")
	r.commit("First")
	return r
}

func (r repo) addWorktree(name string) (git.Worktree, repo) {
	r.t.Helper()
	w, err := git.AddWorktree(r.t.Context(), r.env, r.dir, name)
	r.check(err)
	r.dir = w.Dir
	return w, r
}

func TestAWorktreeIsRemovedOnlyIfNothingWouldBeLost(t *testing.T) {
	for name, work := range map[string]func(repo){
		"nothing":      func(repo) {},
		"edit":         func(in repo) { in.write("sub/a.txt", "b") },
		"new file":     func(in repo) { in.write("sub/new", "") },
		"ignored file": func(in repo) { in.write("x.log", "") },
		"commit":       func(in repo) { in.commit("Mine") },
		"lost commit":  func(in repo) { in.commit("Mine"); in.git("reset", "--hard", "HEAD~") },
		"new branch":   func(in repo) { in.git("checkout", "-b", "other") },
		"hidden edit":  func(in repo) { in.git("update-index", "--assume-unchanged", "sub/a.txt"); in.write("sub/a.txt", "b") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newProject(t)
			w, in := r.in("sub").addWorktree("w")
			same(t, in.git("status", "--short", "--branch")+r.git("status", "--short"), "## worktree-w")
			work(in)
			removed, err := w.RemoveIfUnchanged(t.Context(), r.env)
			r.check(err)
			_, err = os.Stat(w.Dir)
			want := name == "nothing"
			same(t, []bool{removed, err != nil, r.git("branch", "--list", w.Branch) == ""}, []bool{want, want, want})
		})
	}
}

func TestAWorktreeOfTheSameNameGoesOn(t *testing.T) {
	t.Parallel()
	r := newProject(t)
	first, in := r.addWorktree("w")
	commit := in.commit("Mine")
	in.write("draft", "")
	again, _ := r.addWorktree("w")
	same(t, again, first)
	same(t, in.git("status", "--short"), "?? draft")

	r.check(os.RemoveAll(first.Dir))
	r.addWorktree("w")
	same(t, in.git("log", "--oneline", "-1")+in.git("status", "--short"), commit)
}

func TestWorktreesComeAndGoSideBySide(t *testing.T) {
	t.Parallel()
	r := newProject(t)
	var all sync.WaitGroup
	for i := range 4 {
		all.Go(func() {
			w, err := git.AddWorktree(t.Context(), r.env, r.dir, fmt.Sprint("w", i))
			if err == nil {
				_, err = w.RemoveIfUnchanged(t.Context(), r.env)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	same(t, r.git("branch"), "* trunk")
}

func TestAWorktreeRunsNoHookOrFilter(t *testing.T) {
	t.Parallel()
	r := newProject(t)
	program := r.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch \"$0.ran\"\n")
	r.write(".git/info/attributes", "* filter=x")
	r.git("config", "filter.x.smudge", program)
	r.git("config", "filter.x.clean", program)
	w, in := r.addWorktree("w")
	in.age("sub/a.txt")
	removed, err := w.RemoveIfUnchanged(t.Context(), r.env)
	r.check(err)
	if _, err := os.Stat(program + ".ran"); err == nil || !removed {
		t.Errorf("ran: %t, removed: %t", err == nil, removed)
	}
}

func TestWorktreesThatCannotBeMade(t *testing.T) {
	t.Parallel()
	r, linked := newProject(t), newProject(t)
	r.write(".claude/worktrees/taken/mine", "")
	linked.check(os.Symlink(t.TempDir(), linked.in(".claude").dir))
	for _, c := range []struct{ dir, name, want string }{
		{r.dir, "../out", "cannot name"},
		{r.dir, "-f", "cannot name"},
		{r.dir, "taken", "exists and is no worktree"},
		{linked.dir, "w", "must be a folder inside the repository"},
		{newRepo(t).dir, "w", "no commit"},
		{t.TempDir(), "w", "not in a git repository"},
	} {
		if _, err := git.AddWorktree(t.Context(), r.env, c.dir, c.name); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
