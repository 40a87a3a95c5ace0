package skiff

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/skiff/skiff/internal/core/agent"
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
		s.opts.Observe(message.Event{Type: message.TurnEnded, Result: new(result)})

		// Whoever reads that the turn has ended must find the session free.
		s.mu.Lock()
		defer s.mu.Unlock()
		result.Inputs = s.taken
		s.interrupt = nil
		s.taken = nil
		s.favours = favours{}
		result.More = !s.closed && (len(s.inputs) > 0 || result.Ending == message.Completed && s.opts.Awake && s.thread.hasNotices())
		s.events.PutNow(message.Event{Type: message.TurnEnded, Result: &result})
		s.startTurn()
		if result.Ending == message.Completed {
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

	result.Denials = s.poolDenials(result.Denials)
	result.Totals = t.Totals()
	result.Usage, result.Cost = result.Totals.Since(before)
	result.Duration = s.opts.Now().Sub(began)
	result.APITime = result.Totals.APITime - before.APITime
	s.opts.Logger.Debug("turn", "ending", result.Ending, "rounds", result.Rounds, "cost", result.Cost.String())
	return result
}
