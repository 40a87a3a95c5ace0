package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/tool"
)

const someID = "0b8f6c1e-3c57-4a0e-9d55-6f1d2a7c9e10"

func (p *project) transcript() string {
	return transcript.Store{Home: filepath.Join(p.home, ".skiff"), Dir: p.Dir}.Path(someID)
}

func TestResumeByIDNameAndRecency(t *testing.T) {
	p := newProject(t)
	p.SessionID, p.Name = strings.ToUpper(someID), "Login bug"
	p.run("FIRST", say("ANSWER")).completed()
	if info, err := os.Stat(p.transcript()); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the transcript is %v: %v", info, err)
	}
	// Nothing expires.
	longAgo := time.Now().AddDate(0, 0, -400)
	if err := os.Chtimes(p.transcript(), longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	p.SessionID, p.Name = "", ""
	p.run("UNRELATED", say("ok"))

	p.Continue = true
	wantNoText(t, p.run("go", say("ok")).last().Text(), "FIRST")

	p.Continue, p.Resume, p.Fork = false, someID, true
	wantText(t, p.run("FORKED", say("ok")).last().Text(), "FIRST", "ANSWER")
	p.Fork, p.Ephemeral = false, true
	wantText(t, p.run("UNSAVED", say("ok")).last().Text(), "FIRST")

	p.Resume, p.Ephemeral = "login BUG", false
	c := p.open(say("ok"))
	text := c.ask("go").last().Text()
	wantText(t, text, "FIRST", "ANSWER")
	wantNoText(t, text, "FORKED", "UNSAVED", "UNRELATED")
	if id := c.Status().ID; id != someID {
		t.Errorf("resumed as %s", id)
	}
}

func TestOneWriterAtATime(t *testing.T) {
	p := newProject(t)
	p.SessionID = someID
	holder := p.open(say("ok"))
	holder.ask("FIRST")

	p.Provider = unused{}
	if _, err := skiff.New(p.Options); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second conversation with the id gave %v", err)
	}
	p.SessionID, p.Resume = "", someID
	if _, err := skiff.New(p.Options); err == nil || !strings.Contains(err.Error(), "--fork-session") {
		t.Errorf("a second writer got %v", err)
	}
	p.Fork = true
	wantText(t, p.run("go", say("ok")).last().Text(), "FIRST")
	holder.close()
	p.Fork = false
	p.run("go", say("ok")).completed()
}

func TestUnusedAndEphemeralSessionsLeaveNothing(t *testing.T) {
	p := newProject(t)
	p.Name = "unused"
	p.open().close()
	p.Ephemeral = true
	p.run("go", say("ok"))
	if entries, _ := os.ReadDir(p.home); len(entries) > 0 {
		t.Errorf("the home folder holds %v", entries)
	}
}

func TestNewsNeverMovesThePrefix(t *testing.T) {
	p := newProject(t)
	now := time.Date(2026, 3, 1, 23, 59, 0, 0, time.UTC)
	p.Now = func() time.Time { return now }
	p.write("CLAUDE.md", "OLD RULE")
	c := p.open(blocks(modeltest.Think("Hm."), message.Text("one")), say("two"))
	first := c.ask("go").last()

	now = now.Add(2 * time.Minute)
	p.write("new-file", "")
	p.write("CLAUDE.md", "NEW RULE")
	second := c.ask("go").last()
	c.close()

	now = now.AddDate(0, 0, 1)
	p.Continue = true
	third := p.run("go", say("three")).last()
	if !extends(second, first) || !extends(third, second) {
		t.Error("a request does not extend the one before")
	}
	wantText(t, third.Text(), "2026-03-01", "OLD RULE", "Hm.", "2026-03-02", "NEW RULE", "2026-03-03")
	wantNoText(t, strings.Join(third.System, "\n"), "RULE", "2026-03", "new-file")
	if n := strings.Count(third.Text(), "NEW RULE"); n != 1 {
		t.Errorf("the edited rule was sent %d times", n)
	}
}

