package plain_test

import (
	"testing"

	"github.com/skiff/skiff/internal/base/plain"
)

func TestWords(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{plain.Count(0, "file"), "0 files"},
		{plain.Count(1, "file"), "1 file"},
		{plain.Fence("a\n"), "```\na\n```\n"},
		{plain.Fence("a ```` b"), "`````\na ```` b\n`````\n"},
		{plain.Identifier("a-B_9.é"), "a-B_9__"},
		{plain.Escape(`a$b\c`, `$\`), `a\$b\\c`},
		{plain.Escape("abc", "$"), "abc"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
