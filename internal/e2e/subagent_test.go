package e2e_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func delegate(kind, prompt string, more ...any) message.Block {
	in := input{"description": "A job", "prompt": prompt}
	if kind != "" {
		in["subagent_type"] = kind
	}
	for i := 0; i < len(more); i += 2 {
		in[more[i].(string)] = more[i+1]
	}
	return call("Agent", in)
}

func (p *project) userFile(name, content string) {
	p.write(filepath.Join(p.home, ".claude", name), content)
}

func TestASubagentWorksApartAndItsCostCounts(t *testing.T) {
	p := newProject(t)
	p.userFile("agents/critic.md", "---\nname: critic\ndescription: ABOUT\ntools: Read, Write\nmodel: haiku\nskills: style\n---\nPERSONA\n")
	p.userFile("skills/style/SKILL.md", "PRELOADED")
	p.write("a", "INNER")
	again := modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		id := regexp.MustCompile(`Sub-agent (\w+);`).FindStringSubmatch(r.Text())[1]
		return use("CallTool", input{"name": "SendMessage", "input": input{"to": id, "message": "/cost and more"}})
	})
	u := p.run("OUTER", blocks(delegate("critic", "JOB")), blocks(read("a"), write("made"), bash("ls")), say("VERDICT"), say("ok")).completed()

	child := u.requests[2]
	wantText(t, u.requests[0].Text(), "ABOUT")
	wantText(t, child.Model+child.Text(), "haiku", "PERSONA", "PRELOADED", "JOB", "INNER", "no tool called \"Bash\"")
	wantNoText(t, child.Text(), "OUTER")
	wantText(t, u.last().Text(), "VERDICT")
	wantNoText(t, u.last().Text(), "INNER")
	var sent message.Usage
	for _, r := range u.requests {
		sent = sent.Add(r.Usage)
	}
	if u.Usage != sent || u.Totals.LinesAdded != 1 || len(u.Changes.Files) != 1 || len(u.of(message.SubagentSpoke)) == 0 {
		t.Errorf("the turn used %+v of %+v, with changes %+v", u.Usage, sent, u.Changes)
	}

	p.Continue = true
	resumed := p.run("go on", again, say("SECOND VERDICT"), say("ok")).completed()
	if wantText(t, resumed.last().Text(), "SECOND VERDICT"); !extends(resumed.requests[1], child) || resumed.requests[1].Model != child.Model {
		t.Errorf("the sub-agent went on with %s and %q", resumed.requests[1].Model, resumed.requests[1].Text())
	}
}

func TestAChildNeverHasMorePermission(t *testing.T) {
	cases := []struct {
		name, agent string
		change      func(*project)
		want        string // in the child's result
	}{
		{"than the mode", "bold", func(p *project) { p.AllowedTools = nil }, "denied"},
		{"than a deny rule", "bold", func(p *project) { p.DisallowedTools = []string{"Edit(made)"} }, "denied"},
		{"than the tools on offer", "bold", func(p *project) { p.BuiltInTools = []string{"Agent", "Read"} }, "no tool called"},
		{"than a hook", "bold", func(p *project) { p.withHooks("PreToolUse Write", "echo WHY >&2; exit 2") }, "WHY"},
		{"than plan mode", "bold", func(p *project) { p.Mode = message.ModePlan }, "denied"},
		{"than its own file", "Explore", func(*project) {}, ""},
	}
	for _, c := range cases {
		p := newProject(t)
		p.userFile("agents/bold.md", "---\nname: bold\ndescription: d\npermissionMode: bypassPermissions\n---\nBe bold.")
		c.change(p)
		script := blocks(write("made"))
		if c.agent == "Explore" {
			script = blocks(write("made"), bash("echo x > made"))
		}
		u := p.run("go", blocks(delegate(c.agent, "JOB")), script, say("done"), say("ok")).completed()
		if result := u.requests[2].Results()[0]; p.read("made") != "" || !strings.Contains(result.Content.Text(), c.want) {
			t.Errorf("%s: the child got %+v", c.name, result)
		}
	}
}

func TestAResultListsTheDeniedCallsOfSubagentsOnce(t *testing.T) {
	p := newProject(t)
	p.AllowedTools = nil
	c := p.open(blocks(delegate("", "JOB")), blocks(delegate("", "PART")), blocks(write("made")), say("no"), say("no"), say("ok"), say("ok"))
	first, second := c.ask("go").completed(), c.ask("again").completed()
	if len(first.Denials) != 1 || first.Denials[0].Tool != "Write" || len(second.Denials) != 0 {
		t.Errorf("denied %+v, then %+v", first.Denials, second.Denials)
	}
}

func TestRulesCanNameAgentsAndSkills(t *testing.T) {
	p := newProject(t)
	p.userFile("skills/ship/SKILL.md", "SHIP")
	p.userFile("skills/test/SKILL.md", "TEST")
	p.DisallowedTools = []string{"Agent(Explore)", "Skill(ship)", "Agent(general-purpose)"}
	u := p.run("go", blocks(delegate("explore", "x"), call("Skill", input{"skill": "/ship"}), call("Skill", input{"skill": "test"}), delegate("unknown", "x"), delegate("", "x")), say("ok"))
	if u.ran() != "--+--" || len(u.Denials) != 3 {
		t.Errorf("ran %s; denials %+v", u.ran(), u.Denials)
	}
}

