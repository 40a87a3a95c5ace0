package markdown

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// maxDepth is how deep containers nest. The marks of deeper ones are text.
const maxDepth = 12

// A container is an open block quote or list item.
type container struct {
	quote  bool
	least  int    // the indent that keeps a line within the item
	indent int    // the indent of the item's text in the source
	cells  int    // and on the screen
	marker string // the item's bullet or number, until it is shown
}

// opening returns the container that line starts, if any, and what follows its mark.
func opening(line string) (c container, rest string, ok bool) {
	indent := indentOf(line)
	text := strings.TrimLeft(line, blanks)
	if indent >= codeIndent || isRule(text) {
		return c, "", false
	}
	if rest, ok := strings.CutPrefix(text, ">"); ok {
		return container{quote: true, cells: 2}, unindent(rest, 1), true
	}
	mark := listMark(text)
	if mark == "" {
		return c, "", false
	}
	rest = text[len(mark):]
	space := indentOf(rest)
	if space == 0 || space > codeIndent {
		space = 1
	}
	// Models often indent by two under a number, where CommonMark asks for three.
	c = container{least: indent + 2, indent: indent + len(mark) + space, cells: len(mark) + 1, marker: mark}
	if len(mark) == 1 {
		c.marker = "•"
	}
	return c, unindent(rest, space), true
}

// continued returns how many open containers line is within, and what follows their marks.
func (d *document) continued(line string) (rest string, depth int) {
	for _, c := range d.nest {
		switch text := strings.TrimLeft(line, blanks); {
		case c.quote && strings.HasPrefix(text, ">"):
			line = unindent(text[1:], 1)
		case !c.quote && (text == "" || indentOf(line) >= c.least):
			line = unindent(line, c.indent)
		default:
			return line, depth
		}
		depth++
	}
	return line, depth
}

// markerDue reports whether an item past the first depth containers has yet to show its marker.
func (d *document) markerDue(depth int) bool {
	return slices.ContainsFunc(d.nest[depth:], func(c container) bool { return c.marker != "" })
}

// drawn returns the innermost containers, as many as fit in half the width, and their cells.
func (d *document) drawn() (nest []container, cells int) {
	for i, c := range slices.Backward(d.nest) {
		if cells > 0 && cells+c.cells > d.width/2 {
			return d.nest[i+1:], cells
		}
		cells += c.cells
	}
	return d.nest, cells
}

// room returns the cells left beside the margin.
func (d *document) room() int {
	_, cells := d.drawn()
	return max(d.width-cells, 1)
}

func (d *document) margin() string {
	var margin strings.Builder
	nest, _ := d.drawn()
	for _, c := range nest {
		switch {
		case c.quote:
			margin.WriteString(styled.Faint.Paint("│") + " ")
		case c.marker != "":
			margin.WriteString(c.marker + " ")
		default:
			margin.WriteString(strings.Repeat(" ", c.cells))
		}
	}
	return margin.String()
}
