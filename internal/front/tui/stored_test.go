//go:build unix

package tui_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/modeltest"
)

// The fixture is what the first release saved. Never rewrite it.
func TestStoredPromptsAreInTheHistory(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/history.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	term := newTerminal(t, modeltest.Say("the end"))
	term.Start.Dir, _ = filepath.EvalSymlinks(term.Start.Dir)
	sum := sha256.Sum256([]byte(term.Start.Dir))
	write(t, fmt.Sprintf("%s/.skiff/history/%x.jsonl", term.Env.Home(), sum[:8]), string(stored))
	term.start().press("\x12") // a search waits for history to load
	term.shows("an old prompt")
	term.shows("!ls")
	term.press("why\r")
	term.shows("> [paste 1: 20 lines] why?")
	term.press("\r")
	term.shows("the end")
	if sent := term.request(0).Text(); !strings.Contains(sent, strings.Repeat("row:\t值\n", 20)+" why?") {
		t.Errorf("the model got %q", sent)
	}
}
