package markdown

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

const (
	maxRows   = 30 // rows held back to size the columns; a longer table goes out in parts
	maxLabel  = 60 // cells of a header, which each record repeats
	columnGap = "  "
)

// A table holds rendered cells.
type table struct {
	header []string
	aligns []string // the cells of the line under the header, such as "--:"
	rows   [][]string
	widths []int // of the columns as last put out
}

// openTable reports whether line is the rule under a header, and if so starts the table.
func (d *document) openTable(line string) bool {
	if !strings.Contains(line, "|") || strings.Trim(line, blanks+"|:-") != "" {
		return false
	}
	start := strings.LastIndexByte(d.prose.text, '\n') + 1
	header, aligns := cells(d.prose.text[start:]), cells(line)
	if len(header) != len(aligns) || slices.ContainsFunc(aligns, func(a string) bool { return !strings.Contains(a, "-") }) {
		return false
	}
	d.prose.text = d.prose.text[:max(start-1, 0)]
	d.closeProse()
	d.table = table{header: d.renderCells(header, styled.Bold), aligns: aligns}
	return true
}

// openDraftTable takes prose that starts with a bar for the header that it will likely be.
func (d *document) openDraftTable() bool {
	if !strings.HasPrefix(d.prose.text, "|") || strings.Contains(d.prose.text, "\n") {
		return false
	}
	return d.openTable(strings.Repeat("|-", len(cells(d.prose.text))))
}

func (d *document) addRow(line string) {
	row := cells(line)
	if last := len(d.table.header) - 1; len(row) > last {
		row = append(row[:last], strings.Join(row[last:], " | ")) // GFM would drop the extra cells
	}
	d.table.rows = append(d.table.rows, d.renderCells(row, styled.Plain))
	if len(d.table.rows) == maxRows || len(line) > maxPiece {
		d.putRows()
	}
}

// cells splits a row at the bars that are not escaped.
func cells(line string) []string {
	const escaped = "\x00" // no line holds a control character
	line = strings.ReplaceAll(line, `\|`, escaped)
	row := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range row {
		row[i] = strings.ReplaceAll(strings.Trim(cell, blanks), escaped, "|")
	}
	return row
}

func (d *document) renderCells(row []string, style styled.Style) []string {
	for i, cell := range row {
		row[i] = strings.ReplaceAll(d.inline(cell, style), "\n", " ")
	}
	return row
}

func (d *document) closeTable() {
	if d.table.header != nil {
		d.putRows()
		d.table = table{}
		d.gap = true
	}
}

// putRows puts out the rows held so far: as a grid if that fits, or else as records.
func (d *document) putRows() {
	t := &d.table
	first := t.widths == nil
	d.gap = d.gap || first
	if total := t.measure(); total > d.room() {
		d.putRecords(first)
	} else {
		d.putGrid(first)
	}
	t.rows = nil
}

// measure widens the columns to hold the rows, and returns the table's width.
func (t *table) measure() (total int) {
	widths := make([]int, len(t.header))
	copy(widths, t.widths)
	for _, row := range append(slices.Clip(t.rows), t.header) {
		for i, cell := range row {
			widths[i] = max(widths[i], styled.Width(cell))
		}
	}
	for _, width := range widths {
		total += width + len(columnGap)
	}
	t.widths = widths
	return total - len(columnGap)
}

func (d *document) putGrid(withHeader bool) {
	t := &d.table
	if withHeader {
		rules := make([]string, len(t.widths))
		for i, width := range t.widths {
			rules[i] = strings.Repeat("─", width)
		}
		d.put(t.aligned(t.header))
		d.put(styled.Faint.Paint(strings.TrimRight(strings.Join(rules, columnGap), " ")))
	}
	for _, row := range t.rows {
		d.put(t.aligned(row))
	}
}

func (t *table) aligned(row []string) string {
	padded := make([]string, len(row))
	for i, cell := range row {
		spare := t.widths[i] - styled.Width(cell)
		left := 0
		if align := t.aligns[i]; strings.HasSuffix(align, ":") {
			left = spare
			if strings.HasPrefix(align, ":") {
				left /= 2
			}
		}
		padded[i] = strings.Repeat(" ", left) + cell + strings.Repeat(" ", spare-left)
	}
	return strings.Join(padded, columnGap)
}

func (d *document) putRecords(first bool) {
	t := &d.table
	if first && len(t.rows) == 0 {
		d.put(strings.Join(t.header, columnGap))
	}
	for _, row := range t.rows {
		d.gap = true
		for i, cell := range row {
			if t.header[i] != "" {
				cell = styled.Cut(t.header[i], maxLabel) + ": " + cell
			}
			d.put(cell)
		}
	}
}
