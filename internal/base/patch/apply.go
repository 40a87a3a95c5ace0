package patch

import (
	"fmt"
	"slices"
	"strings"
)

// A Placement says where a hunk was applied, and how surely.
type Placement struct {
	Line int // from 1, in the text as it was
	// Inexact means that the text's indentation or punctuation differs from the hunk's.
	Inexact bool
	// Rival is a later line at which the hunk would have fitted as well, or 0.
	Rival int
}

// A MissError means that a hunk fits nowhere.
type MissError struct {
	Hunk int // its index
	// Anchor is set if it is that which was not found.
	Anchor string
	// Elsewhere means that the text has the hunk's lines, but not where it may go.
	Elsewhere bool
}

func (e *MissError) Error() string {
	switch {
	case e.Anchor != "":
		return fmt.Sprintf("hunk %d: no line of the file starts with %.200q, which follows its @@", e.Hunk+1, e.Anchor)
	case e.Elsewhere:
		return fmt.Sprintf("hunk %d: its lines are in the file, but not where its @@, its %s or the other hunks put it", e.Hunk+1, eofMarker)
	}
	return fmt.Sprintf("hunk %d: the lines that it keeps and removes are not in the file", e.Hunk+1)
}

// Apply returns text with the hunks applied, or a [*MissError]. Each hunk goes to
// the first place that it fits after the one before. Lines that stay keep their
// bytes, a new line ends as its neighbour does, and a text that lacks a final line
// break still lacks it.
func Apply(text string, hunks []Hunk) (string, []Placement, error) {
	d := newDraft(text)
	placements := make([]Placement, len(hunks))
	for i, hunk := range hunks {
		placement, miss := d.apply(hunk)
		if miss != nil {
			miss.Hunk = i
			return "", nil, miss
		}
		placements[i] = placement
	}
	// A later hunk that took the other place, or went past it, has settled the doubt.
	for i := 1; i < len(placements); i++ {
		if placements[i].Line > placements[i-1].Line && placements[i].Line <= placements[i-1].Rival {
			placements[i-1].Rival = 0
		}
	}
	return d.String(), placements, nil
}

// A draft is a text with the changes so far. Its lines keep their first numbers.
type draft struct {
	finder
	removed []bool
	added   map[int][]string // before the line of that number
	cursor  int              // the line after the last hunk
	// finalNewline says whether the result ends with a line break.
	finalNewline bool
}

func newDraft(text string) *draft {
	lines := slices.Collect(strings.Lines(text))
	return &draft{
		finder: finder{lines: lines}, removed: make([]bool, len(lines)), added: map[int][]string{},
		finalNewline: text == "" || strings.HasSuffix(text, "\n"),
	}
}

func (d *draft) apply(h Hunk) (Placement, *MissError) {
	anchor, miss := d.followAnchors(h.Anchors)
	if miss != nil {
		return Placement{}, miss
	}
	m, ok := d.locate(h, anchor)
	if !ok {
		// A blank line at the end may only set the hunk apart from the next.
		h = h.withoutTrailingBlanks()
		m, ok = d.locate(h, anchor)
	}
	if !ok {
		_, elsewhere := d.find(h.Before(), 0)
		return Placement{}, &MissError{Elsewhere: elsewhere}
	}
	placement := Placement{Line: m.line + 1, Inexact: m.level > anyTrailing}
	if before := h.Before(); len(before) > 0 && len(h.Anchors) == 0 {
		if rival, ok := d.next(before, m); ok {
			placement.Rival = rival + 1
		}
	}
	d.change(h, m.line)
	return placement, nil
}

const noAnchor = -1

// followAnchors returns the line of the innermost anchor.
func (d *draft) followAnchors(anchors []string) (int, *MissError) {
	at := noAnchor
	for _, anchor := range anchors {
		line, ok := d.findAnchor(anchor, max(d.cursor, at+1))
		if !ok {
			// Each hunk within one function may name that function again.
			line, ok = d.findAnchor(anchor, at+1)
		}
		if !ok {
			return 0, &MissError{Anchor: anchor}
		}
		at = line
	}
	return at, nil
}

func (d *draft) locate(h Hunk, anchor int) (match, bool) {
	before := h.Before()
	switch {
	case len(before) == 0 && (h.AtEnd || anchor == noAnchor):
		return match{line: len(d.lines)}, true
	case len(before) == 0:
		return match{line: anchor + 1}, true
	case h.AtEnd:
		m, ok := d.find(before, max(len(d.lines)-len(before), 0))
		return m, ok && d.isFree(h, m.line)
	}
	if m, ok := d.find(before, max(d.cursor, anchor+1)); ok {
		return m, d.isFree(h, m.line)
	}
	// A hunk that is out of order, or repeats its anchor, is taken if it has one place only.
	m, ok := d.find(before, max(anchor, 0))
	if !ok {
		return m, false
	}
	_, again := d.next(before, m)
	return m, !again && d.isFree(h, m.line)
}

// isFree reports whether no earlier hunk has removed a line that h expects.
func (d *draft) isFree(h Hunk, at int) bool {
	return !slices.Contains(d.removed[at:at+len(h.Before())], true)
}

func (h Hunk) withoutTrailingBlanks() Hunk {
	for n := len(h.Lines); n > 0 && h.Lines[n-1].Text == "" && h.Lines[n-1].Sign != Added; n-- {
		h.Lines = h.Lines[:n-1]
	}
	return h
}

func (d *draft) change(h Hunk, start int) {
	at := start
	for _, line := range h.Lines {
		if line.Sign == Added {
			d.added[at] = append(d.added[at], line.Text)
		} else {
			d.removed[at] = line.Sign == Removed
			at++
		}
	}
	if at > start {
		d.cursor = at
	}
	// As in git, a marker on the old side alone means that the new side has the break.
	if slices.ContainsFunc(h.Lines, func(l Line) bool { return l.NoNewline }) {
		d.finalNewline = !slices.ContainsFunc(h.Lines, func(l Line) bool { return l.NoNewline && l.Sign != Removed })
	}
}

// String returns the text as it now stands.
func (d *draft) String() string {
	var out strings.Builder
	ending := "\n"
	if len(d.lines) > 0 {
		_, ending = cutEnding(d.lines[0], ending)
	}
	// Each line break is held back until it is known whether the text ends there.
	pending := ""
	write := func(body string) {
		out.WriteString(pending)
		out.WriteString(body)
		pending = ending
	}
	for i := range len(d.lines) + 1 {
		for _, text := range d.added[i] {
			write(strings.TrimSuffix(text, "\r"))
		}
		if i == len(d.lines) {
			break
		}
		var body string
		body, ending = cutEnding(d.lines[i], ending)
		if !d.removed[i] {
			write(body)
		}
	}
	if d.finalNewline {
		out.WriteString(pending)
	}
	return out.String()
}

// cutEnding splits a line into its body and its line break, or else the given one.
func cutEnding(line, otherwise string) (body, ending string) {
	body, ok := strings.CutSuffix(line, "\n")
	if !ok {
		return line, otherwise
	}
	body = strings.TrimSuffix(body, "\r")
	return body, line[len(body):]
}
