package render_test

import (
	"encoding/json"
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
	for _, c := range []struct{ name, input, response, want string }{
		{
			"Agent", `{"prompt":"long","description":"Find totals","subagent_type":"Explore"}`,
			`{"status":"completed","agentId":"a1","totalTokens":12300,"totalToolUseCount":4,"totalDurationMs":65000}`,
			"  agent Explore: Find totals  4 calls, 12k tokens, 1m 5s",
		},
		{"Task", `{"description":"Look"}`, `{"status":"async_launched","agentId":"a1"}`, "  agent general-purpose: Look  in the background"},
		{"Bash", `{"command":"make serve","run_in_background":true}`, ``, "  run   make serve  in the background"},
		{"SendMessage", `{"message":"go\non","to":"a1"}`, ``, "  tell  a1: go ↵ on"},
		{"Skill", `{"skill":"deploy","args":"staging"}`, ``, "  skill deploy staging"},
		{"ToolSearch", `{"query":"select:A,B"}`, `{"matches":["A","B"]}`, "  tools A, B  2 loaded"},
		{"NotebookEdit", `{"notebook_path":"/shop/n.ipynb","cell_id":"c1","edit_mode":"delete"}`, ``, "  edit  n.ipynb  cell c1 · delete"},
		{"mcp__db__run__sql", `{"limit":3,"sql":"select\u001b[2J 1"}`, `{"numFiles":9}`, "  mcp   db run__sql: select 1  1 line"},
		{"CallTool", `{"name":"mcp__db__ping"}`, ``, "  mcp   db ping  1 line"},
		{"CallTool", `{"name":"Bash","input":{"command":"ls"}}`, ``, "  run   ls  1 line"},
	} {
		s, messages := render.NewPrinter("/shop", 80), exchange(c.name, c.input, "fine", false)
		s.Message(messages[0], nil, time.Time{})
		s.Message(messages[1], json.RawMessage(c.response), time.Time{})
		if got := taken(s); got != c.want {
			t.Errorf("%s %s:\n got %q\nwant %q", c.name, c.input, got, c.want)
		}
	}
}

func TestAWrappedCallIsNamedWhileItStreams(t *testing.T) {
	s := render.NewPrinter("/shop", 80)
	s.Delta(&message.Delta{Type: message.BlockStart, Block: &message.Block{Type: message.ToolUseBlock, Name: "CallTool"}})
	s.Delta(&message.Delta{Type: message.BlockText, Text: `{"name":"mcp__db__query","input":{"sql":"select 1",`})
	if got, want := live(s), "  mcp   db query: select 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATailLeavesRoomForItsCall(t *testing.T) {
	const input = `{"description":"Look","subagent_type":"Explore"}`
	s := render.NewPrinter("/shop", 80)
	s.Message(exchange("Agent", input, "", false)[0], nil, time.Time{})
	s.Progress(&message.Progress{CallID: input, Text: "1  Glob *\n2  Grep total\n3  Read /shop/a.py"}, time.Time{})
	s.SetRoom(3)
	if got, want := live(s), "  agent Explore: Look\n        │ 2  Grep total\n        │ 3  Read a.py"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadsAreFinishedBeforeACallThatMayAsk(t *testing.T) {
	s := render.NewPrinter("/shop", 80)
	for _, m := range append(exchange("Read", `{"file_path":"a.py"}`, "a", false), exchange("Edit", `{}`, "", false)[0]) {
		s.Message(m, nil, time.Time{})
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
	a, b, grep := exchange("Read", `{"file_path":"a"}`, "", false), exchange("Read", `{"file_path":"b"}`, "", false), exchange("Grep", `{"pattern":"x"}`, "", false)
	s := render.NewPrinter("/shop", 80)
	for _, m := range []message.Message{a[0], b[0], grep[0], a[1], b[1]} {
		s.Message(m, nil, time.Time{})
	}
	s.Summary("Looked about")
	s.Message(grep[1], nil, time.Time{})
	s.Markdown("So.")
	s.Summary("Too late")
	if got, want := taken(s), "  read  a, b\n  grep  x\n  Looked about\n\nSo."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANarrowWindowKeepsWhatMatters(t *testing.T) {
	s := render.NewPrinter("/shop", 39)
	s.Replay(exchange("Bash", `{"command":"python -m unittest"}`, "Exit code 1\n1\n2\n10 != 30\n\n-----\nRan 1 test\n\nFAILED\n.\n..", true))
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
	s.Delta(&message.Delta{Type: message.BlockStart, Block: &message.Block{Type: message.ToolUseBlock, Name: "apply_patch"}})
	s.Delta(&message.Delta{Type: message.BlockText, Text: `{"input":"*** Begin Patch\n*** Update File: a\n-x\n*** Delete File: b\n"`})
	if got, want := live(s), "  patch a, b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	s = render.NewPrinter("/shop", 80)
	messages := exchange("Bash", `{"command":"apply_patch"}`, "Applied.", false)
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
