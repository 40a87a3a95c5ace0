package dialog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/skiff/skiff/internal/base/plain"
)

// A search is the rows that hold some text, whatever its case. The zero value
// finds nothing.
type search struct {
	query   string
	pattern *regexp.Regexp
	hits    []int // rows, in order
	at      int   // in hits, or -1 before the first is visited
}

func newSearch(query string, rows []string) search {
	s := search{query: query, at: -1}
	if query == "" {
		return s
	}
	folded := strings.ToLower(query)
	for i, row := range rows {
		if strings.Contains(strings.ToLower(ansi.Strip(row)), folded) { // far quicker than the pattern
			s.hits = append(s.hits, i)
		}
	}
	if s.hits != nil {
		s.pattern = regexp.MustCompile("(?i)" + regexp.QuoteMeta(folded))
	}
	return s
}

// next visits the hit after the current one, if that is among the rows in view,
// and otherwise the first from those rows on. It goes round at the ends.
func (s *search) next(top, bottom int, backward bool) (row int, ok bool) {
	if len(s.hits) == 0 {
		return 0, false
	}
	if s.at >= 0 && s.hits[s.at] >= top && s.hits[s.at] < bottom {
		top, bottom = s.hits[s.at]+1, s.hits[s.at]
	}
	i, _ := slices.BinarySearch(s.hits, top)
	if backward {
		i, _ = slices.BinarySearch(s.hits, bottom)
		i--
	}
	s.at = (i + len(s.hits)) % len(s.hits)
	return s.hits[s.at], true
}

// highlight marks the matches in the styled row with the given number, keeping its styles.
func (s *search) highlight(row string, number int) string {
	hit, found := slices.BinarySearch(s.hits, number)
	if !found {
		return row
	}
	on, off := "\x1b[7m", "\x1b[27m"
	if hit == s.at {
		on, off = "\x1b[7;4m", "\x1b[27;24m"
	}
	matches := s.pattern.FindAllStringIndex(ansi.Strip(row), -1)
	var out strings.Builder
	for at, lit := 0, false; row != ""; {
		for len(matches) > 0 && matches[0][1] <= at {
			matches = matches[1:]
		}
		piece, _ := ansi.FirstGraphemeCluster(row, ansi.GraphemeWidth)
		wanted := len(matches) > 0 && matches[0][0] < at+len(piece)
		if row[0] == ansi.ESC { // it may reset the mark, so the mark ends before it
			piece, _, _, _ = ansi.DecodeSequence(row, ansi.NormalState, nil)
			wanted = false
		} else {
			at += len(piece)
		}
		switch {
		case wanted && !lit:
			out.WriteString(on)
		case lit && !wanted:
			out.WriteString(off)
		}
		out.WriteString(piece)
		row = row[len(piece):]
		lit = wanted
		if row == "" && lit {
			out.WriteString(off)
		}
	}
	return out.String()
}

func (s *search) String() string {
	switch {
	case len(s.hits) == 0:
		return "not found: " + brief(s.query)
	case s.at < 0:
		return plain.Count(len(s.hits), "hit")
	}
	return fmt.Sprintf("hit %d/%d", s.at+1, len(s.hits))
}
