package skiff

import (
	"slices"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// tell gives the model a notice at its next round. With wake, one is started if
// none is to come.
func (s *Session) tell(t *thread, notice transcript.Record, wake bool) {
	t.notify(notice)
	if wake {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.wake()
	}
}

func (t *thread) notify(notice transcript.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notices = append(t.notices, notice)
}

func (t *thread) hasNotices() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.notices) > 0
}

func (t *thread) takeNotices() []transcript.Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	notices := t.notices
	t.notices = nil
	return notices
}

// warn tells the user of each problem, once.
func (s *Session) warn(warnings ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(s.warned, warning) {
			s.warned = append(s.warned, warning)
			s.events.PutNow(message.Event{Type: message.WarningReported, Warning: warning})
		}
	}
}

// report is warn for what is news each time.
func (s *Session) report(warnings []string) {
	for _, warning := range warnings {
		s.events.PutNow(message.Event{Type: message.WarningReported, Warning: warning})
	}
}
