// Package markdown renders untrusted Markdown as styled lines while it streams.
package markdown

import (
	"strings"

	"github.com/skiff/skiff/internal/tui/look"
)

// A Stream renders one text that arrives in pieces.
type Stream struct {
	width   int
	partial string
}

// NewStream returns a Stream that wraps prose at width cells.
func NewStream(width int) *Stream { return &Stream{width: width} }

// SetWidth changes the width of the lines not yet committed.
func (s *Stream) SetWidth(width int) { s.width = width }

// Write adds text and returns the lines that it made final.
func (s *Stream) Write(text string) (committed []string) {
	for piece := range strings.Lines(text) {
		s.partial += piece
		if strings.HasSuffix(piece, "\n") {
			committed = append(committed, s.Close()...)
		}
	}
	return committed
}

// Live returns the open block as it stands.
func (s *Stream) Live() []string {
	if s.partial == "" {
		return nil
	}
	return look.Wrap(look.Safe(strings.TrimSuffix(s.partial, "\n")), s.width)
}

// Close ends the text and returns its remaining lines.
func (s *Stream) Close() (committed []string) {
	committed, s.partial = s.Live(), ""
	return committed
}

// Render returns the lines of a whole text.
func Render(text string, width int) []string {
	s := NewStream(width)
	return append(s.Write(text), s.Close()...)
}

// Highlight returns the lines of code.
func Highlight(code, language string) []string { return strings.Split(look.Safe(code), "\n") }
