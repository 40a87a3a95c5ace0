package job

import (
	"slices"

	"github.com/skiff/skiff/message"
)

// A liveState is what a client that attaches needs to know, and the transcript lacks.
type liveState struct {
	turn        *message.Event // the start of the running turn
	first, last string         // the ids of that turn's first message, and of the newest
	streamed    []message.Event
	questions   []message.Event
	warnings    []message.Event
}

func (s *liveState) observe(e message.Event) {
	switch e.Type {
	case message.TurnStarted:
		s.turn = &e
	case message.TurnEnded:
		s.turn = nil
		s.first = ""
		s.streamed = nil
	case message.MessageAdded:
		s.last = e.Message.ID
		if s.first == "" && s.turn != nil {
			s.first = s.last
		}
		if e.Message.Kind == message.Assistant {
			s.streamed = nil
		}
	case message.ReplyStreamed:
		s.streamed = append(s.streamed, e)
	case message.ReplyWithdrawn:
		s.streamed = nil
	case message.QuestionAsked:
		s.questions = append(s.questions, e)
	case message.QuestionClosed: // Copies of the state share the slice.
		s.questions = slices.DeleteFunc(slices.Clone(s.questions), func(asked message.Event) bool { return asked.Question.ID == e.Question.ID })
	case message.WarningReported:
		s.warnings = append(s.warnings, e)
	default:
	}
}

// splitHistory splits a history, which may be newer than s, into the earlier turns
// and the events of the running one. The next live event follows on from those.
func (s *liveState) splitHistory(history []message.Message) (past []message.Message, events []message.Event) {
	place := func(id string) int {
		return slices.IndexFunc(history, func(m message.Message) bool { return m.ID == id })
	}
	if i := place(s.last); i >= 0 || s.last == "" {
		history = history[:i+1]
	}
	start := place(s.first)
	if start < 0 {
		start = len(history)
	}
	events = slices.Clone(s.warnings)
	if s.turn != nil {
		events = append(events, *s.turn)
	}
	for _, m := range history[start:] {
		events = append(events, message.Event{Type: message.MessageAdded, Message: &m})
	}
	return history[:start], slices.Concat(events, s.streamed, s.questions)
}
