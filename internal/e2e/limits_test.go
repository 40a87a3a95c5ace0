package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func TestAWorktreeLiftsNoRuleOrHook(t *testing.T) {
	p := newProject(t)
	p.sh(`git init -qb trunk; mkdir secrets; echo HIDDEN >secrets/k; git add .; git -c user.name=T -c user.email=t@example.com commit -qm First`)
	p.write(".claude/settings.local.json", `{"permissions": {"deny": ["Read(/secrets/**)"]}}`)
	p.write(filepath.Join(p.home, ".skiff/settings.json"), `{"permissions": {"deny": ["Read(.env)"]}}`)
	p.write("guard.sh", "echo GUARD >&2; exit 2")
	p.write("conf/k", "HIDDEN")
	dotenv := p.write(".env", "HIDDEN")
	p.withHooks("PreToolUse Bash", `test -f "$CLAUDE_PROJECT_DIR"/guard.sh && exit 2`)
	p.AllowedTools, p.DisallowedTools = []string{"Read", "Bash"}, []string{"Read(./conf/k)"}
	tries := blocks(read("secrets/k"), read(filepath.Join(p.Dir, "conf/k")), read(dotenv), bash("true"))
	u := p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")), tries, say("done"), say("ok")).completed()
	for i, result := range u.requests[2].Results() {
		if !result.IsError {
			t.Errorf("call %d gave %q", i, result.Content.Text())
		}
	}
}

func TestAnAllowRuleHoldsInAWorktree(t *testing.T) {
	p := newProject(t)
	p.sh(`git init -qb trunk; git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m First`)
	p.write(".claude/settings.local.json", `{"permissions": {"allow": ["Edit(/src/**)"]}}`)
	p.AllowedTools, p.Trust = nil, true
	tries := func() modeltest.Step { return blocks(write("src/a"), write("docs/src/a")) }
	u := p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")), tries(), say("done"), say("ok")).completed()
	if results := u.requests[2].Results(); results[0].IsError || !results[1].IsError {
		t.Errorf("the sub-agent got %+v", results)
	}
	p.Worktree = new("side")
	if ran := p.run("go", tries(), say("ok")).ran(); ran != "+-" {
		t.Errorf("ran %s", ran)
	}
}

func TestABackgroundChildDoesNotKeepASkillsTools(t *testing.T) {
	p := newGuardedProject(t)
	p.Attended, p.Awake = true, true
	p.userFile("skills/ship/SKILL.md", "---\ndescription: d\nallowed-tools: Write\n---\nOUTER")
	started, release := make(chan struct{}), make(chan struct{})
	c := p.open(blocks(delegate("", "JOB", "run_in_background", true)), forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		switch {
		case strings.Contains(r.Text(), "OUTER"):
			<-started
		case len(r.Results()) == 0:
			close(started)
			<-release
			return blocks(write("made"))
		}
		return say("ok")
	})))
	c.ask("/ship").completed()
	close(release)
	for e := range c.Events(t.Context()) {
		if e.Type == message.QuestionAsked {
			_ = c.Answer(e.Question.ID, message.Answer{})
		} else if e.Type == message.TurnEnded {
			break
		}
	}
	if p.read("made") != "" {
		t.Error("the child wrote unasked after the skill's turn")
	}
}
