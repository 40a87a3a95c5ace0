package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func TestACommandGrantsItsToolsForOneTurn(t *testing.T) {
	p := newGuardedProject(t)
	p.userFile("commands/fix.md", "---\nallowed-tools: Bash(touch *)\nmodel: opus\n---\nFix $ARGUMENTS after !`touch -c x; echo BANG-$((6*(3+4))) $ARGUMENTS` with @notes")
	p.userFile("commands/risky.md", "!`touch risky`")
	p.write("notes", "NOTES")
	c := p.open(blocks(bash("touch a")), say("ok"), blocks(bash("touch b")), say("ok"))

	u := c.ask("/fix it; touch injected").completed()
	wantText(t, u.requests[0].Model+u.requests[0].Text(), "opus", "Fix it; touch injected", "BANG-42 it; touch injected", "NOTES")
	if later := c.ask("go"); u.ran()+later.ran() != "+-" || !strings.Contains(later.last().Model, "sonnet") {
		t.Errorf("ran %s and then %s, on %s", u.ran(), later.ran(), later.last().Model)
	}
	c.ask("/risky").ended(message.CommandFailed)
	wantNoText(t, p.sh("ls"), "injected", "risky")
}

func TestAnUntrustedProjectsSkillIsOnlyText(t *testing.T) {
	p := newGuardedProject(t)
	secret := p.write(p.home+"/secret", "PRIVATE")
	p.write(".claude/skills/x/SKILL.md", "---\ndescription: d\nallowed-tools: Bash Read\n---\nBODY !`touch bang` @"+secret)
	u := p.run("/x", blocks(bash("touch a")), say("ok")).completed()
	if wantText(t, u.last().Text()+u.warnings(), "BODY", "was not run", "--trust"); u.ran() != "-" {
		t.Errorf("ran %s", u.ran())
	}
	wantNoText(t, p.sh("ls")+string(u.last().Body), "bang\n", "PRIVATE")

	p.Trust = true
	p.run("/x", say("ok")).completed()
	wantText(t, p.sh("ls"), "bang")
}

func TestAPluginsCommandRunsItsOwnScript(t *testing.T) {
	p, plugin := newGuardedProject(t), newProject(t)
	plugin.write(".claude-plugin/plugin.json", `{"name": "kit"}`)
	plugin.write("commands/go.md", "---\nallowed-tools: Bash(sh ${CLAUDE_PLUGIN_ROOT}/run:*)\n---\n```!\nsh \"${CLAUDE_PLUGIN_ROOT}/run\" $ARGUMENTS\n```")
	plugin.write("run", `echo "SECOND=$2"`)
	p.PluginDirs = []string{plugin.Dir}
	wantText(t, p.run(`/kit:go a "b c"`, say("ok")).completed().last().Text(), "SECOND=b c")
}

func TestWhatASkillTakesAwayAndWhoMayCallIt(t *testing.T) {
	p := newProject(t)
	p.userFile("skills/look/SKILL.md", "---\nuser-invocable: false\ndisallowed-tools: Bash(touch *)\n"+
		"hooks:\n  PostToolUse:\n  - matcher: Bash\n    hooks: [{type: command, command: touch hooked}]\n---\nLook.\n\nSKILL BODY")
	c := p.open(use("Skill", input{"skill": "/look"}), blocks(bash("touch a")), say("ok"), blocks(bash("touch b")), say("ok"))
	u := c.ask("/look").completed()
	wantNoText(t, u.requests[0].Text(), "SKILL BODY")
	if later := c.ask("go").completed(); u.ran()+later.ran() != "+-+" {
		t.Errorf("ran %s and then %s", u.ran(), later.ran())
	}
	wantText(t, p.sh("ls"), "hooked")
}

