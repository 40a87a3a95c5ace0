package plain

import (
	"strings"
	"unicode/utf8"
)

const ellipsis = "…"

// Head returns the start of text, in at most n bytes. It splits no character.
func Head[T string | []byte](text T, n int) T {
	if len(text) <= n {
		return text
	}
	end := max(n, 0)
	for end > 0 && n-end < utf8.UTFMax-1 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// Tail returns the end of text, in at most n bytes. It splits no character.
func Tail(text string, n int) string {
	if len(text) <= n {
		return text
	}
	text = text[len(text)-max(n, 0):]
	for skipped := 0; text != "" && skipped < utf8.UTFMax-1 && !utf8.RuneStart(text[0]); skipped++ {
		text = text[1:]
	}
	return text
}

// Clip returns valid text of at most n bytes, which ends in … if it was cut.
func Clip(text string, n int) string { return ClipWith(text, n, ellipsis) }

// ClipWith is [Clip] with another mark for the cut. The mark counts towards n.
func ClipWith(text string, n int, mark string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= n {
		return text
	}
	return Head(text, n-len(mark)) + mark
}

// ClipRunes returns the first n characters of text, and then … if there were more.
func ClipRunes(text string, n int) string {
	for i := range text {
		if n == 0 {
			return text[:i] + ellipsis
		}
		n--
	}
	return text
}
