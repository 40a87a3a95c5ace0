package tui

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/look"
	"github.com/skiff/skiff/internal/front/tui/screen"
)

var errCrashed = errors.New("the terminal interface crashed; that is a fault of skiff, so please report the trace above")

// A crash is a panic's value and stack. Bubble Tea would print them into the live
// area, or onto the alternate screen.
type crash string

func crashOf(v any) crash { return crash(fmt.Sprintf("panic: %v\n\n%s", v, debug.Stack())) }

// caught makes a command's panic its message.
func caught(cmd tea.Cmd) tea.Cmd {
	return func() (msg tea.Msg) {
		defer func() {
			if v := recover(); v != nil {
				msg = crashOf(v)
			}
		}()
		return cmd()
	}
}

// abandon is [app.leave] for an app that may be in any state.
func (a *app) abandon() (err error) {
	lines := append([]string{""}, strings.Split(look.Safe(string(a.crash)), "\n")...)
	a.screen.Paint(append(lines, look.Safe(a.visit.farewell(a.status))), screen.Frame{})
	if a.feed != nil {
		_, err = a.feed.close()
	}
	a.editor.Close()
	return errors.Join(errCrashed, err)
}
