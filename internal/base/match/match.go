// Package match compares words with lists and with patterns.
package match

import (
	"slices"
	"strings"
)

// ContainsAny reports whether text holds one of some parts.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Among reports whether word is in a list that white space separates.
func Among(word, list string) bool {
	if !strings.Contains(list, word) { // Most words are not, and this is far quicker than splitting.
		return false
	}
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// A Wildcard is a pattern's literal pieces. Any text may stand between them.
type Wildcard []string

// Stars returns the wildcard for a pattern in which * stands for any text.
func Stars(pattern string) Wildcard { return strings.Split(pattern, "*") }

// Matches reports whether the whole of a text fits.
func (w Wildcard) Matches(text string) bool {
	if len(w) < 2 {
		return len(w) == 1 && text == w[0]
	}
	text, ok := strings.CutPrefix(text, w[0])
	for _, piece := range w[1 : len(w)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, w[len(w)-1])
}
