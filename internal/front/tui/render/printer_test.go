package render_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/front/tui/render"
	"github.com/skiff/skiff/message"
)

func exchange(name, input, result string, failed bool) []message.Message {
	return []message.Message{
		{Kind: message.Assistant, Content: message.Content{{Type: message.ToolUseBlock, CallID: input, Name: name, Input: []byte(input)}}},
		{Kind: message.User, Content: message.Content{{Type: message.ToolResultBlock, CallID: input, IsError: failed, Content: message.Content{message.Text(result)}}}},
	}
}

func taken(s *render.Printer) string { return ansi.Strip(strings.Join(s.Take(), "\n")) }

func TestReplay(t *testing.T) {
	s := render.NewPrinter("/shop", 60)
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
		s := render.NewPrinter("/", 60)
		s.Delta(&message.Delta{Type: message.ReplyStart})
		s.Delta(&message.Delta{Type: message.BlockStart, Block: &message.Block{Type: message.TextBlock}})
		s.Delta(&message.Delta{Type: message.BlockText, Text: text})
		s.Withdraw()
		if got, live := taken(s), s.Live(time.Time{}); got != want || len(live) > 0 {
			t.Errorf("after %q: finished %q, live %q; want %q and nothing", text, got, live, want)
		}
	}
}

func TestTheTranscriptEndsWithWhatIsUnderWay(t *testing.T) {
	s := render.NewPrinter("/", 60)
	s.Delta(&message.Delta{Type: message.ReplyStart})
	for _, b := range []message.Block{{Type: message.ThinkingBlock, Text: "hm"}, message.Text("one\n\nhalf")} {
		s.Delta(&message.Delta{Type: message.BlockStart, Block: &message.Block{Type: b.Type}})
		s.Delta(&message.Delta{Type: message.BlockText, Text: b.Text})
	}
	streaming := s.Transcript()
	s.Withdraw()
	prompt := message.Message{Kind: message.User, Content: message.Content{message.Text("go")}}
	whole := message.Message{Kind: message.Assistant, Content: message.Content{message.Text("one\n\nhalf more")}}
	for want, got := range map[string][]string{
		"> go\n\nhm\n\none\n\nhalf": streaming([]message.Message{prompt}, 60),
		"> go\n\none\n\nhalf more":  streaming([]message.Message{prompt, whole}, 60),
		"> go":                      s.Transcript()([]message.Message{prompt}, 60),
		"> go\n\n  run   make":      s.Transcript()([]message.Message{prompt, exchange("Bash", `{"command":"make"}`, "", false)[0]}, 60),
	} {
		if diff := cmp.Diff(want, ansi.Strip(strings.Join(got, "\n"))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestALongPathInAnAnswerStaysWhole(t *testing.T) {
	s, path := render.NewPrinter("/", 30), strings.Repeat("/folder", 6)
	s.Text("Transcript  " + path)
	if got, want := taken(s), "Transcript\n    "+path; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoticesOfBackgroundWork(t *testing.T) {
	for notice, want := range map[string]string{
		`Background task b1 ("make (all)") ended with exit code 2. Output file: /x`: `in the background, "make (all)" ended with exit code 2`,
		"The user stopped task b1.": "",
		"Task 2 can start.":         "Task 2 can start.",
	} {
		s := render.NewPrinter("/", 60)
		content := message.Content{message.Text("<system-reminder>\n" + notice + "\n</system-reminder>")}
		s.Replay([]message.Message{{Kind: message.Attachment, Topic: message.TopicTask, Content: content}})
		if got := s.Take(); ansi.Strip(strings.Join(got, "\n")) != want || want == "" && len(got) > 0 {
			t.Errorf("%q gives %q, want %q", notice, got, want)
		}
	}
}

func TestACallLeftOpenShowsOnceItRuns(t *testing.T) {
	s, build := render.NewPrinter("/", 60), exchange("Bash", `{"command":"make"}`, "Exit code 2\ncause", true)
	s.Replay(build[:1])
	if live := s.Live(time.Time{}); len(live) > 0 {
		t.Errorf("%q shows as running", live)
	}
	s.Message(build[1], nil, time.Time{})
	if got, want := taken(s), "  run   make  FAILED exit 2\n        │ cause"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAReplayedEditHasNoMadeUpLineNumbers(t *testing.T) {
	for result, want := range map[string]string{
		"Edited 2 places, the first at line 8.": "8   a\n        9 - b\n        9 + c",
		"The file has been updated.":            "    a\n          - b\n          + c",
	} {
		s := render.NewPrinter("/", 60)
		s.Replay(exchange("Edit", `{"file_path":"x","old_string":"a\nb","new_string":"a\nc"}`, result, false))
		if got := taken(s); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end with %q", got, want)
		}
	}
}
