package plain_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/base/plain"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"naïve 日本語\n\tkept":         "naïve 日本語\n\tkept",
		"\x1b[31mred\x1b[0m":        "red",
		"a\x1b]52;c;c2VjcmV0\x07b":  "ab",
		"over\rwritten\b\a\x00\x7f": "overwritten",
		"a\u009b2J":                 "a2J",
	} {
		if got := plain.Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	if got, want := plain.Line(" one\r\n\x1b[1mtwo\n"), "one; two"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzLineHoldsNoControls(f *testing.F) {
	for _, seed := range []string{"a\nb", "\x1b\x1b[[2J", "\x9b2J", "\xc2\x1b[m\x9b", "\x1b]0;open"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := plain.Line(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
			t.Errorf("Line(%q) = %q", text, got)
		}
	})
}
