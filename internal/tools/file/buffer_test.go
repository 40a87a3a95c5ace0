package file_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/racetest"
	"github.com/skiff/skiff/internal/tools/tooltest"
)

// An editor has one buffer, which it never saves.
type editor struct {
	text              string
	readErr, writeErr error
	typing            string // is added after each read
}

func (e *editor) ReadText(context.Context, string) (string, error) {
	text := e.text
	e.text += e.typing
	return text, e.readErr
}

func (e *editor) WriteText(_ context.Context, _, text string) error {
	if e.writeErr == nil {
		e.text = text
	}
	return e.writeErr
}

func inEditor(t *testing.T, name, saved string, e *editor) *tooltest.Conversation {
	c := tooltest.New(t)
	c.Editor = e
	c.Write(name, saved)
	return c
}

func TestUnsavedTextIsReadAndChanged(t *testing.T) {
	for _, test := range []struct{ saved, buffer, edited, written string }{
		{"a\n", "a\nunsaved\n", "a\nb\nc\n", "x\ny\n"},
		{bom + "a\r\n", bom + "a\r\nunsaved\r\n", bom + "a\r\nb\r\nc\r\n", bom + "x\r\ny\r\n"},
		{bom + "a\r\n", "a\nunsaved\n", "a\nb\nc\n", "x\ny\n"},
	} {
		e := &editor{text: test.buffer}
		c := inEditor(t, "f", test.saved, e)
		succeeds(t, read(c, "f"), "1\ta\n2\tunsaved")
		if succeeds(t, edit(c, "f", "unsaved", "b\nc")); e.text != test.edited {
			t.Errorf("Edit left %q, want %q", e.text, test.edited)
		}
		if succeeds(t, write(c, "f", "x\ny\n")); e.text != test.written {
			t.Errorf("Write left %q, want %q", e.text, test.written)
		}
		holds(t, c, "f", test.saved)
	}
}

func TestWhatTheUserTypesIsNotOverwritten(t *testing.T) {
	e := &editor{text: "a\n"}
	c := inEditor(t, "f", "a\n", e)
	succeeds(t, read(c, "f"))
	e.text += "typed\n"
	fails(t, write(c, "f", "b\n"), "has changed since you read it")
	e.typing = "."
	fails(t, edit(c, "f", "a", "b"), "Something else is changing")
	e.typing, e.writeErr = "", errors.New("read-only")
	fails(t, edit(c, "f", "a", "b"), "read-only")
	if holds(t, c, "f", "a\n"); e.text != "a\ntyped\n.." {
		t.Errorf("the buffer holds %q", e.text)
	}
}

func TestFilesThatBypassTheEditor(t *testing.T) {
	racetest.SkipBulk(t)
	long := strings.Repeat("-\n", 1<<20)
	for name, test := range map[string]struct{ saved, want string }{
		"utf16":   {utf16LE("old\n"), utf16LE("new\n")},
		"latin1":  {"caf\xe9 old\n", "caf\xe9 new\n"},
		"large":   {"old\n" + long, "new\n" + long},
		"n.ipynb": {"old\n", "new\n"},
		"refused": {"old\n", "new\n"},
	} {
		e := &editor{text: "garbled"}
		if name == "refused" {
			e.readErr = errors.New("outside the project")
		}
		c := inEditor(t, name, test.saved, e)
		succeeds(t, read(c, name), "old")
		succeeds(t, edit(c, filepath.Join(c.Dir, name), "old", "new"))
		if holds(t, c, name, test.want); e.text != "garbled" {
			t.Errorf("%s: the editor was given %.40q", name, e.text)
		}
	}
}
