package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
)

const firstCommit = `git init -qb trunk; git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m First`

func TestAnIsolatedAgentAndItsChildrenStayInTheWorktree(t *testing.T) {
	p := newProject(t)
	p.sh(firstCommit)
	stray := filepath.Join(p.Dir, "stray")
	p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")), blocks(write(stray)), blocks(delegate("", "INNER")),
		blocks(bash("echo x >"+stray), write("kept")), say("done"), say("done"), say("ok")).completed()
	kept, _ := filepath.Glob(filepath.Join(p.Dir, ".claude/worktrees/*/kept"))
	if p.read("stray") != "" || len(kept) != 1 {
		t.Errorf("the main checkout has %q, and the worktree %v", p.read("stray"), kept)
	}
}

func TestHooksMakeAndRemoveAWorktree(t *testing.T) {
	p := newProject(t)
	tree := filepath.Join(t.TempDir(), "tree")
	p.withHooks("WorktreeCreate", "cat >created; mkdir "+tree+"; echo READY >"+tree+"/ready; echo noise; echo "+tree,
		"WorktreeRemove", "cat >removed; rm -r "+tree)
	p.Worktree = new("side")
	u := p.run("go", blocks(bash("cat ready")), say("ok")).completed()
	wantText(t, u.results()[0].Content.Text(), "READY")
	wantText(t, p.read("created"), `"name":"side"`)
	wantText(t, p.read("removed"), `/tree"`)
}

func TestScrubbingReachesTheHooksOfAWorktree(t *testing.T) {
	p := newProject(t)
	tree := filepath.Join(t.TempDir(), "tree")
	p.withHooks("WorktreeCreate", "env >created; mkdir "+tree+"; echo "+tree, "WorktreeRemove", "env >removed; rm -r "+tree)
	p.setenv("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=1", "OPENAI_API_KEY=OWN-KEY", "AWS_SECRET_ACCESS_KEY=CLOUD-KEY", "OTHER=KEPT")
	p.Worktree = new("side")
	p.run("go", say("ok")).completed()
	for _, name := range []string{"created", "removed"} {
		wantText(t, p.read(name), "KEPT")
		wantNoText(t, p.read(name), "OWN-KEY", "CLOUD-KEY")
	}
}

func TestGitsProgramsGetNoKeyWhenAWorktreeIsMade(t *testing.T) {
	p := newProject(t)
	p.sh(`git init -qb trunk; echo 'a filter=mine' >.gitattributes; echo x >a; git add a .gitattributes
		git -c user.name=T -c user.email=t@example.com commit -qm First; git config filter.mine.smudge "env >$PWD/seen; cat"`)
	p.setenv("OPENAI_API_KEY=OWN-KEY", "OTHER=KEPT")
	p.Trust = true
	p.Worktree = new("side")
	p.run("go", say("ok")).completed()
	wantText(t, p.read("seen"), "KEPT")
	wantNoText(t, p.read("seen"), "OWN-KEY")
}

func TestAFailedHookMakesNoWorktree(t *testing.T) {
	for hook, want := range map[string]string{"mkdir tree; echo tree; echo BROKEN >&2; exit 1": "BROKEN", "true": "named no folder"} {
		p := newProject(t)
		p.sh(firstCommit)
		p.withHooks("WorktreeCreate", hook)
		u := p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")), say("ok")).completed()
		wantText(t, u.results()[0].Content.Text(), want)
	}
}

func TestASessionIsBoundByItsParentsWorktree(t *testing.T) {
	p := newProject(t)
	p.sh(firstCommit)
	p.Worktree = new("side")
	parent := p.open()
	p.Worktree = nil
	p.Parent = parent.Session
	u := p.run("go", blocks(write("stray")), say("ok")).completed()
	wantText(t, u.results()[0].Content.Text(), "isolated")
}

