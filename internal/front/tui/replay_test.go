//go:build unix

package tui_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/tool"
)

func TestAResumedConversationLooksAsItDidLive(t *testing.T) {
	t.Parallel()
	type input = map[string]any
	live := newTerminal(t,
		modeltest.Use("Read", input{"file_path": "a.txt"}),
		modeltest.Use("Edit", input{"file_path": "a.txt", "old_string": "two", "new_string": "2"}),
		modeltest.Use("Write", input{"file_path": "b.txt", "content": "new\n"}),
		modeltest.Use("Glob", input{"pattern": "*.txt"}),
		bash("echo The user table is missing; exit 3"),
		modeltest.Use("FindUser", input{}),
		modeltest.Say("the end"),
	).allowing()
	live.Start.Mode = message.ModeAcceptEdits
	live.Start.Tools = []tool.Tool{tool.New("FindUser", "Finds a user.", func(context.Context, struct{}) (string, error) {
		return "", errors.New("The user 42 does not exist")
	})}
	live.write("a.txt", "one\ntwo\nthree\n")
	live.start().press("go" + enter)
	live.shows("done")
	live.press(ctrlD)
	if err := live.wait(); err != nil {
		t.Fatal(err)
	}

	resumed := newTerminal(t)
	resumed.Start = live.Start
	resumed.Start.Continue = true
	resumed.start().shows("the end")

	for _, want := range []string{"1   one", "2 + 2", "1 + new", "2 files", "FAILED exit 3", "│ The user table is missing", "FAILED\n        │ The user 42"} {
		if !strings.Contains(callRows(live), want) {
			t.Errorf("%q is not in\n%s", want, callRows(live))
		}
	}
	if diff := cmp.Diff(callRows(live), callRows(resumed)); diff != "" {
		t.Errorf("(-live +resumed):\n%s", diff)
	}
}

// callRows returns what the screen shows between the prompt and the answer.
func callRows(term *terminal) string {
	_, text, _ := strings.Cut(term.text(), "> go\n")
	text, _, _ = strings.Cut(text, "the end")
	return text
}
