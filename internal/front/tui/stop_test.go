//go:build unix

package tui_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/skiff/skiff/modeltest"
)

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

func TestEscStraightAfterEnterReturnsThePrompt(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, modeltest.Forever(modeltest.Reply{Fault: modeltest.Stall})).start()
	term.shows("context")
	term.press("first" + enter + esc)
	term.shows("back in the editor")
	term.press(" again")
	term.shows("> first again")
}

func TestAPromptSentStraightAfterEscStartsAfresh(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, modeltest.Reply{Fault: modeltest.Stall}, modeltest.Say("the end")).start()
	term.press("a mistake" + enter)
	term.request(0)
	term.shows("requesting")
	term.press(esc + "what I meant" + enter)
	term.shows("the end")
	// The mistake is in the editor by now, or was there in time to be sent again.
	if text := term.request(1).Text(); !strings.Contains(text, "what I meant") || strings.Contains(text, "interrupted you") {
		t.Errorf("the second request is not a fresh start:\n%s", text)
	}
}

func TestEscInTheSecondOfThreeCallsGivesEachAResult(t *testing.T) {
	t.Parallel()
	calls := modeltest.Blocks(bash("touch a").Content[0], bash("touch b; sleep 99").Content[0], bash("touch c").Content[0])
	term := newTerminal(t, calls, modeltest.Say("the end")).allowing().start()
	term.press("go" + enter)
	term.until("the second call", func() bool { return term.has("b") })
	term.shows("esc stops")
	term.press(esc)
	term.shows("stopped ")
	term.press("go on" + enter)
	term.shows("the end")
	r := term.request(1).Results()
	if len(r) != 3 || r[0].IsError || !r[1].IsError || !r[2].IsError || term.has("c") {
		t.Errorf("the results are %+v; the third call ran: %v", r, term.has("c"))
	}
}

func TestEscEndsACommandThatIgnoresSignalsAndKeepsItsOutput(t *testing.T) {
	t.Parallel()
	command := bash(`sh -c 'trap "" TERM; sleep 99 & echo $! >pid; echo part$((1+1)); wait'`)
	term := newTerminal(t, command, modeltest.Say("the end")).allowing().start()
	term.press("go" + enter)
	term.shows("│ part2")
	term.press(esc)
	term.shows("stopped ")
	term.until("the command's child to end", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(term.read("pid"))).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
	term.press("go on" + enter)
	term.shows("the end")
	if !strings.Contains(term.request(1).Text(), "part2") || !strings.Contains(term.text(), "│ part2") {
		t.Errorf("the output is lost:\n%s", term.text())
	}
}
