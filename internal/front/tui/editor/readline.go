package editor

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

const maxKills = 16

// An action is what a key did, where that matters to the next key.
type action int

const (
	other    action = iota
	typed           // a word is one step of undo
	erased          // and so is a run of Backspace
	killed          // a run of kills is yanked as one
	yanked          // Alt+Y replaces what was yanked
	movedRow        // Up and Down keep their column
)

// textOf returns what a key types, or "".
func textOf(key tea.KeyPressMsg) string {
	if key.Mod&(tea.ModCtrl|tea.ModAlt|tea.ModMeta|tea.ModSuper) != 0 {
		return ""
	}
	return key.Text
}

// press carries out a key that types, moves within a line or edits.
func (b *buffer) press(key tea.KeyPressMsg) (handled bool) {
	if text := textOf(key); text != "" {
		b.write(text)
		return true
	}
	switch key.Keystroke() {
	case "left":
		b.moveTo(b.roundDown(b.cursor - 1))
	case "right", "ctrl+f":
		b.moveTo(b.roundUp(b.cursor + 1))
	case "home", "ctrl+a":
		b.moveTo(b.lineStart())
	case "end", "ctrl+e":
		b.moveTo(b.lineEnd())
	case "ctrl+home", "alt+<":
		b.moveTo(0)
	case "ctrl+end", "alt+>":
		b.moveTo(len(b.text))
	case "alt+b", "alt+left", "ctrl+left":
		b.moveTo(b.wordStart(inWord))
	case "alt+f", "alt+right", "ctrl+right":
		b.moveTo(b.wordEnd())
	case "backspace", "shift+backspace", "ctrl+h":
		b.erase(b.roundDown(b.cursor-1), b.cursor)
	case "delete", "ctrl+d":
		b.erase(b.cursor, b.roundUp(b.cursor+1))
	case "ctrl+k": // at the line's edge these two take the line break
		b.kill(b.cursor, max(b.lineEnd(), b.roundUp(b.cursor+1)))
	case "ctrl+u":
		b.kill(min(b.lineStart(), b.roundDown(b.cursor-1)), b.cursor)
	case "ctrl+w":
		b.kill(b.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }), b.cursor)
	case "alt+backspace", "ctrl+backspace":
		b.kill(b.wordStart(inWord), b.cursor)
	case "alt+d", "alt+delete", "ctrl+delete":
		b.kill(b.cursor, b.wordEnd())
	case "ctrl+y":
		b.yankOver(b.cursor)
	case "alt+y":
		if n := len(b.kills) - 1; b.last == yanked {
			b.kills = slices.Concat(b.kills[n:], b.kills[:n])
			b.yankOver(b.yank)
		}
	case "ctrl+_", "ctrl+/", "ctrl+-", "ctrl+shift+-", "ctrl+shift+_": // as terminals variously report it
		b.undo()
		b.last = other
	default:
		return false
	}
	return true
}

func (b *buffer) moveTo(at int) {
	b.cursor = at
	b.last = other
}

func (b *buffer) write(text string) {
	if b.last != typed || text == " " {
		b.checkpoint()
	}
	b.splice(b.cursor, b.cursor, literal(text))
	b.last = typed
}

func (b *buffer) erase(from, to int) {
	if from == to {
		return
	}
	if b.last != erased {
		b.checkpoint()
	}
	b.splice(from, to, nil)
	b.last = erased
}

func (b *buffer) kill(from, to int) {
	if from == to {
		return
	}
	switch cut, n := b.slice(from, to), len(b.kills)-1; {
	case b.last != killed:
		b.kills = append(b.kills[max(0, len(b.kills)+1-maxKills):], cut)
	case from < b.cursor:
		b.kills[n] = slices.Concat(cut, b.kills[n])
	default:
		b.kills[n] = slices.Concat(b.kills[n], cut)
	}
	b.edit(from, to, nil)
	b.last = killed
}

// yankOver puts the newest kill in place of what lies between from and the cursor.
func (b *buffer) yankOver(from int) {
	if len(b.kills) > 0 {
		b.edit(from, b.cursor, b.kills[len(b.kills)-1])
		b.yank = from
		b.last = yanked
	}
}

func (b *buffer) lineStart() int { return strings.LastIndexByte(b.text[:b.cursor], '\n') + 1 }

func (b *buffer) lineEnd() int {
	rest, _, _ := strings.Cut(b.text[b.cursor:], "\n")
	return b.cursor + len(rest)
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// wordStart finds the start of the word before the cursor. A token is a word.
func (b *buffer) wordStart(in func(rune) bool) int {
	from, _ := b.plainAround(b.cursor)
	text := strings.TrimRightFunc(b.text[from:b.cursor], func(r rune) bool { return !in(r) })
	if text == "" {
		return b.roundDown(from - 1)
	}
	return b.roundDown(from + len(strings.TrimRightFunc(text, in)))
}

func (b *buffer) wordEnd() int {
	_, to := b.plainAround(b.cursor)
	text := strings.TrimLeftFunc(b.text[b.cursor:to], func(r rune) bool { return !inWord(r) })
	if text == "" {
		return b.roundUp(to + 1)
	}
	return b.roundUp(to - len(strings.TrimLeftFunc(text, inWord)))
}
