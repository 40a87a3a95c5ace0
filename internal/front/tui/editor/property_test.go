package editor_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/editor"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

var style = regexp.MustCompile("\x1b\\[[0-9;]*m")

func checkView(t *testing.T, u *user) {
	t.Helper()
	lines, cursor := u.View(u.width, u.height)
	if len(lines) > u.height || cursor.X < 0 || cursor.X >= u.width || cursor.Y < 0 || cursor.Y >= len(lines) {
		t.Fatalf("%d lines and the cursor at %v in %dx%d", len(lines), cursor, u.width, u.height)
	}
	for _, line := range lines {
		if styled.Width(line) > u.width || !utf8.ValidString(line) || strings.ContainsFunc(style.ReplaceAllString(line, ""), unicode.IsControl) {
			t.Fatalf("%q is unsafe or wider than %d", line, u.width)
		}
	}
}

var (
	pastes = []string{"word ", "山川", "\u0301", "👨\u200d", "🇯", "\t", "a\rb", "\x1b[2J", "\xe5", "\u0600", "abcdefghijklmnopqrstuvwxyz", rows(11), rows(12)}
	edits  = keys(`ab  \<left><left><right><home><ctrl+e><alt+b><alt+f><backspace><delete><ctrl+k><ctrl+u><ctrl+w><alt+d><ctrl+y><alt+y><ctrl+j>`)
	others = keys("/@!c<up><down><tab><enter><esc><ctrl+r><ctrl+s><ctrl+_>")
)

// act does one of many things that a user could, chosen by n.
func act(u *user, n int) {
	switch all := slices.Concat(edits, others); {
	case n < len(pastes):
		u.paste(pastes[n])
	case n-len(pastes) < len(all):
		u.send(all[n-len(pastes)])
	case n%3 == 0:
		u.Restore(u.Take())
	default:
		u.width, u.height = 1+n*7%41, 1+n%9
	}
}

func FuzzViewFits(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		actions := make([]byte, 200)
		for i := range actions {
			actions[i] = byte(random.IntN(64))
		}
		f.Add(actions)
	}
	f.Fuzz(func(t *testing.T, actions []byte) {
		u := start(t, editor.Options{Dir: t.TempDir(), Commands: commands, Files: listing("a/b/c 山川.go", "cab\x1b")})
		for _, n := range actions {
			act(u, int(n))
			checkView(t, u)
		}
	})
}

func FuzzPasteIsExact(f *testing.F) {
	for _, text := range append(pastes, `"/a b.png" '/c.png' /d\ e.png`) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u := start(t, editor.Options{})
		u.Update(tea.PasteMsg{Content: text})
		checkView(t, u)
		u.takes(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	})
}

// editAtRandom calls after with the view that each of many edits leaves.
func editAtRandom(t *testing.T, seed uint64, after func(u *user, screen string)) *user {
	random := rand.New(rand.NewPCG(seed, 0))
	u := start(t, editor.Options{})
	u.width, u.height = 6+random.IntN(20), 1000
	for range 60 {
		act(u, random.IntN(len(pastes)+len(edits)))
		u.press("<esc>") // ends a notice
		after(u, u.screen())
	}
	return u
}

func TestUndoRetracesTheEdits(t *testing.T) {
	for seed := range uint64(60) {
		seen := []string{"> |"}
		u := editAtRandom(t, seed, func(_ *user, screen string) { seen = append(seen, screen) })
		for range seen {
			u.press("<ctrl+_>")
			screen := u.screen()
			for len(seen) > 0 && seen[len(seen)-1] != screen {
				seen = seen[:len(seen)-1]
			}
			if len(seen) == 0 {
				t.Fatalf("seed %d: undo led to a view that never came before:\n%s", seed, screen)
			}
		}
		u.sees("> |")
	}
}

func TestRowsAfterAnEditAreAsIfWrappedAfresh(t *testing.T) {
	for seed := range uint64(60) {
		editAtRandom(t, seed, func(u *user, screen string) {
			u.View(u.width+1, u.height)
			u.sees(screen)
		})
	}
}
