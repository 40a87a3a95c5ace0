package editor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/skiff/skiff/internal/front/tui/editor"
)

func historyPath(t *testing.T) string { return filepath.Join(t.TempDir(), "project", "history.jsonl") }

func startWithHistory(t *testing.T, path string) *user {
	u := start(t, editor.Options{})
	u.run(u.UseHistory(path))
	return u
}

func TestBrowsingLosesNoTyping(t *testing.T) {
	u := start(t, editor.Options{})
	u.submit("one", "two", "one", " ")
	u.press("draft<up>!<up><up>")
	u.sees("> two|")
	u.press("<down>")
	u.sees("> one!|")
	u.press("<down><down>")
	u.sees("> draft|")
	u.submit("<up>")
	u.press("<up><up>")
	u.sees("> draft|")
}

func TestUpRestoresAClearedDraft(t *testing.T) {
	path := historyPath(t)
	u := startWithHistory(t, path)
	u.press("!secret")
	if u.Clear(); !u.Empty() {
		t.Error("not empty after Clear")
	}
	u.press("<up>")
	u.sees("! secret|")
	if _, err := os.Stat(path); err == nil {
		t.Error("a draft that was never sent is on disk")
	}
}

func TestHistoryOutlivesTheProcess(t *testing.T) {
	path := historyPath(t)
	u := startWithHistory(t, path)
	u.paste(rows(20))
	u.submit(" why?", "!ls")
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Fatalf("got %v, %v; want a private file", info, err)
	}

	u = start(t, editor.Options{})
	u.submit("before loading")
	u.run(u.UseHistory(path))
	u.press("<up><up>")
	u.sees("! ls|")
	u.press("<up>")
	u.sees("> [paste 1: 20 lines] why?|")
	u.takes(rows(20) + " why?")
}

func TestHistoryIsShared(t *testing.T) {
	path := historyPath(t)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			u := startWithHistory(t, path)
			for j := range 20 {
				u.submit(fmt.Sprint(i, j))
			}
		})
	}
	wg.Wait()
	u := startWithHistory(t, path)
	u.press("<ctrl+r>")
	u.reads("1/160")
}

func TestHistorySurvivesDamageAndStaysBounded(t *testing.T) {
	var old strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&old, "{\"parts\":[{\"text\":\"old %d\"}]}\n", i)
	}
	path := filepath.Join(folder(t, "h", old.String()+"{}\n{\"parts\":[{\"te"), "h")
	startWithHistory(t, path).submit("new")
	u := startWithHistory(t, path)
	u.press("<up>")
	u.sees("> new|")
	u.press("<up>")
	u.sees("> old 2499|")
	if data, _ := os.ReadFile(path); strings.Count(string(data), "\n") != 1001 {
		t.Errorf("the file has %d lines, want 1001", strings.Count(string(data), "\n"))
	}

	for _, letter := range "abc" {
		u.Clear()
		u.paste(strings.Repeat(string(letter), 6<<20))
		u.Take()
	}
	if info, err := os.Stat(path); err != nil || info.Size() > 8<<20 {
		t.Errorf("got %v, %v; want at most 8 MB", info, err)
	}
}

func TestUnwritableHistorySaysSo(t *testing.T) {
	u := startWithHistory(t, filepath.Join(folder(t, "file", ""), "file", "history"))
	u.submit("kept")
	u.reads("history is not saved")
	u.press("<up>")
	u.sees("> kept|")
}

func TestSearch(t *testing.T) {
	u := start(t, editor.Options{})
	u.submit("Fix the cart<ctrl+j>and test", "other", "fix docs")
	u.press("draft<ctrl+r>fix<ctrl+r>")
	u.sees(
		"> Fix the cart",
		"  and test",
		"  history: fix|   2/2 · enter edits it",
		"    fix docs",
		"  > Fix the cart and test",
	)
	u.press("z")
	u.reads("no match")
	u.press("<esc>")
	u.sees("> draft|")
	if !u.press("<ctrl+r>oth<enter>") {
		t.Error("Enter in a search would send")
	}
	u.sees("> other|")
	u.press("<up>")
	u.sees("> draft|")
}
