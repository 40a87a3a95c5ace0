package file

import (
	"cmp"
	"slices"
	"strings"
)

const (
	blanks = " \t"
	quotes = `'‘’"“”`
)

// A leniency is which differences a search overlooks. Each includes those before.
type leniency int

const (
	literal   leniency = iota
	anyEnding          // \r\n for \n, which Read does not tell apart
	anyQuotes          // curly quotes for straight ones
	anyIndent          // blanks at either end of a line
)

// A span is a range of bytes.
type span struct{ start, end int }

// find returns where old occurs in text, under the least leniency that finds
// it. Unless all is set, it stops at enough places to show that old is
// ambiguous, and counts those that overlap.
func find(text, old string, all bool) ([]span, leniency) {
	for level := literal; level <= anyIndent; level++ {
		// Only a model that spells out a \r means to choose between endings.
		if level == literal && !strings.Contains(old, "\r") {
			continue
		}
		if spans := search(text, old, level, all && level <= anyEnding); len(spans) > 0 {
			return spans, level
		}
	}
	return nil, anyIndent
}

func search(text, old string, level leniency, all bool) []span {
	indented := false
	if level == anyIndent {
		if strings.TrimSpace(old) == "" || strings.TrimRight(old, blanks) != old {
			return nil
		}
		first, _, _ := strings.Cut(old, "\n")
		indented = isIndented(first)
		old = strings.TrimLeft(old, blanks)
	}
	haystack, needle := fold(text, level), fold(old, level).text
	var spans []span
	for from := 0; all || len(spans) <= maxPlaces; {
		i := strings.Index(haystack.text[from:], needle)
		if i < 0 {
			break
		}
		i += from
		s := span{haystack.origin(i), haystack.origin(i + len(needle))}
		from = i + 1
		if all {
			from = i + len(needle)
		}
		if level == anyIndent && strings.HasSuffix(needle, "\n") {
			s.end = len(strings.TrimRight(text[:s.end], blanks)) // the next line's indent
		}
		if indented {
			s.start = len(strings.TrimRight(text[:s.start], blanks))
			if s.start > 0 && text[s.start-1] != '\n' {
				// An indent can only match at the start of a line, so go on to the next.
				_, rest, _ := strings.Cut(haystack.text[i:], "\n")
				from = len(haystack.text) - len(rest)
				continue
			}
		}
		spans = append(spans, s)
	}
	return spans
}

// A folded is a text in which each piece that a search overlooks has become one
// plain byte.
type folded struct {
	text    string
	anchors []anchor // one at the end of each such piece
}

type anchor struct{ folded, original int }

func fold(text string, level leniency) folded {
	if level == literal || level == anyEnding && !strings.Contains(text, "\r\n") {
		return folded{text: text}
	}
	var anchors []anchor
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		size, plain := nextPiece(text[i:], level)
		if plain == 0 {
			out = append(out, text[i:i+size]...)
		} else if out = append(out, plain); size > 1 {
			anchors = append(anchors, anchor{len(out), i + size})
		}
		i += size
	}
	return folded{string(out), anchors}
}

// nextPiece returns the size of the piece at the start of s, and the byte that
// it folds to, or 0 if it stays as it is.
func nextPiece(s string, level leniency) (size int, plain byte) {
	if level >= anyQuotes {
		size, plain = nextQuote(s)
		if size > 0 {
			return size, plain
		}
	}
	rest := s
	if level == anyIndent {
		rest = strings.TrimLeft(rest, blanks)
	}
	after, isBreak := strings.CutPrefix(strings.TrimPrefix(rest, "\r"), "\n")
	if !isBreak {
		return max(1, len(s)-len(rest)), 0
	}
	if level == anyIndent {
		after = strings.TrimLeft(after, blanks)
	}
	return len(s) - len(after), '\n'
}

// nextQuote returns the size and the straight form of the quote at the start of
// s, or zeros if there is none.
func nextQuote(s string) (size int, straight byte) {
	switch {
	case s[0] == '\'' || s[0] == '"':
		return 1, s[0]
	case strings.HasPrefix(s, "‘") || strings.HasPrefix(s, "’"):
		return len("’"), '\''
	case strings.HasPrefix(s, "“") || strings.HasPrefix(s, "”"):
		return len("”"), '"'
	}
	return 0, 0
}

// origin returns the offset in the original text of one in the folded text.
func (f folded) origin(offset int) int {
	i, _ := slices.BinarySearchFunc(f.anchors, offset+1, func(a anchor, n int) int { return cmp.Compare(a.folded, n) })
	if i == 0 {
		return offset
	}
	return f.anchors[i-1].original + offset - f.anchors[i-1].folded
}
