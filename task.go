package skiff

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// Tasks lists the commands and sub-agents that run in the background.
func (s *Session) Tasks() []message.Task {
	t := s.current()
	return append(t.shell.Tasks(), t.team.Tasks()...)
}

// StopTask ends a background command. The model hears of it at its next round.
func (s *Session) StopTask(id string) error {
	t := s.current()
	if err := t.shell.Stop(context.Background(), id); err != nil {
		return err
	}
	notice := transcript.Attachment(message.TopicTask, fmt.Sprintf("The user stopped task %s.", id))
	notice.Meta = true
	t.notify(notice)
	return nil
}

// Background lets the turn go on without waiting for the commands that it is
// running, which become tasks. It reports whether there were any.
func (s *Session) Background() bool { return s.current().shell.Detach() }

func (s *Session) announceTask(task message.Task) {
	s.events.PutNow(message.Event{Type: message.TaskChanged, Task: &task})
}
