// Package editor is where the user types: a multi-line draft with readline
// keys, history, pastes, images and completion, and a one-line field.
//
// Both are components that a Bubble Tea model drives from its own goroutine.
package editor

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/message"
)

// Options configure an Editor. All are optional.
type Options struct {
	Dir         string // absolute; paths are completed from here
	Env         environ.Env
	HistoryFile string // "" keeps history in memory

	// Commands lists the slash commands. Update calls it, so it must be quick.
	Commands func() []Command
	// Files lists what @ offers, relative to Dir. It runs in a tea.Cmd. The
	// default asks git, or walks Dir if it is in no repository.
	Files func(context.Context) []string
	// Modified names the files that @ marks and offers first. Update calls it.
	Modified func() []string
}

// A Command is an entry of the / menu.
type Command struct {
	Name        string // without the slash
	Hint        string // its arguments, such as "[focus]"
	Description string
}

// A Draft is what the user wrote.
type Draft struct {
	Text   string // exact, with pastes expanded, and without a shell line's "!"
	Shown  string // Text with long pastes as their tokens, for an echo; not made safe
	Images []message.Block
	Shell  bool
}

// A Position is a cell of a view, counted from 0.
type Position struct{ X, Y int }

// An Editor holds the draft.
type Editor struct{}

// New returns an empty editor. It reads no file.
func New(Options) *Editor { return &Editor{} }

// Init returns the command that loads history.
func (e *Editor) Init() tea.Cmd { return nil }

// Update takes keys, pastes and the results of its own commands, so pass it
// every message that the caller does not know, even while a dialog is open.
// Always run cmd, handled or not.
//
// It leaves to the caller an Enter that should send, Tab with nothing to
// complete, Esc with no menu or search open, Ctrl+D and ? in an empty draft,
// and any key that it has no use for. Enter on a selected command completes
// the draft and is not handled.
func (e *Editor) Update(tea.Msg) (handled bool, cmd tea.Cmd) { return false, nil }

// View draws the draft, and any menu, search or notice under it, in at most
// height lines of width cells. It also returns the cell of the real cursor.
func (e *Editor) View(width, height int) (lines []string, cursor Position) {
	return []string{"> "}, Position{X: 2}
}

// Take returns the draft, adds it to history and empties the editor.
func (e *Editor) Take() Draft { return Draft{} }

// Restore puts a draft before whatever is being typed.
func (e *Editor) Restore(Draft) {}

// Clear empties the editor. Up brings the draft back.
func (e *Editor) Clear() {}

// Empty reports whether nothing is typed.
func (e *Editor) Empty() bool { return true }

// AtTop reports whether Up would leave the draft for history.
func (e *Editor) AtTop() bool { return true }

// SetGhost suggests a text in the empty editor, which Tab or Right accepts.
func (e *Editor) SetGhost(string) {}

// A Line is a one-line field. The zero value is ready to use.
type Line struct{}

// Update takes text, pastes and readline keys. It leaves Enter, Tab, Esc, Up,
// Down and any key that it has no use for.
func (l *Line) Update(tea.Msg) (handled bool) { return false }

// View draws the part of the text that is around the cursor, and returns the
// cursor's column.
func (l *Line) View(width int) (line string, cursor int) { return "", 0 }

// Text returns what is typed.
func (l *Line) Text() string { return "" }

// SetText replaces the text and puts the cursor at its end.
func (l *Line) SetText(string) {}
