package patch

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A leniency is which differences a search overlooks. Each includes those before.
type leniency int

const (
	exact          leniency = iota // Only the kind of line break may differ.
	anyTrailing                    // So may blanks at the end of a line.
	anyIndent                      // So may those at its start.
	anyPunctuation                 // So may the style of quotes, dashes and spaces.
	leniencies
)

// fold returns the form of a line in which the overlooked differences are gone.
func (l leniency) fold(line string) string {
	switch l {
	case exact:
		return strings.TrimSuffix(line, "\r")
	case anyTrailing:
		return strings.TrimRightFunc(line, unicode.IsSpace)
	case anyIndent:
		return strings.TrimSpace(line)
	default:
		// A model is shown bytes that are not UTF-8 as U+FFFD, and copies that.
		line = strings.ToValidUTF8(line, string(utf8.RuneError))
		return strings.Map(plainRune, strings.TrimSpace(line))
	}
}

func plainRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune("‘’‚‛", r):
		return '\''
	case strings.ContainsRune("“”„‟", r):
		return '"'
	case unicode.Is(unicode.Pd, r), r == '−':
		return '-'
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

// An index finds runs of lines. It joins them so that a search takes linear time,
// however much the lines repeat.
type index struct {
	joined string // Each folded line has a \n on both sides.
	starts []int  // These are the offsets of each \n.
}

func newIndex(lines []string, level leniency) *index {
	var joined strings.Builder
	starts := make([]int, 0, len(lines)+1)
	for _, line := range lines {
		starts = append(starts, joined.Len())
		joined.WriteByte('\n')
		joined.WriteString(level.fold(strings.TrimSuffix(line, "\n")))
	}
	starts = append(starts, joined.Len())
	joined.WriteByte('\n')
	return &index{joined.String(), starts}
}

// find returns the line at whose start needle first occurs, from a given line on.
func (x *index) find(needle string, from int) (line int, ok bool) {
	if from >= len(x.starts) {
		return 0, false
	}
	offset := strings.Index(x.joined[x.starts[from]:], needle)
	if offset < 0 {
		return 0, false
	}
	return slices.BinarySearch(x.starts, x.starts[from]+offset)
}

// A finder searches the lines of one text.
type finder struct {
	lines   []string // with their line breaks
	indexes [leniencies]*index
}

func (f *finder) index(level leniency) *index {
	if f.indexes[level] == nil {
		f.indexes[level] = newIndex(f.lines, level)
	}
	return f.indexes[level]
}

// A match is the first place of a run of lines, under the least leniency that finds it.
type match struct {
	line  int
	level leniency
}

func (f *finder) find(run []string, from int) (match, bool) {
	for level := range leniencies {
		if line, ok := f.findWith(level, run, from); ok {
			return match{line, level}, true
		}
	}
	return match{}, false
}

// next returns the place after m at which the same run fits as well.
func (f *finder) next(run []string, m match) (line int, ok bool) {
	return f.findWith(m.level, run, m.line+1)
}

func (f *finder) findWith(level leniency, run []string, from int) (line int, ok bool) {
	return f.index(level).find(newIndex(run, level).joined, from)
}

// findAnchor also takes the start of a line, as models cut long signatures short.
func (f *finder) findAnchor(anchor string, from int) (line int, ok bool) {
	if m, ok := f.find([]string{anchor}, from); ok {
		return m.line, true
	}
	return f.index(anyPunctuation).find("\n"+anyPunctuation.fold(anchor), from)
}
