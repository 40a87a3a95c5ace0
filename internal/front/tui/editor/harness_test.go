package editor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/skiff/skiff/internal/front/tui/editor"
)

// key makes the message for a name such as "ctrl+a", or for one character.
func key(name string) (k tea.KeyPressMsg) {
	for prefix, mod := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "alt+": tea.ModAlt, "shift+": tea.ModShift} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			k = key(rest)
			k.Mod, k.Text = k.Mod|mod, ""
			return k
		}
	}
	if code, ok := map[string]rune{
		"left": tea.KeyLeft, "right": tea.KeyRight, "up": tea.KeyUp, "down": tea.KeyDown, "home": tea.KeyHome,
		"enter": tea.KeyEnter, "tab": tea.KeyTab, "esc": tea.KeyEscape, "backspace": tea.KeyBackspace, "delete": tea.KeyDelete,
	}[name]; ok {
		return tea.KeyPressMsg{Code: code}
	}
	code, _ := utf8.DecodeRuneInString(name)
	return tea.KeyPressMsg{Code: code, Text: name}
}

// keys reads a script such as "hello<left><ctrl+k>".
func keys(script string) (msgs []tea.KeyPressMsg) {
	for script != "" {
		_, size := utf8.DecodeRuneInString(script)
		name, rest := script[:size], script[size:]
		if name == "<" {
			name, rest, _ = strings.Cut(rest, ">")
		}
		msgs, script = append(msgs, key(name)), rest
	}
	return msgs
}

// A user drives an editor, and waits for each of its commands.
type user struct {
	*editor.Editor
	t             testing.TB
	width, height int
}

func start(t testing.TB, opts editor.Options) *user {
	return &user{editor.New(opts), t, 40, 12}
}

func (u *user) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	msg := cmd()
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			u.run(cmd)
		}
	} else if !u.send(msg) {
		u.t.Fatalf("the editor ignored its own %T", msg)
	}
}

func (u *user) send(msg tea.Msg) bool {
	u.View(u.width, u.height)
	handled, cmd := u.Update(msg)
	u.run(cmd)
	return handled
}

// press reports whether the last key was handled.
func (u *user) press(script string) (handled bool) {
	for _, k := range keys(script) {
		handled = u.send(k)
	}
	return handled
}

func (u *user) paste(text string) { u.send(tea.PasteMsg{Content: text}) }

func (u *user) submit(scripts ...string) {
	for _, script := range scripts {
		u.press(script)
		u.Take()
	}
}

// screen returns the view without styles, with a | before the cursor's cell.
func (u *user) screen() string {
	lines, cursor := u.View(u.width, u.height)
	for i, line := range lines {
		if lines[i] = ansi.Strip(line); i == cursor.Y {
			left := ansi.Truncate(lines[i], cursor.X, "")
			lines[i] = left + "|" + lines[i][len(left):]
		}
	}
	return strings.Join(lines, "\n")
}

func (u *user) sees(lines ...string) {
	u.t.Helper()
	if got, want := u.screen(), strings.Join(lines, "\n"); got != want {
		u.t.Fatalf("the view is\n%s\nwant\n%s", got, want)
	}
}

func (u *user) reads(words string) {
	u.t.Helper()
	if got := u.screen(); !strings.Contains(strings.Join(strings.Fields(got), " "), words) {
		u.t.Fatalf("the view is\n%s\nwant it to hold %q", got, words)
	}
}

func (u *user) takes(want string) editor.Draft {
	u.t.Helper()
	d := u.Take()
	if d.Text != want {
		u.t.Fatalf("took %.200q, want %.200q", d.Text, want)
	}
	return d
}

// folder makes a folder of executable files, from pairs of name and content.
func folder(t *testing.T, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pairs[i+1]), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func rows(n int) string { return strings.Repeat("row:\t值\n", n) }
