package shellscan

import (
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
)

// quoteMark notes in a pattern where quotes began, since even empty ones matter.
const quoteMark = "\x01"

const special = `\*?[]{},~`

func escape(text string) string { return plain.Escape(text, special) }

// unescape turns a pattern into the text that it is when nothing expands.
func unescape(pattern string) string {
	if !strings.ContainsAny(pattern, `\`+quoteMark) {
		return pattern
	}
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		if pattern[i] != quoteMark[0] {
			b.WriteByte(pattern[i])
		}
	}
	return b.String()
}

// indexUnescaped returns where in a pattern the first of chars stands unescaped, or -1.
func indexUnescaped(pattern, chars string) int {
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, pattern[i]) >= 0 {
			return i
		}
	}
	return -1
}

func splitUnescaped(pattern, separator string) []string {
	var pieces []string
	for i := indexUnescaped(pattern, separator); i >= 0; i = indexUnescaped(pattern, separator) {
		pieces = append(pieces, pattern[:i])
		pattern = pattern[i+1:]
	}
	return append(pieces, pattern)
}

const maxAlternatives = 256

// expandBraces expands lists such as {a,b}. It leaves unknown those that are
// nested, sequences, and whatever shells differ on.
func expandBraces(pattern string) []string {
	heads := []string{""}
	for {
		open := indexUnescaped(pattern, "{")
		if open < 0 || indexUnescaped(pattern[open:], "}") < 0 {
			break
		}
		end := open + indexUnescaped(pattern[open:], "}")
		body, rest := pattern[open+1:end], pattern[end+1:]
		items := splitUnescaped(body, ",")
		if len(items) == 1 {
			items[0] = "{" + body + "}"
		}
		comma := indexUnescaped(rest, ",")
		reopens := len(items) == 1 && comma >= 0 && indexUnescaped(rest[comma:], "}") >= 0
		if reopens || indexUnescaped(body, "{") >= 0 || len(items) == 1 && strings.Contains(body, "..") ||
			len(heads)*len(items) > maxAlternatives || len(heads[0]) > MaxLength {
			pattern = pattern[:open] + Unknown
			break
		}
		var longer []string
		for _, head := range heads {
			for _, item := range items {
				longer = append(longer, head+pattern[:open]+item)
			}
		}
		heads = longer
		pattern = rest
	}
	for i := range heads {
		heads[i] += pattern
		if heads[i] == "" {
			heads[i] = Unknown // bash drops an empty word, and zsh keeps it
		}
	}
	return heads
}