func TestAWorktreeHasTheLocalInstructionsOfItsFolder(t *testing.T) {
	for _, included := range []string{"", "CLAUDE.local.md"} {
		p := newProject(t)
		p.sh(firstCommit)
		p.write(".gitignore", "CLAUDE.local.md")
		p.write(".worktreeinclude", included)
		p.write("sub/CLAUDE.local.md", "THE RULE")
		p.Trust = true
		p.Dir = filepath.Join(p.Dir, "sub")
		p.Worktree = new("side")
		if text := p.run("go", say("ok")).last().Text(); strings.Count(text, "THE RULE") != 1 {
			t.Errorf("with %q included, the model is sent %s", included, text)
		}
	}
}

func TestTheModelIsToldWhatItsWorktreeLacks(t *testing.T) {
	p := newProject(t)
	p.write(".gitattributes", "*.dat filter=seal")
	p.write("a.dat", "x")
	p.sh("git init -qb trunk; git config filter.seal.clean cat; git add .; " + firstCommit)
	p.Trust = false
	u := p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")), say("done"), say("ok")).completed()
	wantNoText(t, u.requests[0].Text(), "You work in a worktree")
	wantText(t, u.requests[1].Text(), "You work in a worktree", `such as "a.dat"`)
}

// needsIsolation skips a test on a system that cannot isolate commands, unless the sandbox's tests are required.
func (u *turn) needsIsolation() {
	u.t.Helper()
	if strings.Contains(u.warnings(), "cannot make your checkout read-only") && os.Getenv("SKIFF_TEST_SANDBOX") == "" {
		u.t.Skip(u.warnings())
	}
}

func TestAnIsolatedAgentsScriptCannotChangeTheCheckout(t *testing.T) {
	p := newProject(t)
	p.write("kept", "text")
	p.write("script", "echo x >own; cd "+p.Dir+"; echo x >stray; rm kept")
	p.sh(firstCommit)
	script := "sh " + p.Dir + "/script"
	u := p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")),
		blocks(bash("ls"), bash("touch first"), bash(script), bash("to="+p.Dir+"; echo x >$to/stray"), call("Bash", input{"command": script, "tty": true})),
		say("done"), say("ok")).completed()
	u.needsIsolation()
	own, _ := filepath.Glob(filepath.Join(p.Dir, ".claude/worktrees/*/own"))
	if p.read("stray") != "" || p.read("kept") != "text" || len(own) != 1 {
		t.Errorf("the checkout has %q and %q, and the worktree %v", p.read("stray"), p.read("kept"), own)
	}
	wantText(t, u.requests[2].Text(), "Commands cannot change "+p.Dir)
	wantNoText(t, u.warnings(), "outside the worktree")
}

func TestLeavingTheIsolationAsksEvenInBypassMode(t *testing.T) {
	p := newProject(t)
	p.Mode = message.ModeBypass
	p.setenv("IS_SANDBOX=1")
	p.write("script", "echo x >"+p.Dir+"/stray")
	p.sh(firstCommit)
	p.Worktree = new("side")
	u := p.run("go", blocks(call("Bash", input{"command": "sh " + p.Dir + "/script", "dangerouslyDisableSandbox": true})), say("ok")).completed()
	u.needsIsolation()
	wantText(t, u.results()[0].Content.Text(), "outside the sandbox")
	if p.read("stray") != "" {
		t.Error("the script ran")
	}
}

func TestWhatAnExcludedCommandChangesOutsideItsWorktreeIsTold(t *testing.T) {
	p := newProject(t)
	p.write(p.home+"/.skiff/settings.json", `{"sandbox": {"excludedCommands": ["sh"]}}`)
	p.write("gone/file", "text")
	p.write("kept", "text")
	p.write("script", "cd "+p.Dir+"; echo x >stray; rm -r gone")
	p.sh(firstCommit + "; git add -A; touch -t 200101010000 kept script")
	u := p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")), blocks(bash("sh "+p.Dir+"/script")), say("done"), say("ok")).completed()
	want := "2 files outside the worktree changed while its commands ran: " + p.Dir + "/gone/file, " + p.Dir + "/stray"
	wantText(t, u.warnings(), want)
	wantText(t, u.last().Text(), want)
}
