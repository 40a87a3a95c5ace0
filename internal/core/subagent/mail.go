package subagent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/spill"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// maxTalk is how many messages two may exchange with no task completed and no word
// from the user.
const maxTalk = 30

// send posts a message, unless the two have talked for too long.
func (s Seat) send(to transcript.Member, text string) error {
	t, pair := s.team, [2]string{min(s.name, to.Name), max(s.name, to.Name)}
	if to.Name == s.name {
		return fmt.Errorf("You are %s. The team is: %s.", s.name, t.names())
	}
	t.mu.Lock()
	t.talk[pair]++
	count, sender := t.talk[pair], t.find(s.name)
	t.mu.Unlock()
	if count <= maxTalk {
		return t.post(s.name, to, text)
	}
	err := fmt.Errorf("%s and %s exchanged %d messages without completing a task, so their talk was stopped", pair[0], pair[1], maxTalk)
	if count == maxTalk+1 {
		t.Warn(err.Error())
	}
	if sender != nil {
		sender.stop(err)
	}
	return fmt.Errorf("Not sent: %w. Tell the user how things stand.", err)
}

// Renew lets the members talk afresh, as when the user has spoken.
func (t *Team) Renew() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.talk)
}

func (t *Team) post(from string, to transcript.Member, text string) error {
	mail, err := t.logMail(from, to.Name, text)
	if err == nil {
		t.deliver(mail)
	}
	return err
}

// logMail comes before a mail is passed on, so that it outlives a crash. One from
// nobody is the report of work in the background.
func (t *Team) logMail(from, to, text string) (transcript.Mail, error) {
	id := t.Conversation.NewID()
	mail := transcript.Mail{ID: id, From: from, To: to, Text: spill.Cap(text, tool.DefaultResultCap, filepath.Join(t.OutputDir, id+".txt"))}
	return mail, t.record(transcript.Team{Mail: []transcript.Mail{mail}})
}

func (t *Team) deliver(mail transcript.Mail) {
	if mail.To == Lead {
		t.tell(letter(mail), true)
		return
	}
	m, _ := t.member(mail.To)
	j := newJob(Order{ID: m.ID, Name: m.Name, Description: m.Description}, m.CallID)
	if queued, err := t.enlist(j); !queued && err == nil {
		t.launch(j, nil)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if j := t.find(m.ID); j != nil && mail.From == Lead {
		j.awaited = true
	}
}

// Resume passes on the mail that an earlier run or a rewind left undelivered, and tells
// the lead what has become of its team. Only its first call after either does so.
func (t *Team) Resume() {
	if t.resumed.Swap(true) {
		return
	}
	state := t.state()
	if len(state.Members) > 0 {
		t.Tell(transcript.Attachment(transcript.TopicResumed, "A restart or a rewind has stopped all work of the team ("+t.names()+"). Its tasks are kept, and SendMessage wakes a teammate."), false)
	}
	for _, mail := range state.Mail {
		t.deliver(mail)
	}
}

// Mail returns a teammate's new messages, for its next round. After a crash or a
// rewind, only its own log knows all that it has read.
func (s Seat) Mail(read []string) (letters []transcript.Record) {
	if s.team == nil || s.name == Lead {
		return nil
	}
	s.team.mu.Lock()
	j := s.team.find(s.name)
	unread := s.team.unread(j)
	for _, mail := range unread {
		j.handed = append(j.handed, mail.ID)
	}
	s.team.mu.Unlock()
	for _, mail := range unread {
		if slices.Contains(read, mail.ID) {
			s.team.acknowledge(mail.ID)
			continue
		}
		r := letter(mail)
		r.ID = mail.ID // for [Team.observe]
		letters = append(letters, r)
	}
	return letters
}

// unread needs t.mu held.
func (t *Team) unread(j *job) []transcript.Mail {
	if j == nil || j.Name == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.state().Mail), func(m transcript.Mail) bool { return m.To != j.Name || slices.Contains(j.handed, m.ID) })
}

// acknowledge notes that a mail is in a teammate's log.
func (t *Team) acknowledge(id string) {
	_ = t.record(transcript.Team{Delivered: []string{id}}) // the lead's turn reports a broken log
}

func letter(mail transcript.Mail) transcript.Record {
	r := transcript.Attachment(message.TopicTask, mail.Text)
	if mail.From != "" {
		r = transcript.Attachment(message.TopicTeam, fmt.Sprintf("What follows is a message from %s, of your team. It is not the user's.", mail.From))
		r.Content = append(r.Content, message.Text(mail.Text))
		r.Notice = fmt.Sprintf("%s says: %.500s", mail.From, strings.Join(strings.Fields(mail.Text), " "))
	}
	r.Team = &transcript.Team{Delivered: []string{mail.ID}}
	return r
}
