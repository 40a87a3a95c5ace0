package markdown

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// A document turns lines of Markdown into lines for the screen. Of prose, table
// and code, one at most is open.
type document struct {
	width int
	draft bool // the text breaks off, and more is to come

	nest  []container
	prose prose
	table table
	code  code
	lexed int // bytes highlighted so far

	out     []string
	started bool // text has been put out since the last empty line
	gap     bool // an empty line is due before the next
}

// clone returns a copy, without the output, that can be changed independently.
func (d *document) clone() document {
	c := *d
	c.out = nil
	c.nest = slices.Clone(d.nest)
	c.table.rows = slices.Clip(d.table.rows)
	return c
}

func (d *document) take() (lines []string) {
	lines, d.out = d.out, nil
	return lines
}

func (d *document) finish() []string {
	d.closeTo(0)
	return d.take()
}

// add reads one line.
func (d *document) add(line string) {
	if d.code.fence != "" && d.addFenced(line) {
		return
	}
	line = strings.TrimPrefix(line, "\uFEFF")
	rest, depth := d.continued(line)
	if depth == len(d.nest) && d.promote(rest) {
		return
	}
	for depth < maxDepth {
		opened, after, ok := opening(rest)
		if !ok {
			break
		}
		d.closeTo(depth)
		d.separate()
		d.nest = append(d.nest, opened)
		rest = after
		depth++
		if strings.Trim(rest, blanks) == "" {
			return
		}
	}
	d.addLeaf(line, rest, depth)
}

// addLeaf reads the rest of a line that lies within the first depth containers.
func (d *document) addLeaf(line, rest string, depth int) {
	text := strings.Trim(rest, blanks)
	switch level, title := heading(text); {
	case text == "":
		d.closeTo(depth)
		if d.markerDue(0) {
			d.put("")
		}
		d.gap = true
	case fenceOf(text) != "":
		d.closeTo(depth)
		d.openFence(line[:len(line)-len(strings.TrimLeft(rest, blanks))], text)
	case indentOf(rest) >= codeIndent && d.prose.text == "":
		d.closeTo(depth)
		d.putCode(unindent(rest, codeIndent))
	case level > 0:
		d.closeTo(depth)
		d.putHeading(level, title)
	case isRule(text):
		d.closeTo(depth)
		d.put(styled.Faint.Paint(strings.Repeat("─", min(d.room(), ruleWidth))))
	case d.table.header != nil && depth == len(d.nest) && strings.Contains(text, "|"):
		d.addRow(text)
	case d.prose.text != "" && !strings.HasPrefix(text, "|"):
		d.addProse(text) // even with its containers' marks left out
	default:
		d.closeTo(depth)
		d.prose.text = text
	}
}

// promote reports whether line makes a heading or a table of the prose above it.
func (d *document) promote(line string) bool {
	line = strings.Trim(line, blanks)
	if d.prose.text == "" || d.prose.carried != "" {
		return false
	}
	level := underlineLevel(line)
	if level == 0 {
		return d.openTable(line)
	}
	title := d.prose.text
	d.prose = prose{}
	d.putHeading(level, title)
	return true
}

// undecided reports whether an unfinished line is so far only marks, whose
// meaning depends on what follows.
func (d *document) undecided(line string) bool {
	if d.code.fence != "" {
		return strings.Trim(line, blanks+">"+d.code.fence[:1]) == ""
	}
	return strings.Trim(strings.TrimLeft(line, blanks+">0123456789"), blanks+"-*+_=#`~|:.)[]") == ""
}

// closeTo ends the open block, and all containers but the first depth.
func (d *document) closeTo(depth int) {
	d.closeProse()
	d.closeTable()
	if d.markerDue(depth) {
		d.put("")
	}
	d.nest = d.nest[:depth]
}

const ruleWidth = 40

func (d *document) putHeading(level int, title string) {
	style := styled.Bold
	if level == 1 {
		style = style.With(styled.Underline)
	}
	d.gap = d.gap || !d.markerDue(0)
	for line := range strings.SplitSeq(d.inline(title, style), "\n") {
		d.put(line)
	}
}

// put wraps a styled line inside the open containers.
func (d *document) put(line string) {
	d.separate()
	for _, row := range styled.Wrap(line, d.room()) {
		row = strings.TrimRight(d.margin()+row, " ")
		d.out = append(d.out, styled.Wrap(row, d.width)...)
		for i := range d.nest {
			d.nest[i].marker = ""
		}
	}
	d.started = true
}

// separate puts out the empty line that is due, if one is.
func (d *document) separate() {
	if d.gap && d.started && !d.markerDue(0) {
		d.out = append(d.out, styled.Cut(strings.TrimRight(d.margin(), " "), d.width))
		d.started = false
	}
	d.gap = false
}