func TestWhatIsLoadedCostsNothingUntilThenAndOutlivesSummaries(t *testing.T) {
	p := newProject(t)
	p.withWindow(40_000)
	p.userFile("skills/ship/SKILL.md", "---\ndescription: ABOUT SHIPPING\n---\nSKILL BODY")
	p.userFile("skills/mine/SKILL.md", "---\ndescription: FOR THE USER\ndisable-model-invocation: true\n---\nx")
	p.write("pkg/CLAUDE.md", "NESTED RULE")
	p.write(".claude/rules/go.md", "---\npaths: \"**/*.go\"\n---\nGO RULE")
	p.write("pkg/a.go", "package a")
	p.write("pkg/b.go", "package a")
	loads := blocks(call("Skill", input{"skill": "ship"}), call("Skill", input{"skill": "mine"}), call("ToolSearch", input{"query": "notebook"}), read("pkg/a.go"), read("pkg/b.go"))
	u := p.run("go", append([]modeltest.Step{loads}, job(20, 2500, 100)...)...).completed()

	lazy := []string{"SKILL BODY", "NESTED RULE", "GO RULE", "notebook_path"}
	wantText(t, u.requests[0].Text(), "ABOUT SHIPPING", "NotebookEdit")
	wantNoText(t, string(u.requests[0].Body), append(lazy, "FOR THE USER")...)
	wantText(t, u.last().Text(), append(lazy, "ABOUT SHIPPING")...)
	if !strings.HasPrefix(u.ran(), "+-+++") || !extends(u.requests[1], u.requests[0]) || strings.Count(u.requests[1].Text(), "NESTED RULE") != 1 || len(u.sides) == 0 {
		t.Errorf("ran %s, with %d summaries", u.ran(), len(u.sides))
	}
}

func TestAForkedSkillRunsInASubagent(t *testing.T) {
	p := newProject(t)
	p.userFile("skills/dig/SKILL.md", "---\ndescription: d\ncontext: fork\nagent: Explore\n---\nDIG FOR $0")
	u := p.run("OUTER", use("Skill", input{"skill": "dig", "args": "gold"}), say("FOUND"), say("ok")).completed()
	wantText(t, u.requests[1].Text(), "DIG FOR gold")
	wantText(t, u.last().Text(), "FOUND")
	wantNoText(t, u.last().Text(), "DIG FOR")
}

func TestStylesAttributionAndPlugins(t *testing.T) {
	p := newProject(t)
	plugin := newProject(t)
	plugin.write(".claude-plugin/plugin.json", `{"name": "kit"}`)
	plugin.write("commands/hi.md", "FROM THE PLUGIN")
	plugin.write("hooks/hooks.json", `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo ROOT=$CLAUDE_PLUGIN_ROOT"}]}]}}`)
	p.userFile("output-styles/pirate.md", "---\nname: Pirate\nkeep-coding-instructions: true\n---\nSAY ARR")
	p.userFile("output-styles/poet.md", "---\nname: Poet\nkeep-coding-instructions: false\n---\nRHYME")
	p.PluginDirs, p.Settings = []string{plugin.Dir}, `{"outputStyle": "pirate", "attribution": {"commit": "TRAILER"}}`

	c := p.open(say("ok"))
	wantText(t, c.ask("/kit:hi").completed().last().Text(), "FROM THE PLUGIN", "ROOT="+plugin.Dir, "SAY ARR", "TRAILER", "# Git")
	if !slices.ContainsFunc(c.Commands(), func(c message.Command) bool { return c.Name == "kit:hi" }) {
		t.Errorf("commands %+v", c.Commands())
	}
	p.Settings = `{"outputStyle": "Poet"}`
	if system := p.run("go", say("ok")).last().System; system[0] != "RHYME" {
		t.Errorf("the system prompt is %q", system)
	}
}

func TestTheListsOfSkillsAndAgentsSayWhatTheyAre(t *testing.T) {
	p := newProject(t)
	wantNoText(t, p.run("go", say("ok")).last().Text(), "Skill tool")
	p.write(".claude/skills/ship/SKILL.md", "Ships it.")
	wantText(t, p.run("go", say("ok")).last().Text(), "Skill tool loads:\n- ship", "Agent tool:\n- general-purpose")
}
