package headless

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/activity"
	"github.com/skiff/skiff/message"
)

// agentGrace is how long sub-agents may go on once there is no other work and no input.
const agentGrace = 10 * time.Minute

// errDone ends a relay that has nothing more to wait for.
var errDone = errors.New("done")

// A relay writes a session's events, until its input has ended and its work is done.
type relay struct {
	*protocol
	ask asker // nil if nobody answers

	ctx context.Context
	end context.CancelCauseFunc

	questions map[string]context.CancelFunc // those being asked, by id
	last      *message.Result

	mu         sync.Mutex
	work       activity.Activity
	inputEnded bool
	hurried    bool // sub-agents are not waited for
	grace      *time.Timer
}

func newRelay(session *skiff.Session, out *output, opts Options) *relay {
	r := &relay{
		protocol: newProtocol(session, out, opts), questions: map[string]context.CancelFunc{},
		work: activity.Of(session.Status().Running),
	}
	r.ctx, r.end = context.WithCancelCause(context.Background())
	if opts.PromptTool != "" && opts.PromptTool != Stdio {
		r.ask = r.askServer
	}
	return r
}

// run returns the last result, if there was one. If ctx ends it writes nothing more,
// but for [ErrInterrupted], which stops the turn.
func (r *relay) run(ctx context.Context) (*message.Result, error) {
	done := make(chan error, 1)
	go func() { done <- r.pump() }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		if !errors.Is(context.Cause(ctx), ErrInterrupted) {
			r.out.muted.Store(true)
			r.end(nil)
			return nil, context.Cause(ctx) // the pump may be stuck on a reader that has stopped
		}
		r.interruptForGood()
		err = <-done
	}
	if err != nil {
		r.out.muted.Store(true)
	}
	return r.last, err
}

func (r *relay) pump() error {
	defer r.end(nil)
	for event := range r.session.Events(r.ctx) {
		narrate(event, r.Options)
		r.write(event)
		switch event.Type {
		case message.QuestionAsked:
			r.open(*event.Question)
		case message.QuestionClosed:
			r.close(event.Question.ID)
		case message.TurnEnded:
			r.last = event.Result
		}
		if r.out.failure() != nil {
			break
		}
		r.showState(r.change(func() { r.work.Observe(event) }))
	}
	err := context.Cause(r.ctx)
	if errors.Is(err, errDone) {
		err = r.conclude(r.last)
	}
	if failure := r.out.failure(); failure != nil {
		return fmt.Errorf("cannot write the output: %w", failure)
	}
	return err
}

// change alters what the relay waits for, and ends it if that is now nothing.
func (r *relay) change(alter func()) (idle bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	alter()
	switch {
	case !r.inputEnded || r.work.InTurn():
		if r.grace != nil {
			r.grace.Stop()
			r.grace = nil
		}
	case r.work.Idle() || r.hurried:
		r.end(errDone)
	case r.grace == nil:
		r.grace = time.AfterFunc(agentGrace, func() { r.end(errDone) })
	}
	return r.work.Idle()
}

func (r *relay) submit(in message.Input) error {
	r.change(func() { r.work.Expect(in.ID) })
	_, err := r.session.Send(in)
	if err != nil {
		r.change(func() { r.work.Forget(in.ID) })
	}
	return err
}

func (r *relay) endInput() { r.change(func() { r.inputEnded = true }) }

func (r *relay) interruptForGood() {
	for _, in := range r.session.Status().Queued {
		if r.session.Withdraw(in.ID) {
			r.change(func() { r.work.Forget(in.ID) })
		}
	}
	r.session.Interrupt()
	r.change(func() { r.inputEnded, r.hurried = true, true })
}
