package markdown

import (
	"strings"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// maxHeld is how many lines wait for a mark to be closed.
const maxHeld = 8

// prose is the part of a paragraph that is not yet put out. The last line is always
// held back, since the next may make a heading or a table of it.
type prose struct {
	text    string
	carried string // the styled, unfilled row that text goes on from
}

// settled reports whether the text need not wait for what follows.
func (p prose) settled() bool {
	return len(p.text) > maxPiece || strings.Count(p.text, "\n") >= maxHeld || complete(p.text) == p.text
}

// addProse adds a line to the open paragraph.
func (d *document) addProse(line string) {
	if !d.prose.settled() {
		d.prose.text += "\n" + line
		return
	}
	d.prose.text = strings.TrimSuffix(d.prose.text, `\`) // a backslash asks for a line break, which is kept anyway
	d.closeProse()
	d.prose.text = line
}

// extend adds the next piece of a long line to the open paragraph.
func (d *document) extend(piece string) {
	if strings.Trim(piece, blanks) == "" {
		return
	}
	if !d.prose.settled() {
		d.prose.text += piece
		return
	}
	rows := d.proseRows()
	last := len(rows) - 1
	if len(rows[last]) > maxPiece+d.width*16 { // marks of no width never fill a row
		rows = append(rows, "")
		last++
	}
	for _, row := range rows[:last] {
		d.put(row)
	}
	d.prose = prose{text: piece, carried: rows[last]}
	if spaced(piece) {
		d.prose.carried += " "
	}
}

func (d *document) closeProse() {
	if d.prose.text == "" {
		return
	}
	if d.draft && d.openDraftTable() {
		return
	}
	for _, row := range d.proseRows() {
		d.put(row)
	}
	d.prose = prose{}
}

func (d *document) proseRows() (rows []string) {
	for line := range strings.SplitSeq(d.prose.carried+d.inline(d.prose.text, styled.Plain), "\n") {
		rows = append(rows, styled.Wrap(line, d.room())...)
	}
	return rows
}
