//go:build unix

package tui_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/term"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/tui"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func TestEachLineReachesScrollbackOnce(t *testing.T) {
	t.Parallel()
	var reply strings.Builder
	for n := range 200 {
		fmt.Fprintf(&reply, "- item %d.\n", n)
	}
	term := newTerminal(t, modeltest.Say(reply.String()+"\nevil\x1b[2J\x1b]2;title\a end")).start()
	term.press("go" + enter)
	term.shows("done")
	term.resize(60, 24)
	term.press(ctrlO)
	term.shows("Transcript")
	term.press("q")
	term.shows("? keys")
	term.press(ctrlD)
	term.shows("continue: skiff -r ")

	for n, text := 0, term.text(); n < 200; n++ {
		if count := strings.Count(text, fmt.Sprintf("item %d.", n)); count != 1 {
			t.Fatalf("item %d appears %d times:\n%s", n, count, text)
		}
	}
	for _, sequence := range []string{"\x1b[2J", "\x1b[3J", "\x1b]2;title"} {
		if strings.Contains(term.raw(), sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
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

func TestEscReturnsAnUnansweredPrompt(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, modeltest.Reply{Fault: modeltest.Stall}, modeltest.Say("the end")).start()
	term.press("first" + enter)
	term.until("the request", func() bool { return len(term.model.Requests()) == 1 })
	term.shows("requesting")
	term.press(esc)
	term.shows("back in the editor")
	term.press(" again" + enter)
	term.shows("the end")
	if text := term.model.Requests()[1].Text(); !strings.Contains(text, "first again") || strings.Contains(text, "interrupted you") {
		t.Errorf("the second request is not a fresh start:\n%s", text)
	}
}

func TestUpEditsQueuedInput(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, modeltest.Reply{Fault: modeltest.Stall}).start()
	term.press("go" + enter)
	term.shows("requesting")
	term.press("later" + tab)
	term.shows("then  later")
	term.press(up)
	term.until("the input to leave the queue", func() bool {
		text := term.text()
		return strings.Contains(text, "> later") && !strings.Contains(text, "then  later")
	})
}

func TestAnIdleScreenIsNotRepainted(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, modeltest.Say("the end")).start()
	term.press("go" + enter)
	term.shows("done")
	time.Sleep(100 * time.Millisecond)
	before := term.raw()
	time.Sleep(600 * time.Millisecond)
	if extra := strings.TrimPrefix(term.raw(), before); extra != "" {
		t.Errorf("wrote %q", extra)
	}
}

func TestWithNoModelTheFirstScreenSaysWhatToDo(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	term.Start.Env, term.Start.Model = []string{"HOME=" + t.TempDir()}, "sonnet"
	term.start().shows("export ANTHROPIC_API_KEY=")
	if err := term.wait(); !errors.Is(err, tui.ErrNoModel) {
		t.Errorf("Run returned %v", err)
	}
}

func TestADumbTerminalCanAnswer(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("touch a"), modeltest.Say("the **end**"))
	term.Env, term.Prompt = append(term.Env, "TERM=dumb"), "go"
	term.start().shows("Allow it once?")
	term.listens()
	term.press("yes" + enter)
	term.shows("the end")
	if !term.has("a") || strings.Contains(term.raw(), "\x1b") {
		t.Errorf("the call did not run, or an escape was written: %q", term.raw())
	}
}

type panicky struct{ *skiff.Session }

func (panicky) SetMode(message.Mode) error { panic("boom") }

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	for name, leave := range map[string]func(*terminal){
		"exit":   func(s *terminal) { s.press("/exit" + enter) },
		"signal": func(s *terminal) { s.stop() },
		"panic":  func(s *terminal) { s.press("\x1b[Z"); s.shows("panic: boom") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTerminal(t, modeltest.Say("the end"))
			session, err := skiff.New(s.Start)
			if err != nil {
				t.Fatal(err)
			}
			s.Session, s.Prompt = panicky{session}, "go"
			before, _ := term.GetState(int(s.In.Fd()))
			s.start().shows("done")
			leave(s)
			if err := s.wait(); (err != nil) != (name == "panic") {
				t.Errorf("Run returned %v", err)
			}
			s.shows("skiff -r " + session.Status().ID)
			s.until("pastes to be unmarked", func() bool { return strings.Contains(s.raw(), "\x1b[?2004l\x1b[?25h") })
			if after, _ := term.GetState(int(s.In.Fd())); !reflect.DeepEqual(before, after) {
				t.Error("the terminal is still raw")
			}
		})
	}
}
