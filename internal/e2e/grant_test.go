package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skiff/skiff/message"
)

// updating runs a turn in which the question of a first call is answered with
// updates. Later calls that ask are refused.
func (p *project) updating(updates []message.Update, calls ...message.Block) *turn {
	p.t.Helper()
	p.Attended = true
	c := p.open(blocks(bash("sh -c true")), blocks(calls...), say("ok"))
	defer c.close()
	answer := message.Answer{Allow: true, Updates: updates}
	return c.ask("go", func(e message.Event) {
		if e.Type == message.QuestionAsked {
			if err := c.Answer(e.Question.ID, answer); err != nil {
				p.t.Fatal(err)
			}
			answer = message.Answer{}
		}
	}).completed()
}

func editRule(how message.UpdateType, behavior message.Behavior, to message.Destination, path string) message.Update {
	return message.Update{Type: how, Behavior: behavior, Destination: to, Rules: []message.UpdateRule{{Tool: "Edit", Content: path}}}
}

func TestUpdatesHoldAtOnceAndInFilesLast(t *testing.T) {
	for to, later := range map[message.Destination]string{
		message.ToSession: "-----", "cliArg": "-----",
		message.ToLocalSettings: "+--+-", message.ToProjectSettings: "+--+-", message.ToUserSettings: "+--+-",
	} {
		p, kept, dropped := newGuardedProject(t), newProject(t), newProject(t)
		p.Trust = true
		calls := []message.Block{bash("echo > a"), write("b"), write("c"), read(kept.write("f", "x")), read(dropped.write("f", "x"))}
		u := p.updating([]message.Update{
			editRule(message.AddRules, message.Allow, to, "b"),
			editRule(message.ReplaceRules, message.Allow, to, "a"),
			editRule(message.AddRules, message.Allow, to, "c"),
			editRule(message.RemoveRules, message.Allow, to, "c"),
			{Type: message.AddDirectories, Directories: []string{kept.Dir, dropped.Dir}, Destination: to},
			{Type: message.RemoveDirectories, Directories: []string{dropped.Dir, "gone"}, Destination: to},
			{Type: message.SetMode, Mode: "DontAsk", Destination: to},
		}, calls...)
		if u.ran() != "++--+-" || len(u.of(message.QuestionAsked)) != 1 || u.warnings() != "" {
			t.Errorf("%s: ran %s after %d questions; %s", to, u.ran(), len(u.of(message.QuestionAsked)), u.warnings())
		}
		if saved := p.open().Status().Mode == message.ModeDontAsk; saved != to.IsFile() {
			t.Errorf("%s: the mode was saved: %v", to, saved)
		}
		p.Attended = false
		if u := p.run("go", blocks(calls...), say("ok")); u.ran() != later {
			t.Errorf("%s: the next session ran %s", to, u.ran())
		}
	}
}

func TestAnUpdateChangesOnlyItsDestination(t *testing.T) {
	p := newGuardedProject(t)
	p.Mode = message.ModeAcceptEdits
	p.write(".claude/settings.json", `{"permissions": {"deny": ["Edit(a)", "Edit(b)"]}}`)
	u := p.updating([]message.Update{
		editRule(message.AddRules, message.Deny, message.ToSession, "c"),
		editRule(message.RemoveRules, message.Deny, message.ToSession, "b"),
		editRule(message.RemoveRules, message.Deny, message.ToProjectSettings, "a"),
		editRule(message.ReplaceRules, message.Deny, message.ToUserSettings, "d"),
	}, write("a"), write("b"), write("c"), write("d"))
	if u.ran() != "++---" {
		t.Errorf("ran %s", u.ran())
	}
}

func TestABadUpdateCostsAWarningAndTheRestHold(t *testing.T) {
	p := newGuardedProject(t)
	p.Settings = `{"permissions": {"disableBypassPermissionsMode": "disable"}}`
	if err := os.Chmod(p.write(".claude/settings.json", "{}"), 0o444); err != nil {
		t.Fatal(err)
	}
	u := p.updating([]message.Update{
		{Type: "grantAll"},
		{Type: message.SetMode, Mode: message.ModeBypass, Destination: message.ToUserSettings},
		{Type: message.AddDirectories, Directories: []string{"absent"}},
		editRule(message.AddRules, "maybe", message.ToSession, "b"),
		editRule(message.AddRules, message.Allow, message.ToProjectSettings, "a"),
	}, write("a"), write("b"))
	wantText(t, u.warnings(), "grantAll", "forbid bypass", "no folder", `"maybe"`, "for this session, but cannot save")
	if _, err := os.Stat(filepath.Join(p.home, ".skiff/settings.json")); err == nil || u.ran() != "++-" {
		t.Errorf("ran %s; the user's settings: %v", u.ran(), err)
	}
}

func TestUnderTheManagedLockAnUpdateOnlyTightens(t *testing.T) {
	p, managed := newGuardedProject(t), t.TempDir()
	p.ManagedDir = managed
	p.write(filepath.Join(managed, "managed-settings.json"), `{"allowManagedPermissionRulesOnly": true, "permissions": {"allow": ["Edit(b)"]}}`)
	u := p.updating([]message.Update{
		editRule(message.AddRules, message.Allow, message.ToSession, "a"), editRule(message.AddRules, message.Deny, message.ToSession, "b"),
	}, write("a"), write("b"))
	if wantText(t, u.warnings(), "allowManagedPermissionRulesOnly"); u.ran() != "+--" {
		t.Errorf("ran %s", u.ran())
	}
}

func TestAHookCanSaveAnUpdate(t *testing.T) {
	p := newGuardedProject(t)
	p.withHooks("PermissionRequest", prints(`{"decision": {"behavior": "allow", "updatedPermissions": [
		{"type": "addRules", "behavior": "deny", "rules": [{"toolName": "Edit", "ruleContent": "b"}], "destination": "projectSettings"}]}}`))
	u := p.run("go", blocks(write("a"), write("b")), say("ok"))
	if wantText(t, p.read(".skiff/settings.json"), `"Edit(b)"`); u.ran() != "+-" {
		t.Errorf("ran %s", u.ran())
	}
}

func TestASuggestionSavedInASubfolderMatchesNextTime(t *testing.T) {
	for entry, file := range map[string]string{"cli": "../.skiff/settings.local.json", "sdk-ts": ".skiff/settings.local.json"} {
		p := newGuardedProject(t)
		p.write(".git", "")
		p.Dir, p.Attended = filepath.Dir(p.write("sub/a", "")), true
		p.setenv("CLAUDE_CODE_ENTRYPOINT=" + entry)
		c := p.open(blocks(write("b")), say("ok"))
		c.ask("go", func(e message.Event) {
			if e.Type == message.QuestionAsked {
				_ = c.Answer(e.Question.ID, message.Answer{Updates: e.Question.Consent.Suggestions()[:1]})
			}
		})
		p.Attended = false
		if u := p.run("go", blocks(write("b"), write("c")), say("ok")); u.ran() != "+-" || p.read(file) == "" {
			t.Errorf("%s: ran %s, with %q", entry, u.ran(), p.read(file))
		}
	}
}
