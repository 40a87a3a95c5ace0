package dialog

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

const (
	gap           = "   "
	maxHintColumn = 72  // keeps a hint near its row in a wide window
	maxLabel      = 400 // bytes, which is more than a row shows
)

// clamp limits n to the range from 0 to most. It returns 0 if most is negative.
func clamp(n, most int) int { return max(min(n, most), 0) }

// oneLine makes untrusted text a safe line.
func oneLine(text string) string { return strings.Join(strings.Fields(styled.Safe(text)), " ") }

// brief is [oneLine] for text of which only the start will be seen.
func brief(text string) string { return oneLine(plain.Clip(strings.TrimSpace(text), maxLabel)) }

// revealLine makes untrusted text a safe line that hides nothing.
func revealLine(text string) string { return styled.Reveal(strings.ReplaceAll(text, "\n", `\n`)) }

// clip keeps at most n rows, and n is at least 1. An ellipsis marks a cut.
func clip(rows []string, n, width int) []string {
	if len(rows) <= n {
		return rows
	}
	return append(slices.Clone(rows[:n-1]), styled.Cut(rows[n-1]+" …", width))
}

// beside puts a hint at the right of a row, if it fits.
func beside(row, hint string, width int) (string, bool) {
	if hint == "" {
		return row, true
	}
	both := styled.Pad(row+gap, min(width, maxHintColumn)-styled.Width(hint)) + styled.Faint.Paint(hint)
	return both, styled.Width(both) <= width
}

// legend sets out what keys do, splitting no entry between rows.
func legend(keys []string, width int) (rows []string) {
	for _, key := range keys {
		if last := len(rows) - 1; last >= 0 && styled.Width(rows[last]+" · "+key) <= width {
			rows[last] += " · " + key
		} else {
			rows = append(rows, key)
		}
	}
	for i, row := range rows {
		rows[i] = styled.Faint.Paint(row)
	}
	return rows
}

// A cachedRows renders rows for a width, and keeps them until the width changes.
type cachedRows struct {
	render func(width int) []string
	width  int
	rows   []string
}

func (f *cachedRows) at(width int) []string {
	if width != f.width {
		f.width = width
		f.rows = f.render(width)
	}
	return f.rows
}
