//go:build unix

package tui_test

import (
	"testing"

	"github.com/skiff/skiff/modeltest"
)

func TestAPatchIsAskedAboutFileByFile(t *testing.T) {
	t.Parallel()
	const command = "apply_patch '*** Begin Patch\n*** Add File: a\n+first\n*** Add File: b\n+second\n*** End Patch'"
	term := newTerminal(t, bash(command), modeltest.Say("the end")).start()
	term.press("go" + enter)
	for _, title := range []string{"Create a?", "Create b?"} {
		term.shows(title)
		if term.has("a") {
			t.Fatal("a file was made before the last answer")
		}
		term.listens()
		term.press("1")
	}
	term.shows("the end")
	term.shows("write b  +1 -0")
	term.shows("+ second")
}
