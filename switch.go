package skiff

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

// ErrBusy is returned by what cannot be done while a turn is running.
var ErrBusy = errors.New("a turn is running; wait for it, or interrupt it")

const maxListed = 200

// A Conversation is one that is stored.
type Conversation struct {
	ID        string    `json:"id"`
	Dir       string    `json:"dir"`
	GitBranch string    `json:"git_branch,omitempty"`
	Title     string    `json:"title"` // its name, else its title, else the start of its first prompt
	Turns     int       `json:"turns"`
	Modified  time.Time `json:"modified"`
}

// Conversations lists the latest 200 stored conversations, the newest first: those
// of the working folder, or with everywhere those of all folders.
func (s *Session) Conversations(everywhere bool) (list []Conversation) {
	for _, l := range (transcript.Store{Home: s.currentConfig().Home, Dir: s.opts.Dir}).List(everywhere, maxListed) {
		list = append(list, Conversation{l.ID, l.Dir, l.GitBranch, cmp.Or(l.Name, l.Title, l.Prompt), l.Turns, l.Modified})
	}
	return list
}

// Resume leaves the conversation, and ends its background commands, for the stored
// one with the given id or name.
func (s *Session) Resume(idOrName string) error {
	return s.betweenTurns(func() error {
		source, err := s.findStored(s.currentConfig(), idOrName, false)
		if err != nil || source == s.current().Log.Path() {
			return err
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

// Rename gives the conversation a name by which it can be resumed.
func (s *Session) Rename(name string) error {
	if name = strings.TrimSpace(name); name == "" {
		return errors.New("the name is empty; give one, as in /rename login bug")
	}
	return s.current().Record(transcript.Note(transcript.TopicName, transcript.State{Name: name}))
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
