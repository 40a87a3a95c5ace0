package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// complete guesses how text that breaks off will end: it closes open code and
// emphasis, and reduces an unfinished link to its label. It is never used on what is committed.
func complete(text string) string {
	var open []byte // marks of emphasis
	label := -1     // where the label of a link starts
	for i := 0; i < len(text); {
		n := 1
		switch text[i] {
		case '\\':
			n = 2
		case '`':
			var missing string
			n, missing = codeSpan(text[i:])
			if n == 0 {
				return closed(text[:i], open)
			} else if missing != "" {
				return closed(text[:i+n]+missing, open)
			}
		case '*', '_', '~':
			n = len(leading(text[i:], text[i:i+1]))
			if i+n == len(text) {
				return closed(text[:i], open)
			}
			open = emphasize(open, text[:i], text[i:i+n], text[i+n:])
		case '[':
			if before, _ := utf8.DecodeLastRuneInString(text[:i]); !isAlphanumeric(before) {
				label = i
			}
		case ']':
			rest := text[i+1:]
			if label >= 0 && (rest == "" || rest[0] == '(' && !strings.Contains(rest, ")")) {
				return closed(text[:label]+text[label+1:i], open)
			}
			label = -1
		}
		i += n
	}
	if label >= 0 {
		text = text[:label] + text[label+1:]
	}
	return closed(text, open)
}

// codeSpan returns the length of the code span that starts text. If that is
// unfinished, it returns the length of what there is, zero for marks alone, and the marks that it lacks.
func codeSpan(text string) (n int, missing string) {
	marks := leading(text, "`")
	for i := len(marks); i < len(text); i++ {
		run := leading(text[i:], "`")
		i += len(run)
		if run == marks {
			return i, ""
		}
	}
	return len(strings.TrimRight(text, "` ")), marks
}

// emphasize returns the open marks as they are after run.
func emphasize(open []byte, before, run, after string) []byte {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	closes := !unicode.IsSpace(last) && (run[0] != '_' || !isAlphanumeric(next))
	switch {
	case closes && strings.HasSuffix(string(open), run):
		return open[:len(open)-len(run)]
	case run == "~" || unicode.IsSpace(next):
	case len(run) > 1 && run[0] != '_', !isAlphanumeric(last) && isAlphanumeric(next):
		return append(open, run...)
	}
	return open
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func closed(text string, open []byte) string {
	slices.Reverse(open)
	return strings.TrimRight(text, " \t\n") + string(open)
}
