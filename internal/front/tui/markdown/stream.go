// Package markdown renders untrusted Markdown as styled lines while it streams.
//
// A line in scrollback cannot be taken back, so blocks are found here, a line at
// a time and never looking ahead, and goldmark parses the text within them. Line
// breaks in prose are kept. HTML and reference links are shown as written.
package markdown

import (
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

// maxPiece is how many bytes of prose are parsed at once, give or take a factor
// of two. It bounds the live area and the cost of markup that is slow to parse.
const maxPiece = 2048

// A Stream renders one text that arrives in pieces. The lines that it commits do
// not depend on where the pieces were cut.
type Stream struct {
	doc     document
	partial []byte // the unfinished line, less what doc has had of it
	begun   bool   // doc has had some of the unfinished line
	whole   bool   // the unfinished line is not prose, so it cannot be taken in pieces

	live  []string
	fresh bool // live is up to date
}

// NewStream returns a Stream that wraps prose at width cells.
func NewStream(width int) *Stream { return &Stream{doc: document{width: max(width, 1)}} }

// Render returns the lines that a [Stream] would commit for text.
func Render(text string, width int) []string {
	s := NewStream(width)
	return append(s.Write(text), s.Close()...)
}

// SetWidth changes the width of the lines not yet committed.
func (s *Stream) SetWidth(width int) {
	width = max(width, 1)
	if width != s.doc.width {
		s.doc.width = width
		s.fresh = false
	}
}

// Write adds text and returns the lines that it made final. Lines of code keep
// their tabs and may be wider than the width, so that they copy exactly.
func (s *Stream) Write(text string) (committed []string) {
	s.fresh = false
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		s.partial = append(s.partial, line...)
		for len(s.partial) > maxPiece && !s.whole {
			s.spill()
		}
		if ended {
			s.endLine()
		}
	}
	return s.doc.take()
}

// Close returns the remaining lines, and leaves s ready for another text.
func (s *Stream) Close() (committed []string) {
	if len(s.partial) > 0 {
		s.endLine()
	}
	committed = s.doc.finish()
	*s = *NewStream(s.doc.width)
	return committed
}

// Live returns what is written but not committed, with half-typed markup
// completed. No line is wider than the width, but there may be more of them than
// a window holds. The caller must not change the slice.
func (s *Stream) Live() []string {
	if s.fresh {
		return s.live
	}
	draft := s.doc.clone()
	draft.draft = true
	shown := s.partial[:min(len(s.partial), maxPiece)]
	switch text := styled.Strip(strings.ToValidUTF8(string(shown), "")); {
	case s.begun:
		draft.extend(text)
	case !draft.undecided(text):
		draft.add(text)
	}
	s.live = nil
	s.fresh = true
	for _, line := range draft.finish() {
		s.live = append(s.live, styled.Break(styled.ExpandTabs(line), draft.width)...)
	}
	return s.live
}

func (s *Stream) endLine() {
	s.feed(&s.doc, s.partial)
	if s.whole {
		s.doc.closeProse() // it only began like something else, and is too long to hold
	}
	s.partial = s.partial[:0]
	s.begun = false
	s.whole = false
}

// spill hands over the start of a long line, if that turns out to be prose.
func (s *Stream) spill() {
	n := pieceEnd(s.partial)
	trial := s.doc.clone()
	s.feed(&trial, s.partial[:n])
	if !s.begun && trial.prose.text == "" {
		s.whole = true
		return
	}
	trial.out = append(s.doc.out, trial.out...)
	s.doc = trial
	s.partial = s.partial[n:]
	s.begun = true
}

func (s *Stream) feed(doc *document, raw []byte) {
	if text := styled.Strip(string(raw)); s.begun {
		doc.extend(text)
	} else {
		doc.add(text)
	}
}

// pieceEnd returns where to cut text that is longer than maxPiece: before a
// space, outside markup if one of the last few is, or else between characters.
func pieceEnd(text []byte) int {
	const tries = 16
	head := string(text[:maxPiece])
	last := strings.LastIndexByte(head, ' ')
	for n, try := last, 0; n > maxPiece/2 && try < tries; n, try = strings.LastIndexByte(head[:n], ' '), try+1 {
		if complete(head[:n]) == head[:n] {
			return n
		}
	}
	if last > maxPiece/2 {
		return last
	}
	return len(plain.Head(text, maxPiece))
}
