package skiff

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/media"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/internal/window"
	"github.com/skiff/skiff/message"
)

// admit makes an input fit to join the conversation.
func (s *Session) admit(in message.Input) (message.Input, error) {
	said := false
	for _, b := range in.Content {
		switch b.Type {
		case message.TextBlock:
			said = said || !window.IsBlank(b.Text)
		case message.ImageBlock, message.DocumentBlock:
			said = true
		default:
			return in, errors.New("an input may hold only text, images and documents")
		}
	}
	if !said {
		return in, errors.New("the prompt is empty; say what you want done")
	}
	if in.ID == "" {
		in.ID = s.opts.NewID()
	}
	in.Content = media.Admit(slices.Clone(in.Content))
	return in, nil
}

// startTurn starts a turn if input waits and none is running. The turn can be
// interrupted from this moment on. The caller holds s.mu.
func (s *Session) startTurn() {
	if s.interrupt != nil || s.closed || len(s.inputs) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	first := s.inputs[0]
	s.interrupt, s.inputs, s.taken = cancel, slices.Delete(s.inputs, 0, 1), []string{first.ID}
	s.turns.Go(func() {
		defer cancel()
		s.events.Put(message.Event{Type: message.TurnStarted})
		result := s.turn(ctx, first)

		// Whoever reads that the turn has ended must find the session free.
		s.mu.Lock()
		defer s.mu.Unlock()
		result.Inputs, s.interrupt, s.taken = s.taken, nil, nil
		s.events.PutNow(message.Event{Type: message.TurnEnded, Result: &result})
		s.startTurn()
	})
}

// turn answers an input, and accounts for it.
func (s *Session) turn(ctx context.Context, in message.Input) message.Result {
	t := s.current()
	began, before := s.opts.Now(), t.Totals()

	result, err := s.answer(ctx, t, in)
	if !s.opts.Attended { // there may be no next turn, so this one's bill must be whole
		t.agent.Rest()
	}
	if now := s.current(); now != t { // after /clear
		t, before = now, message.Totals{}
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

func (s *Session) answer(ctx context.Context, t *thread, in message.Input) (message.Result, error) {
	cfg, settings := s.reload()
	s.enforce(t)
	if c, arguments, ok := s.commands.Route(in.Content); ok {
		text, err := c.Run(ctx, host{s, t, cfg, settings}, arguments)
		return message.Result{Ending: message.Completed, Text: text}, err
	}
	for _, r := range append(s.preamble(ctx, t, cfg), t.takeNotices()...) {
		if err := t.Record(r); err != nil {
			return message.Result{}, err
		}
	}
	t.opening = nil
	if err := s.noteModel(t); err != nil {
		return message.Result{}, err
	}
	return t.agent.Turn(ctx, settings, userRecord(in)), nil
}

// takeInputs hands the running turn what the user has said since it began, up to
// the first command. What follows an interrupt is for the next turn.
func (s *Session) takeInputs(ctx context.Context) (records []transcript.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.inputs {
		if _, _, ok := s.commands.Route(in.Content); ok || ctx.Err() != nil {
			break
		}
		records, s.taken = append(records, userRecord(in)), append(s.taken, in.ID)
	}
	s.inputs = slices.Delete(s.inputs, 0, len(records))
	return records
}

func userRecord(in message.Input) transcript.Record {
	return transcript.Record{Message: message.Message{Kind: message.User, ID: in.ID, Content: in.Content}}
}

// follow yields events up to the end of the turn that takes an input. When the
// caller has had enough it still reads on to there, so that a later reader does
// not take that end for its own.
func (s *Session) follow(ctx context.Context, id string, yield func(message.Event, error) bool) {
	listening := true
	relay := func(ctx context.Context, untilUnheard bool) (ended bool) {
		for e := range s.events.All(ctx) {
			var err error
			if ended = e.Type == message.TurnEnded && slices.Contains(e.Result.Inputs, id); ended {
				err = e.Result.Err()
			}
			if listening = listening && yield(e, err); ended || untilUnheard && !listening {
				break
			}
		}
		return ended
	}
	if relay(ctx, true) || s.abandon(id) && relay(context.WithoutCancel(ctx), false) {
		return
	}
	if listening {
		yield(message.Event{}, cmp.Or(ctx.Err(), ErrClosed))
	}
}

// abandon takes an input back, or interrupts the turn that took it. It reports
// whether it was too late to take back.
func (s *Session) abandon(id string) (taken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.inputs, func(in message.Input) bool { return in.ID == id }); i >= 0 {
		s.inputs = slices.Delete(s.inputs, i, i+1)
		return false
	}
	if slices.Contains(s.taken, id) {
		s.interrupt()
	}
	return true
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
