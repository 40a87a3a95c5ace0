package skiff

import "github.com/skiff/skiff/internal/transcript"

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
