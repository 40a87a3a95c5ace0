package file_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/racetest"
	"github.com/skiff/skiff/internal/tools/tooltest"
	"github.com/skiff/skiff/message"
)

func TestEdit(t *testing.T) {
	const inexact = "inexact"
	for _, tt := range []struct{ name, before, from, to, after, says string }{
		{"mixed endings", "a\r\nb\r\nc\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\n", "line 1"},
		{"kept lines keep their endings", "a\r\nb\nc\r\nd", "a\nb\nc\nd", "a\nb\nc\nD", "a\r\nb\nc\r\nD", ""},
		{"new line at the end", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc", "line 2"},
		{"match starts with a break", "a\r\nb\r\n", "\nb", "", "a\r\n", ""},
		{"endings spelt out", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n", ""},
		{"endings spelt out wrongly", "a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n", ""},
		{"deletion", "a\nb\nc\n", "b\n", "", "a\nc\n", ""},
		{"dollar signs", "x\n", "x", `p=$$ $1 ${n} $& \1  `, `p=$$ $1 ${n} $& \1  ` + "\n", ""},

		{"spaces for a tab", "\tgo()\n", "    go()", "    stop()", "\tstop()\n", inexact},
		{"deeper lines", "{\n\tgo()\n\tend()\n}", "    go()\n", "    if x {\n        go()\n    }\n", "{\n\tif x {\n\t\tgo()\n\t}\n\tend()\n}", inexact},
		{"two spaces for a tab", "\ta\n\t\tb\n", "  a\n    b", "  a\n    b\n      c", "\ta\n\t\tb\n\t\t\tc\n", inexact},
		{"tabs for spaces", "    a\r\n", "\ta", "\ta\n\t\tb", "    a\r\n        b\r\n", inexact},
		{"shifted block", "    if a:\n        b\n", "if a:\n    b", "if a:\n    b\nc", "    if a:\n        b\n    c\n", inexact},
		{"trailing blanks", "a  \n \nb\n", "a\n\nb", "a\n\nc", "a  \n \nc\n", inexact},
		{"indent fits only a line's start", "x go()\n\tgo()\n", "    go()", "    stop()", "x go()\n\tstop()\n", inexact},
		{"exact beats inexact", "\tgo()\n    go()\n", "    go()", "    stop()", "\tgo()\n    stop()\n", "line 2"},

		{"curly quote stays", `say("it’s")`, `say("it's")`, `log("it's")`, `log("it’s")`, inexact},
		{"only a quote changes", `say("it's")`, `it's`, `it’s`, `say("it’s")`, ""},
		{"one quote changes beside another", `“a” it's`, `"a" it's`, `"a" it’s`, `“a” it’s`, inexact},
		{"new quotes stay straight", `“a”`, `"a"`, `"a" + 'b'`, `“a” + 'b'`, inexact},

		{"UTF-8 mark", bom + "a=1\n", "a=1", "é=2", bom + "é=2\n", ""},
		{"mark from the model", bom + "a=1\n", "a=1", bom + "a=2", bom + "a=2\n", ""},
		{"UTF-16LE", utf16LE("a=1\r\n🦊\r\n"), "1\n🦊", "2\né🦊", utf16LE("a=2\r\né🦊\r\n"), ""},
		{"UTF-16BE", inUTF16(binary.BigEndian, "a=1"), "1", "2", inUTF16(binary.BigEndian, "a=2"), ""},
		{"UTF-32LE", "\xff\xfe\x00\x00a\x00\x00\x00", "a", "b", "\xff\xfe\x00\x00b\x00\x00\x00", ""},
		{"Latin-1", "ol\xe9=1\n", "=1", "=2", "ol\xe9=2\n", ""},
		{"Latin-1 in mid-word", "\xe9tat=1\n", "tat=1", "tat=2", "\xe9tat=2\n", ""},
		{"GBK", "\xd6\xd0\x81\x40=1\n", "=1", "=2", "\xd6\xd0\x81\x40=2\n", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := tooltest.New(t)
			c.Write("f", tt.before)
			result := edit(c, "f", tt.from, tt.to)
			succeeds(t, result, tt.says)
			holds(t, c, "f", tt.after)
			if text := result.Content.Text(); tt.says != inexact && strings.Contains(text, inexact) {
				t.Errorf("got %q", text)
			}
		})
	}
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func TestRefusedEditLeavesTheFile(t *testing.T) {
	long := numbered("step(%d)\n", 100)
	for _, tt := range []struct{ name, before, from, to, says string }{
		{"two places", "x = 1\ny\nx = 2\n", "x", "z", "fits 2 places. Add nearby lines to single one out, or set replace_all:\n1\tx = 1\n3\tx = 2"},
		{"many places", long, "step", "z", "over 8 places"},
		{"overlapping places", "aaa", "aa", "b", "2 places"},
		{"places that differ in endings", "a\r\nb a\nb", "a\nb", "c", "2 places"},
		{"two inexact places", "\tgo()\n\t\tgo()\n", "    go()", "x", "nearly fits 2 places"},
		{"different nesting", "  if a:\n    b\n  c\n", "  if a:\n    b\n    c", "x", "3\t  c"},
		{
			"near miss", numbered("// filler %d\n", 90) + "func total(items []Item) int {\n\treturn sum(items)\n}\n",
			"func total(item []Item) int {\n\treturn sum(items)", "x", "\n91\tfunc total(items []Item) int {\n92\t\treturn sum(items)",
		},
		{"miss late in a long passage", long, strings.Replace(long, "(80)", "(eighty)", 1), "x", "\n80\tstep(80)"},
		{"nothing like it", "abc\n", "xyz", "x", "Read the file again"},
		{"empty file", "", "xyz", "x", "not in the file"},
		{"empty old text", "a", "", "b", "use Write"},
		{"no change", "a", "a", "a", "the same"},
		{"already made", "it’s", "it's", "it’s", "already"},
		{"non-ASCII in Latin-1", "ol\xe9=1", "=1", "=é", "only ASCII"},
		{"half a Shift JIS character", "\x95\\n", `\n`, "!", "second byte"},
		{"lone surrogate", utf16LE("a") + "\x3e\xd8", "a", "b", "damaged"},
		{"binary", "a\x00", "a", "b", "binary"},
		{"too large", "a" + strings.Repeat(" ", 16<<20), "a", "b", "over 16 MB"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := tooltest.New(t)
			c.Write("f", tt.before)
			fails(t, edit(c, "f", tt.from, tt.to), tt.says)
			holds(t, c, "f", tt.before)
		})
	}
}

func TestReplaceAll(t *testing.T) {
	c := tooltest.New(t)
	c.Write("f", "x\r\nx x\n")
	succeeds(t, editAll(c, "x", "$$ $1\n$&"), "3 places")
	holds(t, c, "f", "$$ $1\r\n$&\r\n$$ $1\n$& $$ $1\n$&\n")

	c.Write("f", numbered("old %d\nkept\n", 1000))
	if got := editAll(c, "old", "new").Effects.File; got.LinesAdded != 1000 || got.LinesRemoved != 1000 {
		t.Errorf("got %+v, want 1000 lines each way", got)
	}
	fails(t, editAll(c, "new", strings.Repeat("x", 1<<20)), "over 16 MB")
}

func TestEditsInSequenceAllLand(t *testing.T) {
	c := tooltest.New(t)
	c.Write("f", "a\nb\nc\n")
	read(c, "f")
	c.Write("f", "// formatted\na\nb\nc\n")
	succeeds(t, edit(c, "f", "a\nb", "1\nb"))
	succeeds(t, edit(c, "f", "1\nb", "1\n2"))
	succeeds(t, edit(c, "f", "c", "3"))
	holds(t, c, "f", "// formatted\n1\n2\n3\n")
}

func TestEditReportsWhatChanged(t *testing.T) {
	c := tooltest.New(t)
	path := c.Write("f", numbered("%d\n", 9))
	result := edit(c, "f", "5\n", "a\nb\n")
	if want := (message.FileEffect{Path: path, Changed: true, LinesAdded: 2, LinesRemoved: 1, ChangedAt: 5,
		Diff: "@@ -2,7 +2,8 @@\n 2\n 3\n 4\n-5\n+a\n+b\n 6\n 7\n 8\n"}); *result.Effects.File != want {
		t.Errorf("got %+v, want %+v", result.Effects.File, want)
	}
	responds(t, c, result, `{"filePath":"/f","oldString":"5\n","newString":"a\nb\n","originalFile":"1\n2\n3\n4\n5\n6\n7\n8\n9\n",`+
		`"structuredPatch":[{"oldStart":2,"oldLines":7,"newStart":2,"newLines":8,"lines":[" 2"," 3"," 4","-5","+a","+b"," 6"," 7"," 8"]}],`+
		`"userModified":false,"replaceAll":false}`)
}

func TestEditChangesNoByteOutsideItsMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(pieces ...string) string {
		var text strings.Builder
		for range random.IntN(10) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	ascii := []string{"a", "b", " ", "\t", "\n", "\r\n", "'", `"`, "$1"}
	unicode := append([]string{"é", "🦊", "’", "“"}, ascii...)
	same := func(text string) string { return text }
	encodings := []struct {
		encode         func(string) string
		around, within []string
	}{
		{same, unicode, unicode},
		{func(text string) string { return bom + text }, unicode, unicode},
		{utf16LE, unicode, unicode},
		{same, append([]string{"\xe9", "\x81\x40", "\r"}, ascii...), ascii},
	}
	c := tooltest.New(t)
	for i := range racetest.Rounds(600) {
		e := encodings[i%len(encodings)]
		above, below := some(e.around...), some(e.around...)
		match := "<" + some(e.within...) + ">"
		// The model does not see endings, and may get quotes and trailing blanks wrong.
		from := strings.NewReplacer("\r\n", "\n", "’", "'", "“", `"`, " \n", "\n").Replace(match)
		to := "<" + some(e.within...) + "!>"
		c.Write("f", e.encode(above+match+below))
		succeeds(t, edit(c, "f", from, to))

		got := c.Read("f")
		prefix, suffix := e.encode(above+"<"), strings.TrimPrefix(e.encode("!>"+below), e.encode(""))
		if !strings.HasPrefix(got, prefix) || !strings.HasSuffix(got, suffix) {
			t.Fatalf("%q to %q in %q gave %q", from, to, above+match+below, got)
		}
	}
}

func BenchmarkEdit(b *testing.B) {
	text := numbered("\tcall(%d)\r\n", 100_000)
	for _, bb := range []struct{ name, from string }{
		{"once", "call(50000)"}, {"inexact", "    call(50000)"}, {"miss", "call(5000O)"}, {"everywhere", "call"},
	} {
		b.Run(bb.name, func(b *testing.B) {
			c := tooltest.New(b)
			for b.Loop() {
				c.Write("f", text)
				editAll(c, bb.from, "    x")
			}
		})
	}
}
