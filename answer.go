package skiff

import (
	"cmp"
	"context"
	"slices"

	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// prepare reads the set-up as it now stands, and gives the servers a moment to connect.
func (s *Session) prepare(ctx context.Context, t *thread, in *message.Input) (*config.Config, agent.Settings) {
	cfg, settings := s.reload()
	if t.started || s.opts.Attended { // else they have only just been read: a person takes their time
		if err := s.loadCatalog(cfg); err != nil {
			s.warn(err.Error())
		}
	}
	s.enforce(t)
	if in == nil || !in.Shell {
		s.askAboutServers(ctx)
	}
	s.hub.Settle(ctx)
	if s.ownHub != nil {
		s.ownHub.Settle(ctx)
	}
	return cfg, settings
}

// answer routes an input: to the shell, to a command or to the model. With none, the
// turn is for an open question or the end of a task.
func (s *Session) answer(ctx context.Context, t *thread, in *message.Input) (message.Result, error) {
	cfg, settings := s.prepare(ctx, t, in)
	switch {
	case in == nil && s.opts.Attended && len(t.Facts().Waiting) > 0:
		return s.reopen(ctx, t, cfg, settings), nil
	case in == nil:
		return s.work(ctx, t, cfg, s.opts.NewID(), func(opener transcript.Record) message.Result {
			opener.Kind, opener.Topic = message.System, message.TopicTask
			return t.agent.Turn(ctx, settings, opener)
		})
	case in.Shell:
		return s.work(ctx, t, cfg, in.ID, func(opener transcript.Record) message.Result {
			return t.agent.Shell(ctx, opener, in.Content.Text())
		})
	}

	words := in.Content
	topic := ""
	loaded := ""
	if c, arguments, ok := s.commands().Route(in.Content); ok && !in.Verbatim {
		outcome, err := c.Do(ctx, host{s, t, cfg, settings}, arguments)
		if err != nil || outcome.Prompt == "" {
			return message.Result{Ending: message.Completed, Text: outcome.Text}, asCommandFailure(err)
		}
		words = message.Content{in.Content[0], message.Text(outcome.Prompt)}
		topic = message.TopicCommand
		loaded = "the command /" + c.Name
		settings.Effort = cmp.Or(s.favouredEffort(), settings.Effort)
	}
	return s.work(ctx, t, cfg, in.ID, func(opener transcript.Record) message.Result {
		opener.Kind = message.User
		opener.Topic = topic
		opener.Content = words
		opener.Loaded = loaded
		opener.Verbatim = in.Verbatim
		if topic == "" {
			s.entitle(t, words.Text())
			t.recollection.query = words.Text()
		}
		result := t.agent.Turn(ctx, settings, append([]transcript.Record{opener}, attached(*in)...)...)
		s.suggest(t, words.Text(), &result)
		s.lookBack(ctx, t, opener.Message, &result)
		s.notifyLater(t, idleTime, "idle_prompt", "skiff is waiting for your input")
		return result
	})
}

// work brings the log up to date, and then does what can be rewound as one turn.
// do fills in and logs the turn's first record.
func (s *Session) work(ctx context.Context, t *thread, cfg *config.Config, id string, do func(opener transcript.Record) message.Result) (message.Result, error) {
	for _, r := range s.news(ctx, t, cfg, id) {
		if err := t.Record(r); err != nil {
			return message.Result{}, err
		}
	}
	t.dropDeferred()
	if err := s.noteModel(t); err != nil {
		return message.Result{}, err
	}
	return s.undoably(ctx, t, cfg, id, do), nil
}

// reopen asks the question at which an earlier run stopped.
func (s *Session) reopen(ctx context.Context, t *thread, cfg *config.Config, settings agent.Settings) message.Result {
	if t.Facts().Waiting[0].Name == "ExitPlanMode" { // modes are not stored, and in any other the plan would need no approval
		gate{s, t}.EnterPlanMode()
	}
	id := s.opts.NewID()
	news := s.news(ctx, t, cfg, id)
	t.dropDeferred()
	return s.undoably(ctx, t, cfg, id, func(opener transcript.Record) message.Result {
		opener.Kind, opener.Topic = message.System, transcript.TopicResumed
		return t.agent.Reopen(ctx, settings, opener, news)
	})
}

// news returns what the log lacks at the start of the turn with the given id.
func (s *Session) news(ctx context.Context, t *thread, cfg *config.Config, id string) []transcript.Record {
	s.probeWindow(ctx)
	t.turnID.Store(&id)
	t.team.Resume()
	return slices.Concat(s.preamble(ctx, t, cfg), s.startHooks(ctx, t), s.preload(ctx, t), t.takeNotices())
}

func (s *Session) undoably(ctx context.Context, t *thread, cfg *config.Config, id string, do func(opener transcript.Record) message.Result) message.Result {
	opener := transcript.Record{State: transcript.State{Turn: &transcript.Turn{GitBranch: git.Branch(s.opts.Dir)}}}
	opener.ID = id
	finish := s.beginCheckpoint(t, cfg, id)
	result := do(opener)
	result.Changes = finish(context.WithoutCancel(ctx))
	return result
}
