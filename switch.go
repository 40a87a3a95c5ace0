package skiff

import (
	"cmp"
	"errors"
	"slices"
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
	Turns     int       `json:"turns"` // 0 for one of Claude Code's that has no copy yet
	Modified  time.Time `json:"modified"`
	From      string    `json:"from,omitempty"` // "Claude Code" if it began there
}

// Conversations lists the latest 200 stored conversations, the newest first: those
// of the working folder, or with everywhere those of all folders. Claude Code's are
// among them, each listed as its copy once it has one.
func (s *Session) Conversations(everywhere bool) (list []Conversation) {
	cfg := s.currentConfig()
	own := transcript.Store{Home: cfg.Home, Dir: s.opts.Dir}.List(everywhere, maxListed)
	for _, l := range append(own, s.claudeStore(cfg).List(everywhere, maxListed)...) {
		c := Conversation{ID: l.ID, Dir: l.Dir, GitBranch: l.GitBranch, Title: cmp.Or(l.Name, l.Title, l.Prompt), Turns: l.Turns, Modified: l.Modified}
		if l.Imported {
			c.From = "Claude Code"
		}
		if i := slices.IndexFunc(list, func(listed Conversation) bool { return listed.ID == c.ID }); i < 0 {
			list = append(list, c)
		} else if c.Modified.After(list[i].Modified) {
			list[i].Modified = c.Modified
		}
	}
	slices.SortStableFunc(list, func(a, b Conversation) int { return b.Modified.Compare(a.Modified) })
	return list[:min(len(list), maxListed)]
}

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
