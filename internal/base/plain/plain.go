// Package plain makes text fit to show: what users, models and files say stays
// text, and drives no terminal.
package plain

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text removes escape sequences and control characters, but for line breaks and tabs.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, ansi.Strip(text))
}

// Line is [Text] on one line.
func Line(text string) string {
	return strings.ReplaceAll(Text(strings.TrimSpace(text)), "\n", "; ")
}
