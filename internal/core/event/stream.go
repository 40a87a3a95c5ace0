// Package event carries the ordered events of one session or sub-agent.
package event

import (
	"slices"
	"sync"

	"github.com/skiff/skiff/internal/base/queue"
	"github.com/skiff/skiff/message"
)

// maxUnread is how far a conversation may run ahead of its reader.
const maxUnread = 1024

// A Stream is a queue of events that remembers which warnings it has given.
type Stream struct {
	*queue.Queue[message.Event]

	mu     sync.Mutex
	warned []string
}

// NewStream returns an empty stream.
func NewStream() *Stream { return &Stream{Queue: queue.New[message.Event](maxUnread)} }

// Warn tells the user of each problem that they have not been told of before.
func (s *Stream) Warn(warnings ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(s.warned, warning) {
			s.warned = append(s.warned, warning)
			s.Report(warning)
		}
	}
}

// Report tells the user of each problem, even if it has occurred before.
func (s *Stream) Report(warnings ...string) {
	for _, warning := range warnings {
		s.PutNow(message.Event{Type: message.WarningReported, Warning: warning})
	}
}

// Notify tells the user something that is not a problem.
func (s *Stream) Notify(text string) {
	s.PutNow(message.Event{Type: message.NoticeGiven, Text: text})
}

// Warnings returns all that [Stream.Warn] has reported.
func (s *Stream) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warned)
}
