package editor

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// A search looks through history. The draft is untouched until it is accepted.
type search struct {
	query    Line
	entries  []candidate // the newest first
	matches  []candidate
	selected int
	preview  buffer
}

type candidate struct {
	entry
	text, lower string
}

func newSearch(entries []entry) *search {
	s := new(search)
	s.setEntries(entries)
	return s
}

func (s *search) setEntries(entries []entry) {
	s.entries = nil
	for _, e := range slices.Backward(entries) {
		text := e.String()
		if e.shell {
			text = "!" + text
		}
		s.entries = append(s.entries, candidate{e, text, strings.ToLower(text)})
	}
	s.filter()
}

// filter keeps the entries that hold every word of the query, in any case.
func (s *search) filter() {
	words := strings.Fields(strings.ToLower(s.query.Text()))
	s.matches = slices.DeleteFunc(slices.Clone(s.entries), func(c candidate) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.lower, word) })
	})
	s.choose(0)
}

func (s *search) choose(i int) {
	s.selected = max(0, min(i, len(s.matches)-1))
	s.preview = buffer{}
	if len(s.matches) > 0 {
		s.preview.load(s.matches[s.selected].entry)
		s.preview.moveTo(0)
	}
}

func (s *search) edit(msg tea.Msg) (handled bool) {
	before := s.query.Text()
	handled = s.query.Update(msg)
	if s.query.Text() != before {
		s.filter()
	}
	return handled
}

func (e *Editor) pressInSearch(key tea.KeyPressMsg) (handled bool) {
	switch s := e.search; key.Keystroke() {
	case "ctrl+r", "down", "ctrl+n":
		s.choose(s.selected + 1)
	case "ctrl+s", "up", "ctrl+p":
		s.choose(s.selected - 1)
	case "enter", "tab":
		if len(s.matches) > 0 {
			e.Clear()
			e.buf.splice(0, 0, s.matches[s.selected].fragment)
			e.buf.shell = s.preview.shell
		}
		e.search = nil
	case "esc", "ctrl+g":
		e.search = nil
	case "ctrl+d":
		s.edit(key)
	default:
		return s.edit(key)
	}
	return true
}

// view draws the selected entry in the draft's place, the query, and the matches.
func (s *search) view(width, height int) (lines []string, cursor Position) {
	const label = indent + "history: "
	listed := min(len(s.matches), maxListRows, (height-1)/2)
	if rows := height - 1 - listed; rows > 0 {
		s.preview.setWidth(width - len(indent))
		lines, _ = s.preview.view(new(int), min(rows, maxListRows))
	}
	status := "no match · esc closes"
	if len(s.matches) > 0 {
		status = fmt.Sprintf("%d/%d · enter edits it", s.selected+1, len(s.matches))
	}
	query, x := s.query.View(width - len(label))
	cursor = Position{len(label) + x, len(lines)}
	lines = append(lines, styled.Faint.Paint(label)+query+styled.Faint.Paint("   "+status))
	from, to := window(len(s.matches), s.selected, listed)
	for i := from; i < to; i++ {
		lines = append(lines, listRow(visible(s.matches[i].text, width), i == s.selected))
	}
	return lines, cursor
}
