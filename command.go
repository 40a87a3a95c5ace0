package skiff

import (
	"context"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/command"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

// A Command is an input, "/" and its name, that skiff answers itself. The answer
// is the turn's [message.Result.Text].
type Command struct {
	Name         string `json:"name"`
	ArgumentHint string `json:"argument_hint,omitempty"`
	Description  string `json:"description"`
}

// Commands lists the commands that the conversation knows.
func (s *Session) Commands() []Command {
	var commands []Command
	for _, c := range s.commands {
		commands = append(commands, Command{Name: c.Name, ArgumentHint: c.ArgumentHint, Description: c.Description})
	}
	return commands
}

// A host is a session as a command sees it, for one turn.
type host struct {
	session  *Session
	thread   *thread
	config   *config.Config
	settings agent.Settings
}

func (h host) Totals() message.Totals { return h.thread.Totals() }

func (h host) Compact(ctx context.Context, focus string) (*message.Compaction, error) {
	return h.thread.agent.Compact(ctx, h.settings, focus)
}

func (h host) Context(ctx context.Context) command.Context {
	w := h.thread.Window()
	for _, r := range h.session.preamble(ctx, h.thread, h.config) {
		w.Apply(r)
	}
	model := h.session.Status().Model
	return command.Context{Model: model.ID, Size: model.Window, Window: w, Limits: h.settings.Context.Limits(model.Window)}
}

func (h host) Clear() (previous string, err error) {
	s, old := h.session, h.thread
	fresh, err := s.openThread(h.config, "", "")
	if err != nil {
		return "", err
	}
	err = old.close()
	fresh.spentBefore = old.spentBefore - old.Totals().Cost.USD // the budget is the session's
	s.mu.Lock()
	s.thread = fresh
	s.mu.Unlock()
	if err != nil || old.Facts().Prefix == nil || s.opts.Ephemeral {
		return "", err
	}
	// The new conversation must be on disk for --continue to find it.
	return old.Log.ID, fresh.Record(transcript.Note(transcript.TopicCleared, transcript.State{}))
}
