package tui

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/screen"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

var errCrashed = errors.New("the terminal interface crashed; that is a fault of skiff, so please report the trace above")

// A crash is a panic's value and stack. Bubble Tea would print them into the live
// area, or onto the alternate screen.
type crash string

func crashOf(v any) crash { return crash(fmt.Sprintf("panic: %v\n\n%s", v, debug.Stack())) }

// recovering wraps cmd so that a panic in it is returned as a [crash] message.
func recovering(cmd tea.Cmd) tea.Cmd {
	return func() (msg tea.Msg) {
		defer func() {
			if v := recover(); v != nil {
				msg = crashOf(v)
			}
		}()
		return cmd()
	}
}

// exitAfterCrash prints the crash and closes the session. Unlike [app.exit] it
// relies on little, since the app may be in any state.
func (a *app) exitAfterCrash() error {
	lines := append([]string{""}, strings.Split(styled.Safe(string(a.crash)), "\n")...)
	a.screen.Paint(append(lines, styled.Safe(a.stats.exitLine(a.status))), screen.Frame{})
	_, err := a.feed.close()
	a.editor.Close()
	return errors.Join(errCrashed, err)
}
