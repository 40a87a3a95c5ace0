package scribe_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/tui/scribe"
	"github.com/skiff/skiff/message"
)

func exchange(name, input, result string, failed bool) []message.Message {
	return []message.Message{
		{Kind: message.Assistant, Content: message.Content{{Type: message.ToolUseBlock, CallID: input, Name: name, Input: []byte(input)}}},
		{Kind: message.User, Content: message.Content{{Type: message.ToolResultBlock, CallID: input, IsError: failed, Content: message.Content{message.Text(result)}}}},
	}
}

func taken(s *scribe.Scribe) string { return ansi.Strip(strings.Join(s.Take(), "\n")) }

func TestReplay(t *testing.T) {
	s := scribe.New("/shop", 60)
	s.Replay(slices.Concat(
		[]message.Message{
			{Kind: message.User, Content: message.Content{message.Text("fix it")}},
			{Kind: message.User, Meta: true, Content: message.Content{message.Text("hidden")}},
		},
		exchange("Read", `{"file_path":"/shop/a.py"}`, "a", false),
		exchange("Read", `{"file_path":"/shop/b\u001b[2J.py"}`, "b", false),
		exchange("Bash", `{"command":"ls"}`, "a\nb", false),
		exchange("Bash", `{"command":"make"}`, "Exit code 2\n1\n2\n3\n4\n5\ncause", true),
		exchange("Bash", `{"command":"rm a"}`, "The user refused this call.", true),
	))
	want := `> fix it

  read  a.py, b.py
  run   ls  2 lines
  run   make  FAILED exit 2, 6 lines
        │ 2
        │ 3
        │ 4
        │ 5
        │ cause
  run   rm a  refused`
	if diff := cmp.Diff(want, taken(s)); diff != "" {
		t.Error(diff)
	}
}

func TestAWithdrawnReplyIsNotedOnlyIfItWasPrinted(t *testing.T) {
	for text, want := range map[string]string{
		"half a":        "",
		"one\n\nhalf a": "one\n\nthe reply above broke off, and was discarded",
	} {
		s := scribe.New("/", 60)
		s.Delta(&message.Delta{Type: message.ReplyStart})
		s.Delta(&message.Delta{Type: message.BlockStart, Block: &message.Block{Type: message.TextBlock}})
		s.Delta(&message.Delta{Type: message.BlockText, Text: text})
		s.Withdraw()
		if got, live := taken(s), s.Live(time.Time{}); got != want || len(live) > 0 {
			t.Errorf("after %q: finished %q, live %q; want %q and nothing", text, got, live, want)
		}
	}
}