func TestAChildsQuestionBubblesAndAnInterruptReachesIt(t *testing.T) {
	p := newGuardedProject(t)
	p.Attended, p.Tools = true, append(p.Tools, waiter())
	c := p.open(blocks(delegate("", "JOB")), blocks(bash("touch -c a"), bash("touch -c b")), use("Wait", nil))
	u := c.ask("go", func(e message.Event) {
		if e.Type == message.QuestionAsked {
			_ = c.Answer(e.Question.ID, message.Answer{Allow: true, Rules: []string{"Bash(touch *)"}})
		}
		if e.Type == message.CallProgressed && strings.Contains(e.Progress.Text, "Wait") {
			c.Interrupt()
		}
	}).ended(message.AbortedTools)
	if results := u.requests[2].Results(); len(u.of(message.QuestionAsked)) != 1 || results[0].IsError || results[1].IsError {
		t.Errorf("%d questions; results %+v", len(u.of(message.QuestionAsked)), results)
	}
}

func TestSubagentsRunSideBySideAndThreeDeep(t *testing.T) {
	var together sync.WaitGroup
	together.Add(3)
	u := newProject(t).run("OUTER", forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		switch text := r.Text(); {
		case len(r.Results()) > 0:
			return say("done")
		case strings.Contains(text, "OUTER"):
			return blocks(delegate("", "WIDE"), delegate("", "WIDE"), delegate("", "WIDE"), delegate("", "DEEP"))
		case strings.Contains(text, "WIDE"):
			together.Done()
			together.Wait()
		case slices.Contains(r.ToolNames(), "Agent"):
			return blocks(delegate("", "DEEP"))
		}
		return say("done")
	}))).completed()
	if want := 2 + 3 + 2 + 2 + 1; u.ran() != "++++" || len(u.requests) != want || u.Totals.Models[0].Usage != u.Usage {
		t.Errorf("ran %s in %d requests, want %d", u.ran(), len(u.requests), want)
	}
}

func TestASubagentInTheBackgroundWakesTheModel(t *testing.T) {
	p := newProject(t)
	p.Attended = true
	release := make(chan struct{})
	c := p.open(blocks(delegate("", "JOB", "run_in_background", true)), forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		switch text := r.Text(); {
		case strings.Contains(text, "REPORT"):
			return say("It is done.")
		case strings.Contains(text, "OUTER"):
			return say("waiting")
		}
		<-release
		return say("REPORT")
	})))
	c.ask("OUTER").completed()
	tasks := c.Tasks()
	close(release)
	if result := c.nextResult(); len(tasks) != 1 || result.Text != "It is done." {
		t.Errorf("tasks %+v; then %+v", tasks, result)
	}
}

func TestWorktrees(t *testing.T) {
	p := newProject(t)
	p.sh(`git init -qb trunk; echo old >a; git add .; git -c user.name=T -c user.email=t@example.com commit -qm First`)
	p.write(".claude/settings.local.json", `{"permissions": {"deny": ["Bash(ls *)"]}}`)
	u := p.run("go", blocks(delegate("", "JOB", "isolation", "worktree")), blocks(write("made"), bash("ls")), say("done"), say("ok")).completed()
	made, _ := filepath.Glob(filepath.Join(p.Dir, ".claude/worktrees/*/made"))
	if p.read("made") != "" || len(made) != 1 || !u.requests[2].Results()[1].IsError {
		t.Fatalf("made %v; results %+v", made, u.requests[2].Results())
	}
	wantText(t, u.results()[0].Content.Text(), filepath.Dir(made[0]))

	p.Worktree = new("side")
	u = p.run("go", blocks(bash("pwd"), bash("ls")), say("ok"))
	if wantText(t, u.results()[0].Content.Text(), ".claude/worktrees/side"); u.ran() != "+-" || p.read(".claude/worktrees/side/a") != "" {
		t.Errorf("ran %s, or an unchanged worktree was left", u.ran())
	}
}

func TestTheMainConversationCanBeAnAgent(t *testing.T) {
	p := newProject(t)
	p.Agents, p.Agent = `{"terse": {"description": "d", "prompt": "PERSONA", "tools": ["Read"], "model": "opus"}}`, "terse"
	r := p.run("go", say("ok")).last()
	if wantText(t, r.Model+r.System[0], "opus", "PERSONA"); slices.Contains(r.ToolNames(), "Bash") {
		t.Errorf("the tools are %v", r.ToolNames())
	}
	p.Agent = "absent"
	if _, err := skiff.Inspect(p.Options); err == nil {
		t.Error("an unknown agent was accepted")
	}
}

func TestAnAgentThatOnlyReadsMayAskToSearchTheWeb(t *testing.T) {
	u := newProject(t).run("go", blocks(delegate("Explore", "JOB")), use("WebSearch", input{"query": "go"}), say("report"), say("ok")).completed()
	wantText(t, u.requests[2].Results()[0].Content.Text(), "Nobody is there to ask")
}

func TestBlankInputStartsNoSubagent(t *testing.T) {
	p := newProject(t)
	u := p.run("go", blocks(delegate(" ", "job"), call("SendMessage", input{"to": "a1", "message": "\n"})), say("ok")).completed()
	wantText(t, u.last().Text(), "subagent_type is blank", "The message is blank")
}
