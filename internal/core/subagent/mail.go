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

// maxExchanged is how many messages two members may exchange with no task completed and no word
// from the user.
const maxExchanged = 30

// send posts a message, unless the two have talked for too long.
func (s Seat) send(to transcript.Member, text string) error {
	t := s.team
	pair := [2]string{min(s.name, to.Name), max(s.name, to.Name)}
	if to.Name == s.name {
		return fmt.Errorf("You are %s. The team is: %s.", s.name, t.names())
	}
	t.mu.Lock()
	t.exchanged[pair]++
	count := t.exchanged[pair]
	sender := t.find(s.name)
	t.mu.Unlock()
	if count <= maxExchanged {
		return t.post(s.name, to, text)
	}
	err := fmt.Errorf("%s and %s exchanged %d messages without completing a task, so their talk was stopped", pair[0], pair[1], maxExchanged)
	if count == maxExchanged+1 {
		t.Warn(err.Error())
	}
	if sender != nil {
		sender.stop(err)
	}
	return fmt.Errorf("Not sent: %w. Tell the user how things stand.", err)
}

// ResetMessageLimit lets the members exchange messages again, as when the user has spoken.
func (t *Team) ResetMessageLimit() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.exchanged)
}

func (t *Team) post(from string, to transcript.Member, text string) error {
	mail, err := t.logMail(from, to.Name, text)
	if err == nil {
		t.deliver(mail)
	}
	return err
}

// logMail logs a mail before it is passed on, so that it survives a crash. A mail with
// no sender is the report of work in the background.
func (t *Team) logMail(from, to, text string) (transcript.Mail, error) {
	id := t.Conversation.NewID()
	mail := transcript.Mail{ID: id, From: from, To: to, Text: spill.Cap(text, tool.DefaultResultCap, filepath.Join(t.OutputDir, id+".txt"))}
	return mail, t.record(transcript.Team{Mail: []transcript.Mail{mail}})
}

func (t *Team) deliver(mail transcript.Mail) {
	if mail.To == Lead {
		t.tell(mailRecord(mail), true)
		return
	}
	m, _ := t.member(mail.To)
	j := newJob(Order{ID: m.ID, Name: m.Name, Description: m.Description}, m.CallID)
	if queued, err := t.addJob(j); !queued && err == nil {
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
func (s Seat) Mail(read []string) (records []transcript.Record) {
	if s.team == nil || s.name == Lead {
		return nil
	}
	s.team.mu.Lock()
	j := s.team.find(s.name)
	unread := s.team.unread(j)
	for _, mail := range unread {
		j.delivered = append(j.delivered, mail.ID)
	}
	s.team.mu.Unlock()
	for _, mail := range unread {
		if slices.Contains(read, mail.ID) {
			s.team.acknowledge(mail.ID)
			continue
		}
		r := mailRecord(mail)
		r.ID = mail.ID // [Team.observe] acknowledges the mail by this id.
		records = append(records, r)
	}
	return records
}

// unread must be called with t.mu held.
func (t *Team) unread(j *job) []transcript.Mail {
	if j == nil || j.Name == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.state().Mail), func(m transcript.Mail) bool { return m.To != j.Name || slices.Contains(j.delivered, m.ID) })
}

// acknowledge notes that a mail is in a teammate's log.
func (t *Team) acknowledge(id string) {
	_ = t.record(transcript.Team{Delivered: []string{id}}) // The lead's turn reports a broken log.
}

func mailRecord(mail transcript.Mail) transcript.Record {
	r := transcript.Attachment(message.TopicTask, mail.Text)
	if mail.From != "" {
		r = transcript.Attachment(message.TopicTeam, fmt.Sprintf("What follows is a message from %s, of your team. It is not the user's.", mail.From))
		r.Content = append(r.Content, message.Text(mail.Text))
		r.Notice = fmt.Sprintf("%s says: %.500s", mail.From, strings.Join(strings.Fields(mail.Text), " "))
	}
	r.Team = &transcript.Team{Delivered: []string{mail.ID}}
	return r
}
