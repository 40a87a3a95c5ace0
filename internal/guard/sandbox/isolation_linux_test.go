package sandbox_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/guard/sandbox"
)

// An isolated is a worktree of a fixture's project, in which commands run without a sandbox.
type isolated struct {
	*fixture
	isolation *sandbox.Isolation
}

// underEachMethod runs a test as the system would isolate commands, and again under Landlock.
func underEachMethod(t *testing.T, test func(*testing.T, isolated)) {
	t.Helper()
	for _, method := range []string{"chosen", "landlock"} {
		t.Run(method, func(t *testing.T) {
			f := layOut(t, t.TempDir())
			f.repository()
			f.Env = f.Env.With(map[string]string{"MAIN": f.dir, "TMPDIR": f.root})
			f.host("mkdir sub; echo b >sub/ignored; echo 'ignored\n.claude' >.git/info/exclude; git worktree add -q .claude/worktrees/own; git worktree add -q .claude/worktrees/other")
			f.Originals = []string{f.dir}
			f.Worktree = f.dir + "/.claude/worktrees/own"
			f.box.Configure(f.Options)
			if !sandbox.CanLimitWrites() {
				f.skip(errors.New("this system lacks Landlock"))
			}
			isolation, err := f.box.Isolation()
			must(t, err)
			i := isolated{f, isolation}
			if method == "landlock" {
				i.isolation.UseLandlock()
			}
			test(t, i)
		})
	}
}

func (i isolated) command(script string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = i.Worktree
	cmd.Env = i.isolation.Env(i.Env)
	return cmd
}

func (i isolated) run(script string) (string, error) {
	i.t.Helper()
	var out strings.Builder
	cmd := i.command(script)
	cmd.Stdout = &out
	cmd.Stderr = &out
	must(i.t, i.isolation.Start(cmd, (*exec.Cmd).Start))
	err := cmd.Wait()
	return out.String(), err
}

func TestAnIsolatedCommandCannotChangeTheOriginal(t *testing.T) {
	underEachMethod(t, func(t *testing.T, i isolated) {
		const listing = "find . -path ./.git -prune -o -path ./.claude/worktrees/own -prune -o -printf '%p %y %s\n' | sort; cat a sub/ignored; git status -sb"
		before := i.host(listing)
		for _, script := range []string{
			`echo x >>"$MAIN/a"`, `: >"$MAIN/sub/ignored"`, `echo x >../../../new`, `mkdir "$MAIN/sub/new"`, `rm "$MAIN/a"`,
			`truncate -s0 "$MAIN/a"`, `ln -s a "$MAIN/link"`, `mv a "$MAIN/sub"`, `rm -r "$MAIN/sub"`, `echo x >../other/a`,
			`ln -s "$MAIN/a" link; echo x >link`, `git -C "$MAIN" clean -fx sub`, `mv "$MAIN" "$MAIN-moved"`,
			`cd "$MAIN/sub"; git checkout -q other --ignore-other-worktrees`, `git -C "$MAIN" rm --cached a`,
		} {
			out, err := i.run(script)
			if why, _ := i.isolation.Blocked(out); err == nil || !strings.Contains(why, i.dir) {
				t.Errorf("%s: %v: %s: explained as %q", script, err, out, why)
			}
		}
		if after := i.host(listing); after != before {
			t.Errorf("the original was\n%s\nand is\n%s", before, after)
		}
		i.host("echo mine >>a; git commit -qam mine")
	})
}

func TestAnIsolatedCommandDoesOrdinaryWork(t *testing.T) {
	underEachMethod(t, func(t *testing.T, i isolated) {
		for _, script := range []string{
			`cat "$MAIN/a" >copy; mkdir -p d/e; mv copy d/e; git add -A; git commit -qm copy`,
			`echo x >>a; git stash -q; git stash pop -q; git checkout -qb topic; git commit -qam x; git checkout -q own; git branch -D topic`,
			`git config branch.own.remote origin; git gc -q; git -C "$MAIN" status; git -C "$MAIN" log; git clone -q "$MAIN" clone`,
			`mkdir -p ~/.cache/new; echo x >~/.cache/new/file; echo x >"$MAIN/../outside/file"`,
			`echo x >"$(mktemp)"; echo x >/dev/null; echo x >/dev/stdout`,
		} {
			if out, err := i.run(script); err != nil {
				t.Errorf("%s: %v: %s", script, err, out)
			}
		}
		i.host("mkdir ../later")
		if out, err := i.run(`echo x >"$MAIN/../later/file"`); err != nil {
			t.Errorf("a folder that is newer than the first command: %v: %s", err, out)
		}
	})
}

func TestAnIsolatedCommandSeesTheFilesThatAnEarlierOneHasOpen(t *testing.T) {
	underEachMethod(t, func(t *testing.T, i isolated) {
		// A new folder above the project parts two commands, and other tests make some at any time.
		for range 200 {
			if i.seesAnEarlierCommand() {
				return
			}
		}
		t.Error("no command saw the one before it")
	})
}

func (i isolated) seesAnEarlierCommand() bool {
	server := i.command("read line")
	input, err := server.StdinPipe()
	must(i.t, err)
	must(i.t, i.isolation.Start(server, (*exec.Cmd).Start))
	out, _ := i.run("readlink " + filepath.Join("/proc", strconv.Itoa(server.Process.Pid), "fd/0"))
	input.Close()
	_ = server.Wait()
	return strings.HasPrefix(out, "pipe:")
}

func TestAnIsolatedCommandCanFillTheCachesOfANewHome(t *testing.T) {
	underEachMethod(t, func(t *testing.T, i isolated) {
		i.host("printf '#!/bin/sh\nmkdir -p ~/.npm/x ~/.cache/x\n' >../outside/npm; chmod +x ../outside/npm")
		i.Env = i.Env.With(map[string]string{"HOME": i.root, "PATH": i.outside + ":" + i.Env.Get("PATH")})
		i.box.Configure(i.Options)
		if out, err := i.run("npm"); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
}

func TestAnIsolatedCommandCanUseATemporaryFolderInTheOriginal(t *testing.T) {
	underEachMethod(t, func(t *testing.T, i isolated) {
		i.Env = i.Env.With(map[string]string{"TMPDIR": i.dir + "/sub"})
		i.box.Configure(i.Options)
		if out, err := i.run("mktemp"); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
}

func TestGitWorksOrNothingIsIsolatedWhereItsFolderHoldsTheOriginal(t *testing.T) {
	underEachMethod(t, func(t *testing.T, i isolated) {
		i.host("git clone -q --bare . ../bare; cd ../bare; git worktree add -q first; git worktree add -q first/second")
		i.Originals = []string{i.root + "/bare/first", i.root + "/bare"}
		i.Worktree = i.root + "/bare/first/second"
		i.box.Configure(i.Options)
		cmd := i.command("git config a.b c; git branch -D other")
		if i.isolation.Start(cmd, (*exec.Cmd).Start) == nil {
			must(t, cmd.Wait())
		}
	})
}
