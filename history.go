package skiff

import (
	"fmt"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// History returns every message of the conversation, including those that the
// model no longer sees, but not those that were rewound. It reads them from the transcript.
func (s *Session) History() ([]message.Message, error) {
	var messages []message.Message
	t := s.current()
	err := t.Log.Each(func(r transcript.Record) bool {
		if r.Kind == message.Assistant && r.Labels == nil { // The record is old, or imported.
			r.Labels = t.agent.Labels(r.Content)
		}
		messages = append(messages, r.Message)
		return true
	})
	if err != nil {
		return nil, fmt.Errorf("read the transcript: %w", err)
	}
	return messages, nil
}

// Summary returns the latest summary that took the place of the conversation's
// oldest part, or "".
func (s *Session) Summary() (text string, err error) {
	err = s.current().Log.Each(func(r transcript.Record) bool {
		if r.Edit != nil && r.Edit.Summary != nil {
			text = r.Edit.Summary.Text
		}
		return true
	})
	return text, err
}
