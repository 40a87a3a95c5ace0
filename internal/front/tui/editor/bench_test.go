package editor_test

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/skiff/skiff/internal/front/tui/editor"
)

// BenchmarkKeystroke is one Update and one View.
func BenchmarkKeystroke(b *testing.B) {
	large := rows(5 << 20 / len(rows(1)))
	files := make([]string, 100_000)
	for i := range files {
		files[i] = fmt.Sprintf("services/area%d/internal/cart_%d.go", i%100, i)
	}
	for name, prepare := range map[string]func(*user){
		"short":             func(u *user) { u.press("a short prompt") },
		"5MB paste":         func(u *user) { u.paste(large) },
		"5MB expanded":      func(u *user) { u.paste(large); u.paste(large) },
		"100000 characters": func(u *user) { u.Restore(editor.Draft{Text: strings.Repeat("x", 100_000)}) },
		"100000 wide":       func(u *user) { u.Restore(editor.Draft{Text: strings.Repeat("山", 100_000)}) },
		"100000 files":      func(u *user) { u.press("@crt") },
	} {
		b.Run(name, func(b *testing.B) {
			u := start(b, editor.Options{Files: listing(files...)})
			u.width, u.height = 100, 20
			prepare(u)
			strokes := keys("x<backspace>")
			for i := 0; b.Loop(); i++ {
				u.Update(strokes[i%2])
				u.View(u.width, u.height)
			}
		})
	}
}

func BenchmarkPaste5MB(b *testing.B) {
	paste := tea.PasteMsg{Content: strings.Repeat("a line of a log, as a terminal sends it\r", 5<<20/40)}
	for name, times := range map[string]int{"fold": 1, "expand": 2} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				e := editor.New(editor.Options{})
				for range times {
					e.Update(paste)
					e.View(100, 20)
				}
			}
		})
	}
}
