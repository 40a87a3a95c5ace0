//go:build unix

package tui_test

import (
	"strings"
	"testing"

	"github.com/skiff/skiff/modeltest"
)

const projectHook = `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`

func TestTypeAheadApprovesNothing(t *testing.T) {
	t.Parallel()
	typing := make(chan struct{})
	call := bash("touch a")
	call.Before = func(int) {
		select {
		case <-typing:
		case <-t.Context().Done():
		}
	}
	term := newTerminal(t, call).start()
	term.press("go" + enter + "y")
	term.shows("> y")
	close(typing)
	term.shows("1 Once")
	term.listens() // a draft keeps the keys however long the dialog is open
	term.press("1")
	term.shows("> y1")
	term.press(enter + "1" + enter) // as does an empty one, just after a key
	term.shows("next  y1")
	term.shows("next  1")
	term.shows("1 Once")
	if term.has("a") {
		t.Error("the call ran")
	}
}

func TestANewDialogIgnoresKeys(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("touch a")).start()
	term.press("go" + enter)
	term.shows("1 Once")
	term.press(enter + "1x")
	term.shows("> 1x")
	if term.has("a") {
		t.Error("the call ran")
	}
}

func TestTextTypedAtADialogGoesToTheDraft(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("touch a"), modeltest.Say("the end")).start()
	term.press("go" + enter)
	term.shows("1 Once")
	term.listens()
	term.press("try 1")
	term.shows("> try 1")
	term.press(enter + enter)
	term.shows("next  try 1")
	if term.has("a") {
		t.Fatal("a key meant for the draft allowed the call")
	}
	term.listens()
	term.press("1")
	term.shows("the end")
	if !term.has("a") || !strings.Contains(term.model.Requests()[1].Text(), "try 1") {
		t.Error("the call did not run, or the draft did not steer the turn")
	}
}

func TestARuleIsEditedBeforeItIsSaved(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("touch a"), bash("touch b"), modeltest.Say("the end")).start()
	term.press("go" + enter)
	term.shows("e edits rule")
	term.listens()
	term.press("e")
	term.shows("enter saves and allows")
	term.press("\x15Bash(touch ?)" + left + backspace + "*" + enter)
	term.shows("the end")
	if saved := term.read(".skiff/settings.local.json"); !strings.Contains(saved, `"Bash(touch *)"`) || !term.has("b") {
		t.Errorf("saved %q; the second call ran: %v", saved, term.has("b"))
	}
}

func TestTrustListsWhatWouldRunAndMayBeDeclined(t *testing.T) {
	t.Parallel()
	for key, trusted := range map[string]bool{"1": false, "2": true} {
		term := newTerminal(t, modeltest.Say("the end"))
		term.write(".claude/settings.json", projectHook)
		term.Prompt = "go"
		term.start().shows("touch hooked")
		term.listens()
		term.press(key)
		term.shows("the end")
		if term.has("hooked") != trusted {
			t.Errorf("after %s, the hook ran: %v", key, !trusted)
		}
		if strings.Contains(term.text(), "--trust") {
			t.Errorf("the user is warned of their own choice:\n%s", term.text())
		}
	}
}

func TestAQuestionWaitsBehindThePager(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("touch a"), modeltest.Say("the end")).start()
	term.press("go" + enter)
	term.shows("1 Once")
	term.press(ctrlO)
	term.shows("Transcript")
	term.listens()
	term.press("q1x")
	term.shows("> 1x")
	term.shows("1 Once")
	if term.has("a") {
		t.Error("a key meant for the pager allowed the call")
	}
}

func TestANoteIsPrintedOnce(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("touch made"), modeltest.Say("the end"))
	term.start().press("go" + enter)
	term.shows("1 Once")
	term.listens()
	term.press(tab + "but be quick" + enter)
	term.shows("the end")
	if n := strings.Count(term.text(), "but be quick"); n != 1 {
		t.Errorf("the note is there %d times:\n%s", n, term.text())
	}
}

func TestAQuestionThatIsPutAgainShowsItsCallRunning(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("touch made; echo at work; sleep 60"))
	term.start().press("go" + enter)
	term.shows("1 Once")
	term.stop()
	_ = term.wait()
	term.hides("1 Once")
	term.Start.Continue = true
	term.launch()
	term.shows("1 Once")
	term.listens()
	term.press("1")
	term.shows("│ at work")
	term.shows("ctrl+b backgrounds")
	term.hides("no result")
}
