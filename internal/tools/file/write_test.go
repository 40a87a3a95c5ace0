package file_test

import (
	"os"
	"testing"

	"github.com/skiff/skiff/internal/tools/tooltest"
)

func TestWriteCreates(t *testing.T) {
	c := tooltest.New(t)
	result := write(c, "新 folder/a b/c", "é\r\nb")
	succeeds(t, result, "2 lines")
	holds(t, c, "新 folder/a b/c", "é\r\nb")
	responds(t, c, result, `{"type":"create","filePath":"/新 folder/a b/c","content":"é\r\nb","structuredPatch":[],"originalFile":null}`)
	if got := result.Effects.File; !got.Changed || got.LinesAdded != 2 {
		t.Errorf("got %+v", got)
	}
	succeeds(t, write(c, "新 folder/a b/c", "again"))
	fails(t, write(c, "新 folder", "x"), "is a folder")
	fails(t, write(c, "新 folder/a b/c/d", "x"), "not a directory")
}

func TestWriteKeepsTheFilesManner(t *testing.T) {
	for _, tt := range []struct{ name, before, content, after string }{
		{"CRLF", "a\r\nb\r\n", "x\ny\r\nz\n", "x\r\ny\r\nz\r\n"},
		{"LF", "a\n", "x\r\n", "x\n"},
		{"mixed", "a\r\nb\nc\r\n", "a\nb\nx\nc\n", "a\r\nb\nx\r\nc\r\n"},
		{"no endings yet", "a", "x\r\n", "x\r\n"},
		{"UTF-8 mark", bom + "a", "é", bom + "é"},
		{"mark from the model", bom + "a", bom + "b", bom + "b"},
		{"UTF-16LE", utf16LE("a\r\n"), "🦊\n", utf16LE("🦊\r\n")},
		{"emptied", "a\n", "", ""},
		{"unchanged", "a\r\n", "a\n", "a\r\n"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := tooltest.New(t)
			c.Write("f", tt.before)
			read(c, "f")
			result := write(c, "f", tt.content)
			succeeds(t, result)
			holds(t, c, "f", tt.after)
			if got := result.Effects.File; got.Changed != (tt.after != tt.before) || got.Hash != read(c, "f").Effects.File.Hash {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestWriteDoesNotMixEncodings(t *testing.T) {
	c := tooltest.New(t)
	c.Write("f", "ol\xe9")
	read(c, "f")
	fails(t, write(c, "f", "olé!"), "only ASCII")
	holds(t, c, "f", "ol\xe9")
}

func TestWriteReplacesOnlyWhatTheModelKnows(t *testing.T) {
	c := tooltest.New(t)
	path := c.Write("f", "one\n")
	fails(t, write(c, "f", "mine"), "Read it before")
	succeeds(t, edit(c, "f", "one", "two"))
	fails(t, write(c, "f", "mine"), "Read it before")

	read(c, "f")
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	c.Write("f", "twO\n")
	if err := os.Chtimes(path, info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
	fails(t, write(c, "f", "mine"), "changed since", "Read it again")
	holds(t, c, "f", "twO\n")

	read(c, "f")
	c.Write("f", "twO\n") // a touch
	succeeds(t, edit(c, "f", "twO", "three"))
	responds(t, c, write(c, "f", "mine"), `{"type":"update","filePath":"/f","content":"mine",`+
		`"structuredPatch":[{"oldStart":1,"oldLines":1,"newStart":1,"newLines":1,"lines":["-three","+mine"]}],"originalFile":"three\n"}`)

	c.Write("empty", "")
	succeeds(t, write(c, "empty", "nothing to lose"))
}
