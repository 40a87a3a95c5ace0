//go:build unix

package git_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/git"
)

type repo struct {
	t   testing.TB
	dir string
	env environ.Env
}

func newRepo(t testing.TB) repo {
	r := repo{t, t.TempDir(), environ.Env{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}
	r.git("init", "-b", "trunk")
	r.git("config", "--global", "user.name", "Ada")
	r.git("config", "--global", "user.email", "ada@example.com")
	return r
}

func (r repo) in(name string) repo {
	r.dir = filepath.Join(r.dir, name)
	return r
}

func (r repo) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r repo) try(args ...string) (string, error) {
	cmd, err := r.env.Command(r.t.Context(), r.dir, "git", args...)
	r.check(err)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	out, err := r.try(args...)
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (r repo) write(name, content string) string {
	path := filepath.Join(r.dir, name)
	r.check(os.MkdirAll(filepath.Dir(path), 0o755))
	r.check(os.WriteFile(path, []byte(content), 0o755))
	return path
}

func (r repo) commit(subject string) string {
	r.git("add", ".")
	r.git("commit", "--allow-empty", "-m", subject)
	return r.git("rev-parse", "--short", "HEAD") + " " + subject
}

// age makes git read a file again to learn whether it changed.
func (r repo) age(name string) {
	r.check(os.Chtimes(filepath.Join(r.dir, name), time.Time{}, time.Unix(1e9, 0)))
}

func (r repo) describe() git.State {
	r.t.Helper()
	state, ok := git.Describe(r.t.Context(), r.env, r.dir)
	if !ok {
		r.t.Fatal("found no repository")
	}
	return state
}

func (r repo) files() (names []string) {
	r.check(git.Files(r.t.Context(), r.env, r.dir, func(name string) bool {
		names = append(names, name)
		return true
	}))
	return names
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDescribe(t *testing.T) {
	r := newRepo(t)
	r.write("é.txt", "one")
	same(t, r.describe(), git.State{Branch: "trunk", User: "Ada", Status: "?? é.txt"})

	want := git.State{Branch: "trunk", MainBranch: "trunk", User: "Ada"}
	for i := range 6 {
		want.Commits = slices.Insert(want.Commits, 0, r.commit(fmt.Sprint("Step ", i)))
	}
	want.Commits = want.Commits[:5]
	same(t, r.describe(), want)

	r.git("config", "color.ui", "always")
	r.git("switch", "-c", "fix/it")
	r.git("update-ref", "refs/remotes/origin/develop", "HEAD")
	r.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
	r.write("é.txt", "two")
	want.Branch, want.MainBranch, want.Status = "fix/it", "develop", " M é.txt"
	same(t, r.describe(), want)

	r.git("switch", "--detach")
	want.Branch = "HEAD"
	same(t, r.describe(), want)

	r.env = append(r.env, "GIT_DIR="+t.TempDir(), "GIT_INDEX_FILE=absent")
	same(t, r.describe(), want)
}

func TestLinkedWorkTree(t *testing.T) {
	r := newRepo(t)
	r.write("sub/a.txt", "")
	r.commit("First")
	r.git("worktree", "add", "linked")
	root, _ := git.Root(r.in("linked/sub").dir)
	same(t, root, r.in("linked").dir)
	same(t, r.in("linked/sub").describe().Branch, "linked")
	same(t, r.in("linked/sub").files(), []string{"a.txt"})
}

func TestNoRepository(t *testing.T) {
	r := newRepo(t)
	if _, ok := git.Describe(t.Context(), nil, r.dir); ok {
		t.Error("described a repository without git")
	}
	r.check(os.Remove(filepath.Join(r.dir, ".git/HEAD")))
	if _, ok := git.Describe(t.Context(), r.env, r.dir); ok {
		t.Error("described a broken repository")
	}
	if root, ok := git.Root(t.TempDir()); ok {
		t.Errorf("found a root at %s", root)
	}
}

func TestLongTextIsCut(t *testing.T) {
	r := newRepo(t)
	r.commit("\x1b]0;title\a" + strings.Repeat("long ", 1000))
	for i := range 300 {
		r.write(fmt.Sprint(strings.Repeat("é", 50), i), "")
	}
	state := r.describe()
	if n := utf8.RuneCountInString(state.Status); n > 2000 || n < 1900 || state.StatusUnknown || !strings.HasSuffix(state.Status, "for the rest)") {
		t.Errorf("status of %d characters: %q", n, state.Status)
	}
	if commit := state.Commits[0]; len(commit) > 200 || strings.ContainsAny(commit, "\x1b\a") {
		t.Errorf("commit %q", commit)
	}
}

func TestDescribeReturnsWhatItHasWhenTimeIsUp(t *testing.T) {
	r := newRepo(t)
	commit := r.commit("First")
	r.check(syscall.Mkfifo(filepath.Join(r.dir, ".gitignore"), 0o644)) // git status waits on it for ever
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	state, ok := git.Describe(ctx, r.env, r.dir)
	same(t, ok, true)
	same(t, state, git.State{Branch: "trunk", MainBranch: "trunk", User: "Ada", StatusUnknown: true, Commits: []string{commit}})
}

func TestIndexIsLeftAlone(t *testing.T) {
	r := newRepo(t)
	r.write("a.txt", "a")
	r.commit("First")
	r.age("a.txt")
	index := filepath.Join(r.dir, ".git/index")
	before, err := os.ReadFile(index)
	r.check(err)
	r.describe()
	after, err := os.ReadFile(index)
	r.check(err)
	same(t, after, before)
}

func TestConfiguredProgramsNeverRun(t *testing.T) {
	filter := func(name, key string) func(repo, string) {
		return func(r repo, program string) {
			r.write(".gitattributes", "*.txt filter="+name+"\n")
			r.git("config", "filter."+name+"."+key, program)
			r.git("config", "filter."+name+".required", "true")
			r.age("a.txt")
		}
	}
	traps := map[string]func(r repo, program string){
		"fsmonitor":       func(r repo, program string) { r.git("config", "core.fsmonitor", program) },
		"clean filter":    filter("x", "clean"),
		"process filter":  filter("x", "process"),
		"odd filter name": filter("A=b.c", "clean"),
		"nameless filter": filter("", "clean"),
		"included filter": func(r repo, program string) {
			r.write(".git/info/attributes", "* filter=x\n")
			r.git("config", "include.path", r.write("more", "[filter \"x\"]\nclean = "+program+"\n"))
			r.age("a.txt")
		},
		"hook": func(r repo, program string) {
			r.write(".git/hooks/post-index-change", "#!/bin/sh\n"+program+"\n")
			r.age("a.txt")
		},
		"signature": func(r repo, program string) {
			signed := strings.Replace(r.git("cat-file", "commit", "HEAD"), "\n\n",
				"\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1)
			r.git("update-ref", "HEAD", r.git("hash-object", "-w", "-t", "commit", r.write("signed", signed)))
			r.git("config", "log.showSignature", "true")
			r.git("config", "gpg.program", program)
		},
		"submodule": func(r repo, program string) {
			sub := r.in("sub")
			sub.write("a.txt", "a")
			sub.git("init")
			sub.commit("Inner")
			r.commit("Add it")
			r.git("config", "diff.ignoreSubmodules", "none")
			r.git("config", "status.submoduleSummary", "true")
			filter("inner", "clean")(sub, program)
		},
		"lazy fetch": func(r repo, program string) {
			tree := r.git("rev-parse", "HEAD^{tree}")
			r.git("config", "remote.origin.url", r.dir)
			r.git("config", "remote.origin.promisor", "true")
			r.git("config", "remote.origin.uploadpack", program)
			r.check(os.Remove(filepath.Join(r.dir, ".git/objects", tree[:2], tree[2:])))
		},
	}
	for name, set := range traps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t)
			r.write("a.txt", "a")
			r.write("dir/b", "b")
			r.commit("First")
			program := r.write(".git/program", "#!/bin/sh\ntouch \"$0.ran\"\nexit 1\n")
			ran := func() bool { _, err := os.Stat(program + ".ran"); return err == nil }
			set(r, program)

			state := r.describe()
			r.files()
			git.Ignored(t.Context(), r.env, r.in("dir").dir)
			if ran() {
				t.Fatal("the program ran")
			}
			if len(state.Commits) == 0 || state.StatusUnknown != (name == "lazy fetch") {
				t.Errorf("state is %+v", state)
			}

			_, _ = r.try("status")
			_, _ = r.try("log")
			if !ran() {
				t.Error("plain git does not run the program either, so this proves nothing")
			}
		})
	}
}