func TestPromptOptionsOnResume(t *testing.T) {
	p := newProject(t)
	p.AppendSystemPrompt, p.Tools = new("APPENDED \xff<&>"), []tool.Tool{echo()}
	first := p.run("go", blocks(modeltest.Think("THOUGHT"), message.Text("ok"))).last()

	p.Continue = true
	if !extends(p.run("the same options", say("ok")).last(), first) {
		t.Error("the same options made a new prefix")
	}
	p.AppendSystemPrompt, p.Tools = nil, nil
	if !extends(p.run("none", say("ok")).last(), first) {
		t.Error("options that were left out were not inherited")
	}

	p.SystemPrompt = new("REPLACED")
	r := p.run("others", say("ok")).completed().last()
	if want := []string{"REPLACED", "APPENDED \uFFFD<&>"}; !slices.Equal(r.System, want) {
		t.Errorf("the system prompt is %q", r.System)
	}
	wantNoText(t, r.Text(), "THOUGHT")
	if parts, err := skiff.SystemPrompt(t.Context(), p.Options); err != nil || !slices.Equal(parts, r.System) {
		t.Errorf("SystemPrompt gave %q, %v", parts, err)
	}
}

func TestBare(t *testing.T) {
	p := newProject(t)
	p.write("CLAUDE.md", "RULE")
	p.Bare = true
	p.run("go", say("ok"))
	p.Bare, p.Continue = false, true
	r := p.run("go", say("ok")).last()
	wantNoText(t, r.Text(), "RULE")
	if names := r.ToolNames(); !slices.Equal(names, []string{"Bash", "Read", "Edit"}) {
		t.Errorf("tools %v", names)
	}
}

func TestToolStateSurvivesResume(t *testing.T) {
	p := newProject(t)
	p.write("sub/seen", "old\n")
	p.write("sub/unseen", "old\n")
	p.SessionID = someID
	p.run("go", blocks(read("sub/seen"), bash("cd sub")), say("ok"))

	p.SessionID, p.Resume = "", someID
	write := func(name string) message.Block { return call("Write", input{"file_path": name, "content": "new\n"}) }
	results := p.run("go", blocks(write("sub/seen"), write("sub/unseen"), bash("pwd")), say("ok")).results()
	if p.read("sub/seen") != "new\n" || p.read("sub/unseen") != "old\n" {
		t.Errorf("results %+v", results)
	}
	wantText(t, results[2].Content.Text(), filepath.Join(p.Dir, "sub"))

	p.Dir = newProject(t).Dir
	u := p.run("elsewhere", blocks(bash("pwd")), say("ok"))
	wantText(t, u.last().Text(), "The working folder is now "+p.Dir)
	wantText(t, u.results()[0].Content.Text(), p.Dir)
}

func TestAResumedModelHearsThatItsTasksAreGone(t *testing.T) {
	p := newProject(t)
	p.run("go", use("Bash", input{"command": "sleep 100", "run_in_background": true}), say("ok"))
	p.Continue = true
	wantText(t, p.run("go", say("ok")).last().Text(), "background commands have ended")
}

func TestATornLogResumesWithOneWarning(t *testing.T) {
	p := newProject(t)
	p.SessionID = someID
	p.run("go", say("ONE"))
	data, _ := os.ReadFile(p.transcript())
	p.write(p.transcript(), strings.Replace(string(data), "\n", "\n"+strings.Repeat("\x00", 300), 2)+`{"type":"user","mess`)

	p.SessionID, p.Resume = "", someID
	wantText(t, p.run("go", say("TWO")).warnings(), "unreadable")
	u := p.run("go", say("ok"))
	wantNoText(t, u.warnings(), "unreadable")
	wantText(t, u.last().Text(), "ONE", "TWO")
}
