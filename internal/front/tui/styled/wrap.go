package styled

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Wrap breaks a styled line into rows of at most width cells: at spaces, which it
// drops, beside wide characters, and inside a word only if no row could hold it.
// Each row closes its styles and link, and the next reopens them. There is always
// one row at least.
func Wrap(line string, width int) []string { return rows(line, width, true) }

// Break is [Wrap] for text in which every space counts: it fills each row and drops nothing.
func Break(line string, width int) []string { return rows(line, width, false) }

// Wrap paints each line of safe, unstyled text and wraps it as [Wrap] does.
func (s Style) Wrap(text string, width int) (rows []string) {
	for line := range strings.SplitSeq(text, "\n") {
		rows = append(rows, Wrap(s.Paint(line), max(width, 1))...)
	}
	return rows
}

// Hang puts lead before the first row and indents the others to match, in place.
func Hang(lead string, rows []string) []string {
	indent := Pad("", Width(lead))
	for i, row := range rows {
		rows[i] = lead + row
		lead = indent
	}
	return rows
}

func rows(line string, width int, byWord bool) []string {
	if Width(line) <= width {
		return []string{line}
	}
	var out []string
	for at := (cursor{rest: line}).skip(false); at.rest != ""; {
		end := at.rowEnd(width, byWord)
		if end != at { // or else it is an indent that leaves no room
			out = append(out, at.open()+at.rest[:len(at.rest)-len(end.rest)]+end.close())
		}
		at = end.skip(byWord)
	}
	if out == nil {
		return []string{""}
	}
	return out
}

// A cursor is a place in a styled line, with the sequences in force there.
type cursor struct{ rest, style, link string }

// rowEnd returns the end of the row that starts at c.
func (c cursor) rowEnd(width int, byWord bool) cursor {
	var (
		fits, boundary = c, c // after the last grapheme that fits, and the last whole word
		used           int
		afterWide      bool
	)
	for at := c; at.rest != ""; at = at.skip(false) {
		grapheme, cells := ansi.FirstGraphemeCluster(at.rest, ansi.GraphemeWidth)
		space := byWord && grapheme == " "
		if space || byWord && (afterWide || cells > 1) && !strings.Contains(closers, grapheme) {
			boundary = fits
		}
		if used+cells > width && used > 0 && !space {
			if boundary != c {
				return boundary
			}
			break
		}
		at.rest = at.rest[len(grapheme):]
		used += cells
		afterWide = cells > 1
		if !space {
			fits = at
		}
	}
	return fits
}

// closers are the marks that should not start a row.
const closers = ",.;:!?)、。，．；：！？）」』】》"

// skip passes escape sequences, and spaces too if asked.
func (c cursor) skip(spaces bool) cursor {
	for {
		if spaces {
			c.rest = strings.TrimLeft(c.rest, " ")
		}
		if !strings.HasPrefix(c.rest, "\x1b") {
			return c
		}
		sequence, _, size, _ := ansi.DecodeSequence(c.rest, ansi.NormalState, nil)
		c.rest = c.rest[max(size, 1):]
		switch {
		case sequence == reset || sequence == "\x1b[0m":
			c.style = ""
		case sequence == noLink:
			c.link = ""
		case strings.HasPrefix(sequence, linkStart):
			c.link = sequence
		case strings.HasSuffix(sequence, "m"):
			c.style += sequence
		}
	}
}

func (c cursor) open() string { return c.link + c.style }

func (c cursor) close() (sequences string) {
	if c.style != "" {
		sequences = reset
	}
	if c.link != "" {
		sequences += noLink
	}
	return sequences
}