func TestConfiguredWorkTreeIsNotListed(t *testing.T) {
	r := newRepo(t)
	r.write("mine", "")
	other := repo{t, t.TempDir(), nil}
	other.write("private", "")
	r.git("config", "core.worktree", other.dir)
	same(t, r.describe().Status, "?? mine")
	same(t, r.files(), []string{"mine"})
}

func TestFilesAreThoseOnDiskAndNotIgnored(t *testing.T) {
	r := newRepo(t)
	for _, name := range []string{"kept", "deleted", "build/deep/tracked"} {
		r.write(name, "")
	}
	r.commit("First")
	r.check(os.Remove(filepath.Join(r.dir, "deleted")))
	r.write(".gitignore", "build/\n")
	r.write("src/new\nline", "")
	r.git("init", "nested")
	same(t, r.files(), []string{".gitignore", "kept", "nested/", "src/new\nline"})
	for dir, want := range map[string]bool{".": false, "src": false, "build": true, "build/deep": true} {
		if got := git.Ignored(t.Context(), r.env, r.in(dir).dir); got != want {
			t.Errorf("Ignored(%s) = %v", dir, got)
		}
	}
}

func BenchmarkDescribe(b *testing.B) {
	r := newRepo(b)
	for i := range 200 {
		r.write(fmt.Sprintf("d%d/f%d", i%20, i), "text")
	}
	r.commit("First")
	for b.Loop() {
		r.describe()
	}
}

func TestBranchOfASubmoduleThatALinkLeadsTo(t *testing.T) {
	r := newRepo(t)
	r.write(".git/modules/lib/HEAD", "ref: refs/heads/own\n")
	r.write("lib/.git", "gitdir: ../.git/modules/lib\r\n")
	link := filepath.Join(t.TempDir(), "link")
	r.check(os.Symlink(r.in("lib").dir, link))
	if got := git.Branch(link); got != "own" {
		t.Errorf("the branch is %q, want own", got)
	}
}
