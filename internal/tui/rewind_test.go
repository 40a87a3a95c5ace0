//go:build unix

package tui_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/skiff/skiff/modeltest"
)

func TestRewindCoversTheShellAndCanBeUndone(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, bash("sed -i.bak s/old/new/ cart.py && rm cart.py.bak"), modeltest.Say("the end"), modeltest.Say("once more")).allowing()
	term.write("cart.py", "old\n")
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm first")
	git.Dir, git.Env = term.Start.Dir, term.Env
	if output, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	holds := func(want string) {
		t.Helper()
		if got := term.read("cart.py"); got != want {
			t.Fatalf("the file holds %q, want %q", got, want)
		}
	}
	term.start().press("rename it" + enter)
	term.shows("changed by shell: cart.py")
	term.shows("1 file +1 -1")
	holds("new\n")

	term.press(esc + esc)
	term.shows("puts back 1 file: cart.py")
	term.press(enter)
	term.shows(`went back to before "rename it"`)
	holds("old\n")
	term.until("the prompt to be in the editor", func() bool { return strings.Count(term.text(), "> rename it") == 2 })

	term.press(ctrlC + "/rewind" + enter)
	term.shows("enter undoes it")
	term.press(enter)
	term.shows("undid the rewind")
	holds("new\n")
	term.press("and now" + enter)
	if text := term.request(2).Text(); !strings.Contains(text, "the end") {
		t.Errorf("the conversation did not come back:\n%s", text)
	}
}
