package headless_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/skiff/skiff/modeltest"
)

func TestResumingAtAMessage(t *testing.T) {
	t.Parallel()
	for _, partial := range []bool{false, true} {
		h := newHost(t, bash("true"), say("One."), say("Two."), modeltest.Forever(say("Again.")))
		h.opts.Partial = partial
		h.launch("Bash").ask("first")
		h.start.Resume, h.start.Fork = h.ask("second").text("session_id"), true
		replies := h.saw(`{"type": "assistant"}`)
		check(t, h.hangUp())

		for i, keepsSecond := range map[int]bool{1: false, 2: true} {
			h.opts.ResumeAt = replies[i].text("uuid")
			check(t, uuid.Validate(h.opts.ResumeAt))
			h.launch().ask("third")
			if text := h.lastRequest().Text(); !strings.Contains(text, "One.") || strings.Contains(text, "Two.") != keepsSecond {
				t.Errorf("at reply %d, the model got %s", i, text)
			}
			check(t, h.hangUp())
		}
		for at, want := range map[string]string{replies[0].text("uuid"): "its turn goes on", uuid.NewString(): "no such message"} {
			h.opts.ResumeAt = at
			wantText(t, h.launch().request(`{"subtype": "initialize"}`)["error"], want)
			wantText(t, h.wait(), want)
		}
	}
}

func TestResumingAtAMessageTakesBackAnOpenQuestion(t *testing.T) {
	t.Parallel()
	h := newHost(t, say("One."), bash("touch unwanted"), say("Again."))
	h.start.Resume = h.launch().ask("first").text("session_id")
	h.opts.ResumeAt = h.saw(`{"type": "assistant"}`)[0].text("uuid")
	h.say("second")
	h.await(question)
	wantText(t, h.hangUp(), "asked again")

	h.launch().ask("third").must(t, `{"result": "Again."}`)
	if text := h.lastRequest().Text(); strings.Contains(text, "second") || strings.Contains(text, "interrupted") || len(h.saw(question)) > 0 {
		t.Errorf("the model got %s\nthe host got %s", text, h.seen)
	}
}

func TestAResumeWaitsForTheHostsLastProcessToLeave(t *testing.T) {
	t.Parallel()
	old := newHost(t, say("One."), say("Two.")).launch()
	old.request(`{"subtype": "initialize", "title": "the job"}`)
	old.ask("first")

	h := &host{t: t, start: old.start, opts: old.opts}
	notes, stderr := io.Pipe()
	h.start.Resume, h.opts.Stderr = "the job", stderr
	h.launch().say("second")
	go func() {
		<-h.done
		stderr.Close()
	}()
	note, _ := bufio.NewReader(notes).ReadString('\n')
	notes.Close()
	wantText(t, note, "waiting for another skiff")
	check(t, old.hangUp())
	h.await(result).must(t, `{"result": "Two."}`)
}
