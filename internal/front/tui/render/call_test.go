package render_test

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/skiff/skiff/internal/front/tui/render"
	"github.com/skiff/skiff/message"
)

func live(s *render.Printer) string {
	return strings.Trim(ansi.Strip(strings.Join(s.Live(time.Time{}), "\n")), "\n")
}

func TestRows(t *testing.T) {
	type (
		label   = message.Label
		outcome = message.Outcome
	)
	for _, c := range []struct {
		label   label
		outcome outcome
		want    string
	}{
		{label{Verb: "agent", Target: "Explore", Subject: "Find totals"}, outcome{Calls: 4, Tokens: 12300}, "  agent Explore: Find totals  4 calls, 12k tokens, 1m 5s"},
		{label{Verb: "agent", Target: "general-purpose", Subject: "Look"}, outcome{Background: true}, "  agent general-purpose: Look  in the background"},
		{run("make serve"), outcome{Background: true}, "  run   make serve  1m 5s, in the background"},
		{label{Verb: "tell", Target: "a1", Subject: "go\non"}, outcome{}, "  tell  a1: go ↵ on"},
		{label{Verb: "tools", Subject: "A, B"}, outcome{Summary: "2 loaded"}, "  tools A, B  2 loaded"},
		{label{Verb: "grep", Subject: "x", In: "/shop/src"}, outcome{}, "  grep  x in src"},
		{label{Verb: "fetch", URL: "https://example.test/"}, outcome{}, "  fetch https://example.test/"},
		{label{Kind: message.CallEdit, Verb: "edit", Paths: []string{"/shop/n.ipynb"}, Detail: "cell c1 · delete"}, outcome{}, "  edit  n.ipynb  cell c1 · delete"},
		{label{Verb: "mcp", Target: "db run__sql", Subject: "select\x1b[2J 1"}, outcome{Summary: "1 line"}, "  mcp   db run__sql: select 1  1 line"},
		{label{Verb: "mcp", Target: "db ping"}, outcome{}, "  mcp   db ping"},
	} {
		messages := exchange(c.label, c.outcome, "fine", false)
		messages[1].Effects = &message.Effects{Duration: 65 * time.Second}
		s := render.NewPrinter("/shop", 80)
		s.Replay(messages)
		if got := taken(s); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAStreamingCallShowsItsLatestLabel(t *testing.T) {
	s := render.NewPrinter("/shop", 80)
	s.Delta(&message.Delta{Type: message.BlockStart, Block: &message.Block{Type: message.ToolUseBlock, Name: "Some"}}, &message.Label{Verb: "call"})
	s.Delta(&message.Delta{Type: message.BlockText, Text: `{"sql":"select 1",`}, &message.Label{Verb: "mcp", Target: "db query", Subject: "select 1"})
	s.Delta(&message.Delta{Type: message.BlockText, Text: `"lim`}, nil)
	if got, want := live(s), "  mcp   db query: select 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATailLeavesRoomForItsCall(t *testing.T) {
	call := success(message.Label{Verb: "agent", Target: "Explore", Subject: "Look"})[0]
	s := render.NewPrinter("/shop", 80)
	s.Message(call, time.Time{})
	s.Progress(&message.Progress{CallID: call.Content[0].CallID, Text: "1  Glob *\n2  Grep total\n3  Read /shop/a.py"}, time.Time{})
	s.SetRoom(3)
	if got, want := live(s), "  agent Explore: Look\n        │ 2  Grep total\n        │ 3  Read a.py"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadsAreFinishedBeforeACallThatMayAsk(t *testing.T) {
	s := render.NewPrinter("/shop", 80)
	for _, m := range append(success(read("/shop/a.py")), success(run("make"))[0]) {
		s.Message(m, time.Time{})
	}
	if got, want := taken(s), "  read  a.py"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEndings(t *testing.T) {
	for ending, verdict := range map[message.Ending]string{message.HookStopped: "stopped", message.Crashed: "crashed", message.APIError: "failed"} {
		s := render.NewPrinter("/shop", 80)
		s.EndTurn(nil, &message.Result{Ending: ending, Rounds: 1, Failure: &message.Failure{Text: "the cause"}})
		if got, want := taken(s), "the cause\n"+verdict+" · $0.00"; got != want {
			t.Errorf("%s: got %q, want %q", ending, got, want)
		}
	}
}

func TestParting(t *testing.T) {
	for text, want := range map[string]string{
		"9s · $0.00": "",
		"9s · $0.40": "\n9s · $0.40",
		"9s · $0.00 · continue: skiff -r 123456": "\n9s · $0.00\ncontinue: skiff -r 123456",
	} {
		s := render.NewPrinter("/shop", 30)
		s.EndTurn(nil, &message.Result{Ending: message.Completed, Rounds: 1})
		s.Take()
		if s.LastLine(text); taken(s) != want {
			t.Errorf("%q is not shown as %q", text, want)
		}
	}
}

func TestABatchSharesItsReadsAndEndsWithItsSummary(t *testing.T) {
	a, b := success(read("/shop/a")), success(read("/shop/b"))
	grep := success(message.Label{Verb: "grep", Subject: "x"})
	s := render.NewPrinter("/shop", 80)
	for _, m := range []message.Message{a[0], b[0], grep[0], a[1], b[1]} {
		s.Message(m, time.Time{})
	}
	s.Summary("Looked about")
	s.Message(grep[1], time.Time{})
	s.Markdown("So.")
	s.Summary("Too late")
	if got, want := taken(s), "  read  a, b\n  grep  x\n  Looked about\n\nSo."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANarrowWindowKeepsWhatMatters(t *testing.T) {
	s := render.NewPrinter("/shop", 39)
	s.Replay(exited("python -m unittest", 1, "1\n2\n10 != 30\n\n-----\nRan 1 test\n\nFAILED\n.\n.."))
	s.Text("/fork   Go on in a copy of the conversation")
	want := `  run   python -m unitt…  FAILED exit 1
        │ 10 != 30
        │ Ran 1 test
        │ FAILED
        │ .
        │ ..

/fork   Go on in a copy of the
    conversation`
	if got := taken(s); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAPatchIsShownFileByFile(t *testing.T) {
	s := render.NewPrinter("/shop", 80)
	s.Delta(&message.Delta{Type: message.BlockStart, Block: &message.Block{Type: message.ToolUseBlock, Name: "apply_patch"}}, &message.Label{Verb: "patch", Paths: []string{"/shop/a", "/shop/b"}})
	if got, want := live(s), "  patch a, b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	s = render.NewPrinter("/shop", 80)
	messages := success(run("apply_patch"))
	messages[1].Effects = &message.Effects{Files: []message.FileEffect{
		{Path: "/shop/a", LinesAdded: 1, LinesRemoved: 1, Diff: "@@ -7,1 +7,1 @@\n-x\n+y\n"},
		{Path: "/shop/b", Deleted: true, LinesRemoved: 3},
		{Path: "/shop/d", MovedFrom: "/shop/c"},
	}}
	s.Replay(messages)
	want := "  edit  a  +1 -1\n        7 - x\n        7 + y\n  erase b  +0 -3\n  move  c to d  +0 -0"
	if got := taken(s); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
