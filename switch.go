package skiff

import (
	"errors"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// ErrBusy is returned by what cannot be done while a turn is running.
var ErrBusy = errors.New("a turn is running; wait for it, or interrupt it")

// Resume leaves the conversation, and ends its background commands, for the stored
// one with the given id or name. One of Claude Code's goes on in a copy.
func (s *Session) Resume(idOrName string) error {
	return s.betweenTurns(func() error {
		source, err := s.findStored(s.currentConfig(), idOrName, false)
		if err != nil {
			return err
		}
		// It is open already, unless an original was asked for by its path.
		if open := s.current().Log.Path(); open != "" && transcript.ID(source) == transcript.ID(open) && source != idOrName {
			return nil
		}
		if err := s.switchTo(opening{source: source}); err != nil {
			return err
		}
		if stored := s.current().Facts().Model; stored != "" && s.opts.Model == "" {
			return s.SetModel(stored)
		}
		return nil
	})
}

// betweenTurns does something while no turn runs, and keeps any from starting.
func (s *Session) betweenTurns(do func() error) error {
	s.mu.Lock()
	switch {
	case s.closed:
		defer s.mu.Unlock()
		return ErrClosed
	case s.interrupt != nil || s.held:
		defer s.mu.Unlock()
		return ErrBusy
	}
	s.held = true
	s.turns.Add(1)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.held = false
		s.startTurn()
		s.turns.Done()
	}()
	return do()
}

// switchTo replaces the thread. No other turn may be running.
func (s *Session) switchTo(how opening) error {
	old := s.current()
	old.rest()
	fresh, err := s.openThread(s.currentConfig(), how)
	if err != nil {
		return err
	}
	for _, task := range s.Tasks() {
		s.report([]string{"leaving the conversation stopped " + brief(task.Command)})
	}
	old.team.Close() // or it would spend on

	fresh.spentBefore += old.spentBefore - old.Totals().Cost.USD // the budget is the session's
	s.mu.Lock()
	s.thread = fresh
	s.mu.Unlock()
	defer s.events.PutNow(message.Event{Type: message.ConversationChanged})
	if how.cleared {
		s.endHooks(old, "clear")
	} else {
		s.endHooks(old, "resume")
	}
	return old.close()
}
