package plain_test

import (
	"testing"

	"github.com/skiff/skiff/internal/base/plain"
)

func TestCutsSplitNoCharacter(t *testing.T) {
	const text = "a😀é😀z"
	for i, c := range []struct{ got, want string }{
		{plain.Head(text, -1), ""},
		{plain.Head(text, 4), "a"},
		{plain.Head(text, 5), "a😀"},
		{string(plain.Head([]byte(text), 6)), "a😀"},
		{plain.Head(text, 99), text},
		{plain.Head("\x80\x80\x80\x80\x80\x80", 5), "\x80\x80"},
		{plain.Tail(text, -1), ""},
		{plain.Tail(text, 4), "z"},
		{plain.Tail(text, 5), "😀z"},
		{plain.Tail(text, 99), text},
		{plain.ClipWith(text, 11, "[cut]"), "a😀[cut]"},
		{plain.ClipWith(text, 12, "[cut]"), text},
		{plain.ClipRunes(text, 3), "a😀é…"},
		{plain.ClipRunes(text, 5), text},
	} {
		if c.got != c.want {
			t.Errorf("case %d gives %q, want %q", i, c.got, c.want)
		}
	}
}
