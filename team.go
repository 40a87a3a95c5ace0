package skiff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/core/subagent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// formTeam lets a thread have sub-agents, and gives the lead and teammates their seats.
func (s *Session) formTeam(t *thread) {
	from := s.opts.lineage
	t.team = subagent.New(subagent.Options{
		Conversation: t.Conversation, OutputDir: t.outputDir, Leads: from == nil,
		Spawn:   func(ctx context.Context, order subagent.Order) (subagent.Child, error) { return s.spawn(ctx, t, order) },
		Relay:   func(callID string, e message.Event) { s.relay(t, callID, e) },
		Tell:    func(notice transcript.Record, wake bool) { s.tell(t, notice, wake) },
		Changed: s.announceTask, Hook: hooks{s, t}.Run, Warn: func(text string) { s.report([]string{text}) },
	})
	if from == nil {
		t.seat = t.team.Seat(subagent.Lead)
	} else if from.name != "" {
		t.seat = from.thread.team.Seat(from.name)
	}
}

// noticeIdleTeam tells the user that the teammates of a stored conversation do not go
// on by themselves.
func (s *Session) noticeIdleTeam(t *thread) {
	var names []string
	for _, m := range t.Facts().Team.Members {
		names = append(names, m.Name)
	}
	if names != nil {
		text := fmt.Sprintf("the team (%s) is stopped, and its tasks are kept; ask for it to go on", strings.Join(names, ", "))
		s.events.PutNow(message.Event{Type: message.NoticeGiven, Text: text})
	}
}

// linger waits for news of a thread's sub-agents, while any is at work.
func (t *thread) linger(ctx context.Context) bool {
	for t.team.Await(ctx) {
		if t.hasNotices() {
			return true
		}
	}
	return false
}

// haltTeam stops a thread's sub-agents, which would work on for turns that are being
// taken back. The log says which mail is still due.
func (s *Session) haltTeam(t *thread) {
	stopped := t.team.Tasks()
	t.team.Halt()
	t.mu.Lock()
	t.notices = slices.DeleteFunc(t.notices, func(r transcript.Record) bool { return r.Team != nil })
	t.mu.Unlock()
	for _, task := range stopped {
		s.report([]string{"the rewind stopped " + task.Command})
		t.notify(transcript.Attachment(message.TopicRewind, fmt.Sprintf("The user's rewind stopped %s (%s).", task.Command, task.ID)))
	}
}

// relay passes on what a sub-agent says, and enters what it costs and changes.
func (s *Session) relay(t *thread, callID string, e message.Event) {
	if e.Type == message.WarningReported {
		s.warn(e.Warning)
	}
	m := e.Message
	if m == nil {
		return
	}
	if m.Kind == message.User || m.Kind == message.Assistant {
		s.events.Put(message.Event{Type: message.SubagentSpoke, Parent: cmp.Or(e.Parent, callID), Message: m, Response: e.Response})
	}
	note := transcript.Note(transcript.TopicSubagent, transcript.State{})
	var changed []message.FileEffect
	for _, file := range m.Effects.AllFiles() {
		if file.Changed {
			file.Hash = "" // This model has not seen it.
			file.Diff = ""
			changed = append(changed, file)
		}
	}
	if changed != nil {
		note.Effects = &message.Effects{Files: changed}
	}
	note.Reply = m.Reply
	if e.Type == message.MessageAdded && (note.Reply != nil || note.Effects != nil) {
		_ = t.Record(note) // the turn reports a broken log
	}
}
