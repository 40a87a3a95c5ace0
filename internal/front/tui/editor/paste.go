package editor

import (
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

// A paste over either limit is folded into a token.
const maxPasteLines, maxPasteChars = 10, 1000

func (e *Editor) paste(msg tea.PasteMsg) tea.Cmd {
	if e.search != nil {
		e.search.edit(msg)
		return nil
	}
	b := &e.buf
	text := unixLines(msg.Content)
	if text == "" {
		return nil
	}
	e.menu = nil
	at := b.cursor
	folded := piece{text: text, folded: true}
	switch i := slices.IndexFunc(b.tokens, func(t token) bool { return t.piece == folded }); {
	case i >= 0:
		b.edit(b.tokens[i].start, b.tokens[i].end, literal(text))
	case countLines(text) > maxPasteLines || utf8.RuneCountInString(text) > maxPasteChars:
		b.edit(at, at, fragment{folded})
		e.notice = "paste again to expand it"
	default:
		b.edit(at, at, literal(text))
		return e.readDropped(text, at)
	}
	return nil
}

// unixLines undoes the \r that terminals send for a pasted line break.
func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
