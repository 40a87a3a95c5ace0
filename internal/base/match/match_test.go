package match_test

import (
	"testing"

	"github.com/skiff/skiff/internal/base/match"
)

func TestWildcard(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{{"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"a*c*e", "abcde", true}, {"ab*ba", "aba", false}, {"a*b", "abc", false}} {
		if got := match.Stars(c.pattern).Matches(c.text); got != c.want {
			t.Errorf("%q on %q: got %v", c.pattern, c.text, got)
		}
	}
}

func TestAmong(t *testing.T) {
	for word, want := range map[string]bool{"ab": true, "c": true, "a": false, "": false, "ab c": false} {
		if got := match.Among(word, "ab c\n\td"); got != want {
			t.Errorf("%q: got %v", word, got)
		}
	}
}
