package styled_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

func TestWrap(t *testing.T) {
	red, file := styled.Red.Paint, filepath.Join(t.TempDir(), "a")
	for in, want := range map[string][]string{
		"":               {""},
		"         ":      {""},
		"  ab cd  ef gh": {"  ab", "cd  ef", "gh"},
		"        ab":     {"ab"},
		"a bcdefghij k":  {"a", "bcdefg", "hij k"},
		"a山川山川":          {"a山川", "山川"},
		"山川山。川":          {"山川", "山。川"},
		"👩‍💻👩‍💻👩‍💻👩‍💻":                {"👩‍💻👩‍💻👩‍💻", "👩‍💻"},
		"a " + red("bc def") + " g":   {"a " + red("bc"), red("def") + " g"},
		styled.Link(file, "abcd efg"): {styled.Link(file, "abcd"), styled.Link(file, "efg")},
	} {
		if got := styled.Wrap(in, 6); !slices.Equal(got, want) {
			t.Errorf("Wrap(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestRowsFitAndLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{" ", "   ", "a", "word", "山", "。", "e\u0301", "👩‍💻", styled.Bold.Paint("b c"), styled.Address("http://a.b")}
	for range 2000 {
		line, width := "", 2+random.IntN(12)
		for range random.IntN(20) {
			line += pieces[random.IntN(len(pieces))]
		}
		wrapped, broken, text := styled.Wrap(line, width), styled.Break(line, width), ansi.Strip(line)
		if slices.ContainsFunc(slices.Concat(wrapped, broken), func(row string) bool { return styled.Width(row) > width }) ||
			ansi.Strip(strings.Join(broken, "")) != text ||
			strings.ReplaceAll(ansi.Strip(strings.Join(wrapped, "")), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q at %d wraps as %q and breaks as %q", line, width, wrapped, broken)
		}
	}
}

func TestSafeAndReveal(t *testing.T) {
	for _, c := range []struct{ in, safe, revealed string }{
		{"é 👩‍💻 'a'\n山\tb", "é 👩‍💻 'a'\n山  b", "é 👩‍💻 'a'\n山  b"},
		{"a\x1b[2Jb\r\n", "ab\n", `a\x1b[2Jb\r` + "\n"},
		{"a\x1b]0;open\nb", "a\nb", `a\x1b]0;open` + "\nb"},
		{"a\u202eb\u009b", "ab", `a\u202eb\u009b`},
		{"a\u200db\xff", "a\u200db\uFFFD", `a\u200db\xff`},
	} {
		if got := styled.Safe(c.in); got != c.safe {
			t.Errorf("Safe(%q) = %q, want %q", c.in, got, c.safe)
		}
		if got := styled.Reveal(c.in); got != c.revealed {
			t.Errorf("Reveal(%q) = %q, want %q", c.in, got, c.revealed)
		}
	}
}

func TestLink(t *testing.T) {
	if got, want := styled.Link("/a b/\x1b\a#é", "x"), "\x1b]8;;file:///a%20b/%1B%07%23%C3%A9\x1b\\x\x1b]8;;\x1b\\"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := styled.Link("relative", "x"); got != "x" {
		t.Errorf("a relative path gives %q", got)
	}
}

func FuzzNoControlsRemain(f *testing.F) {
	f.Add("a\x1b\u202e[2J\xc2\x1b[m\x9b\t\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		got := styled.Safe(text) + styled.Reveal(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Errorf("%q gives %q", text, got)
		}
	})
}
