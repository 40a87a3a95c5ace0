package openai

import (
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	// maxUndecided bounds the text that is looked at again with each piece.
	maxUndecided = 128
)

type scanState int

const (
	undecided scanState = iota
	thinking            // inside <think>
	holding             // the text may be a call
	calling             // inside the arguments of a call written as JSON
	called              // after them
	passing
)

// A prefixScanner holds back the start of a reply's text until it is clear whether
// that is prose, reasoning in tags, or a call written as text.
type prefixScanner struct {
	onText, onThinking func(string)
	mayCall            bool
	// jsonCall, if set, takes a call in JSON as it arrives, and not only once the
	// whole reply has turned out to be one.
	jsonCall *jsonCall

	state   scanState
	held    strings.Builder
	thought bool
}

func (s *prefixScanner) write(text string) {
	switch s.state {
	case passing:
		s.onText(text)
	case holding:
		s.held.WriteString(text)
		s.hold()
	case calling, called:
		s.writeArguments(text)
	case thinking:
		s.writeThought(s.take() + text)
	case undecided:
		if s.thought && s.held.Len() == 0 {
			text = strings.TrimLeft(text, "\r\n")
		}
		s.held.WriteString(text)
		s.decide()
	}
}

func (s *prefixScanner) decide() {
	text := strings.TrimLeft(s.held.String(), space)
	likely, unsure := startsCall(text)
	switch {
	case !s.thought && strings.HasPrefix(text, thinkOpen):
		s.state = thinking
		s.thought = true
		s.held.Reset()
		s.writeThought(text[len(thinkOpen):])
	case s.mayCall && likely:
		s.state = holding
		s.hold()
	case s.held.Len() < maxUndecided && (s.mayCall && unsure || strings.HasPrefix(thinkOpen, text)):
	default:
		s.state = passing
		s.onText(s.take())
	}
}

// hold keeps back text that may be a call. It releases text that is too long or that
// loops, because the caller cannot stop a reply that it does not see.
func (s *prefixScanner) hold() {
	switch {
	case s.jsonCall != nil && s.beginCall():
	case s.jsonCall != nil && s.held.Len() > maxCallOpening, plain.EndsInLoop(s.held.String(), plain.LoopBytes):
		s.release()
	}
}

func (s *prefixScanner) writeThought(text string) {
	if thought, rest, closed := strings.Cut(text, thinkClose); closed {
		s.onThinking(thought)
		s.state = undecided
		s.write(rest)
		return
	}
	if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(thinkClose, text[i:]) {
		s.held.WriteString(text[i:])
		text = text[:i]
	}
	s.onThinking(text)
}

// release passes on the held text, once that is known not to be a call.
func (s *prefixScanner) release() {
	if text := s.take(); s.state == thinking {
		s.onThinking(text)
	} else if strings.Trim(text, space) != "" {
		s.onText(text)
	}
	s.state = passing
}

func (s *prefixScanner) take() string {
	defer s.held.Reset()
	return s.held.String()
}
