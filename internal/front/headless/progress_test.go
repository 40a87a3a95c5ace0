package headless_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff/internal/front/headless"
	"github.com/skiff/skiff/modeltest"
)

const (
	eraseLine  = "\r\x1b[2K"
	longAnswer = "This answer is long enough to arrive in several pieces, one after another."
)

// onTerminal returns all that a run writes to a terminal of the given width.
func onTerminal(t *testing.T, width int, script ...modeltest.Step) (screen string) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, script...)
		var terminal bytes.Buffer
		h.start.Bare = true
		h.opts.Format = headless.Text
		h.opts.PromptTool = ""
		h.opts.Stdout = &terminal
		h.opts.Stderr = &terminal
		h.opts.Terminal = true
		h.opts.ProgressWidth = func() int { return width }
		_, err := headless.Run(t.Context(), h.start, "go", h.opts)
		check(t, err)
		screen = terminal.String()
	})
	return screen
}

func slowly(text string) modeltest.Reply {
	reply := say(text)
	reply.Delay = 2500 * time.Millisecond
	reply.Pace = 2 * time.Second
	return reply
}

func TestASlowReplyShowsProgressUntilTheAnswer(t *testing.T) {
	screen := onTerminal(t, 80, slowly(longAnswer))
	for _, want := range []string{"skiff: 2s, waiting for the model" + eraseLine, " characters)"} {
		if !strings.Contains(screen, want) {
			t.Errorf("no %q in %q", want, screen)
		}
	}
	if !strings.HasSuffix(screen, eraseLine+longAnswer+"\n") || strings.Count(screen, "\n") != 1 {
		t.Errorf("more than the answer stays: %q", screen)
	}
}

func TestProgressFitsTheTerminal(t *testing.T) {
	if screen := onTerminal(t, 16, slowly("Yes.")); !strings.HasPrefix(screen, "skiff: 2s, wai…"+eraseLine) {
		t.Errorf("got %q", screen)
	}
	if screen := onTerminal(t, 0, slowly("Yes.")); screen != "Yes.\n" {
		t.Errorf("in the background: %q", screen)
	}
}

func TestAQuickReplyShowsNoProgress(t *testing.T) {
	if screen := onTerminal(t, 80, say("Yes.")); screen != "Yes.\n" {
		t.Errorf("got %q", screen)
	}
}
