package skiff

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/git"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

// startTurn starts a turn if none is running, and input or a question from an earlier
// run waits. The caller holds s.mu.
func (s *Session) startTurn() {
	if t := s.thread; s.isFree() && t.reopen {
		t.reopen = false
		s.launch(nil)
	}
	if s.isFree() && len(s.inputs) > 0 {
		first := s.inputs[0]
		s.inputs, s.taken = slices.Delete(s.inputs, 0, 1), []string{first.ID}
		s.launch(&first)
	}
}

// wake starts a turn with no input, so that the model hears that a task has ended.
// The caller holds s.mu.
func (s *Session) wake() {
	if s.isFree() && s.opts.Awake && s.thread.hasNotices() {
		s.launch(nil)
	}
}

func (s *Session) isFree() bool { return s.interrupt == nil && !s.held && !s.closed }

// launch runs a turn, which can be interrupted from this moment on.
func (s *Session) launch(in *message.Input) {
	ctx, cancel := context.WithCancel(context.Background())
	s.interrupt = cancel
	s.turnCount++
	s.events.PutNow(message.Event{Type: message.TurnStarted, Input: in})
	s.turns.Go(func() {
		defer cancel()
		result := s.guardedTurn(ctx, in)

		// Whoever reads that the turn has ended must find the session free.
		s.mu.Lock()
		defer s.mu.Unlock()
		result.Inputs, s.interrupt, s.taken, s.favours = s.taken, nil, nil, favours{}
		result.More = !s.closed && (len(s.inputs) > 0 || result.Ending == message.Completed && s.opts.Awake && s.thread.hasNotices())
		s.events.PutNow(message.Event{Type: message.TurnEnded, Result: &result})
		if s.startTurn(); result.Ending == message.Completed {
			s.wake()
		}
	})
}

// guardedTurn makes a panic the end of one turn, not of the program around it.
func (s *Session) guardedTurn(ctx context.Context, in *message.Input) (result message.Result) {
	defer func() {
		if v := recover(); v != nil {
			s.opts.Logger.Error("turn panicked", "stack", string(debug.Stack()))
			text := fmt.Sprintf("skiff crashed: %v; the conversation is safe, and --debug-file would show where", v)
			result = message.Result{Ending: message.Crashed, Failure: &message.Failure{Text: text}, Totals: s.current().Totals()}
		}
	}()
	return s.turn(ctx, in)
}

// turn answers an input, and accounts for it.
func (s *Session) turn(ctx context.Context, in *message.Input) message.Result {
	t := s.current()
	began, before := s.opts.Now(), t.Totals()

	result, err := s.answer(ctx, t, in)
	if !s.opts.Awake { // there may be no next turn, so this one's bill must be whole
		t.agent.Rest()
	}
	if now := s.current(); now != t { // a command has switched conversations
		t, before = now, now.Totals()
	}
	if err = cmp.Or(err, s.noteModel(t), t.Sync()); err != nil && result.Ending != message.LogFailed {
		result.Ending, result.Failure = agent.Outcome(err)
	}

	result.Totals = t.Totals()
	result.Usage, result.Cost = result.Totals.Since(before)
	result.Duration, result.APITime = s.opts.Now().Sub(began), result.Totals.APITime-before.APITime
	s.opts.Logger.Debug("turn", "ending", result.Ending, "rounds", result.Rounds, "cost", result.Cost.String())
	return result
}

// answer routes an input: to a command, to the shell or to the model.
func (s *Session) answer(ctx context.Context, t *thread, in *message.Input) (message.Result, error) {
	cfg, settings := s.reload()
	if t.started { // else they have only just been read
		if err := s.loadCatalog(cfg); err != nil {
			s.warn(err.Error())
		}
	}
	s.enforce(t)
	if in == nil || !in.Shell {
		s.askAboutServers(ctx)
	}
	if s.hub.Settle(ctx); s.ownHub != nil {
		s.ownHub.Settle(ctx)
	}
	if in == nil && s.opts.Attended && len(t.Facts().Waiting) > 0 {
		return s.reopen(ctx, t, cfg, settings), nil
	}
	if in == nil {
		return s.work(ctx, t, cfg, s.opts.NewID(), func(opener transcript.Record) message.Result {
			opener.Kind, opener.Topic = message.System, message.TopicTask
			return t.agent.Turn(ctx, settings, opener)
		})
	}
	if in.Shell {
		return s.work(ctx, t, cfg, in.ID, func(opener transcript.Record) message.Result {
			return t.agent.Shell(ctx, opener, in.Content.Text())
		})
	}

	words, topic, loaded := in.Content, "", ""
	if c, arguments, ok := s.commands().Route(in.Content); ok && !in.Verbatim {
		outcome, err := c.Do(ctx, host{s, t, cfg, settings}, arguments)
		if err != nil || outcome.Prompt == "" {
			return message.Result{Ending: message.Completed, Text: outcome.Text}, asCommandFailure(err)
		}
		words, topic = message.Content{in.Content[0], message.Text(outcome.Prompt)}, message.TopicCommand
		loaded, settings.Effort = "the command /"+c.Name, cmp.Or(s.favouredEffort(), settings.Effort)
	}
	return s.work(ctx, t, cfg, in.ID, func(opener transcript.Record) message.Result {
		opener.Kind, opener.Topic, opener.Content, opener.Loaded = message.User, topic, words, loaded
		if opener.Verbatim = in.Verbatim; topic == "" {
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
