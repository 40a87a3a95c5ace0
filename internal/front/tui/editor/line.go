package editor

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// A Line is a one-line field. The zero value is ready to use.
type Line struct{ buf buffer }

// Update takes text, pastes and readline keys. It leaves Enter, Tab, Esc, Up,
// Down, Ctrl+D in an empty field, and any key that it has no use for. A paste's
// line breaks become spaces.
func (l *Line) Update(msg tea.Msg) (handled bool) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return (l.buf.text != "" || msg.Keystroke() != "ctrl+d") && l.buf.press(msg)
	case tea.PasteMsg:
		l.buf.edit(l.buf.cursor, l.buf.cursor, oneLine(msg.Content))
		return true
	}
	return false
}

// View draws the part of the text that is around the cursor, and returns the
// cursor's column.
func (l *Line) View(width int) (line string, cursor int) {
	b := &l.buf
	under, _ := b.locate(b.cursor)
	from := b.cursor
	for from > 0 {
		c, _ := b.locate(from - 1)
		if cursor+c.width+under.width > width {
			break
		}
		from = c.start
		cursor += c.width
	}
	var shown strings.Builder
	used := 0
	for c := range b.cells(from) {
		used += c.width
		if used > width {
			break
		}
		shown.WriteString(c.style.Paint(c.shown))
	}
	return styled.Cut(shown.String(), width), cursor
}

// Text returns what is typed.
func (l *Line) Text() string { return l.buf.text }

// SetText replaces the text and puts the cursor at its end.
func (l *Line) SetText(text string) {
	l.buf = buffer{kills: l.buf.kills}
	l.buf.splice(0, 0, oneLine(text))
}

func oneLine(text string) fragment {
	return literal(strings.ReplaceAll(strings.Trim(unixLines(text), "\n"), "\n", " "))
}
