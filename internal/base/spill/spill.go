// Package spill keeps long output from a model without losing it: the whole
// goes to a file, and the model gets both ends and the path.
package spill

import (
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
)

// Cap returns text if it has at most limit bytes. Otherwise it writes text to
// path and returns, within limit, both ends around a note that names the file.
func Cap(text string, limit int, path string) string {
	if len(text) <= limit {
		return text
	}
	w := NewWriter(path, limit)
	w.room = int64(len(text)) // what is in memory already cannot flood the disk
	_, _ = w.Write([]byte(text))
	return w.Finish(limit)
}

// excerpt joins both ends of the output with the note.
func (w *Writer) excerpt(limit int) string {
	note := w.note()
	room := limit - len(note) - len("\n\n")
	if room <= 0 {
		return Head(note, limit)
	}
	head := Head(string(w.head), room/2)
	tail := w.Tail(room - len(head))
	return strings.TrimSuffix(head, "\n") + "\n" + note + "\n" + tail
}

func (w *Writer) note() string {
	lines := w.newlines
	if w.tail[len(w.tail)-1] != '\n' {
		lines++
	}
	cut := fmt.Sprintf("Middle cut from %d bytes, %d lines.", w.size, lines)
	const advice = "Read it with offset and limit, or Grep it."
	switch {
	case w.err != nil:
		return fmt.Sprintf("[%s It could not be saved: %v]", cut, w.err)
	case w.lost() > 0:
		return fmt.Sprintf("[%s The first %d MB and the end are in %s - %s]", cut, MaxFile>>20, w.path, advice)
	}
	return fmt.Sprintf("[%s All of it is in %s - %s]", cut, w.path, advice)
}

// Head returns the start of text, in at most n bytes. It ends with a whole
// line if that costs no more than half, and else with a whole character.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	n = max(n, 0)
	if i := strings.LastIndexByte(text[:n], '\n'); i >= n/2 {
		return text[:i+1]
	}
	return plain.Head(text, n)
}

// Tail is [Head] for the end of text.
func Tail(text string, n int) string {
	if len(text) <= n {
		return text
	}
	n = max(n, 0)
	start := len(text) - n
	if i := strings.IndexByte(text[start-1:], '\n'); 0 <= i && i <= n/2 {
		return text[start+i:]
	}
	return plain.Tail(text, n)
}
