package file

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzMatch checks that however loosely an edit matches, it does what a plain
// replacement would, but for blanks and the kind of quotes. It goes round the
// tool because the disk would slow it a hundredfold.
func FuzzMatch(f *testing.F) {
	f.Add("a\r\nb\r\nc\n", "a\nb", "a\nx\nb", false)
	f.Add("{\n\tsay(“it’s”) \n\n\tb\n", "    say(\"it's\")\n\n", "    log(\"it's\")\n  c\n", false)
	f.Add("x\xe9 x\r\r\n", "x", "\n", true)
	essence := strings.NewReplacer(" ", "", "\t", "", "\r", "", "‘", "'", "’", "'", "“", `"`, "”", `"`).Replace
	f.Fuzz(func(t *testing.T, before, from, to string, all bool) {
		from, to = printable(from), printable(to) // as JSON delivers them
		doc := document{handle: new(handle), text: before, legacy: !utf8.ValidString(before)}
		after, _, err := doc.edited(editInput{Old: from, New: to, ReplaceAll: all})
		if err != nil {
			return
		}
		if len(newDiff(before, after).hunks) == 0 {
			t.Errorf("%q became %q with no patch", before, after)
		}
		if all || doc.legacy {
			return
		}
		before, after, from, to = essence(before), essence(after), essence(from), essence(to)
		for i := range len(before) + 1 {
			if rest, ok := strings.CutPrefix(before[i:], from); ok && after == before[:i]+to+rest {
				return
			}
		}
		t.Errorf("%q to %q in %q gave %q", from, to, before, after)
	})
}
