package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// recoveries are what a turn has tried so far, so that none of them can loop.
type recoveries struct {
	once       setback
	escalated  bool
	cutReplies int
	pauses     int
	objections int
}

// A setback holds what is tried once, until the model gets somewhere again. Only
// a round of tool calls counts for that, or a Stop hook could keep a failure going.
type setback struct {
	nudged, drained, compacted bool
	thinkingDropped            bool
}

// recoverFrom handles a request that would fail again as it stands.
func (t *turn) recoverFrom(ctx context.Context, err error) (message.Transition, error) {
	if busy, ok := errors.AsType[*busyError](err); ok {
		return t.fallBack(busy.fault)
	}
	fault, ok := errors.AsType[*provider.Error](err)
	if !ok {
		return "", err
	}
	switch w := t.Conversation.Window(); fault.Kind {
	case provider.Overflow:
		return t.recoverFromOverflow(ctx, fault)
	case provider.BadSignature:
		if !t.tried.once.thinkingDropped {
			t.tried.once.thinkingDropped = true
			return t.repair(transcript.Edit{})
		}
	case provider.BadImage:
		// There is one retry, so no image may stay: any could be the one.
		if edit := w.DropMedia(false); len(edit.Stubs) > 0 {
			t.warn("removed the images and documents from the conversation, as the service refused one: " + fault.Detail)
			return t.repair(edit)
		}
	case provider.BodyTooLarge:
		for _, keepNewest := range []bool{true, false} {
			if edit := w.DropMedia(keepNewest); len(edit.Stubs) > 0 {
				t.warn("removed images and documents from the conversation, as the request had too many bytes")
				return t.repair(edit)
			}
		}
		return t.recoverFromOverflow(ctx, fault)
	}
	return "", err
}

func (t *turn) fallBack(fault *provider.Error) (message.Transition, error) {
	next := t.Fallbacks[0]
	t.warn(fmt.Sprintf("%s is unavailable (%s); using %s for the rest of this turn", t.model().ID, fault.Kind, next.ID))
	t.fallback, t.Fallbacks = &next, t.Fallbacks[1:]
	return message.ModelFallback, nil
}

func (t *turn) repair(edit transcript.Edit) (message.Transition, error) {
	return message.RepairRetry, t.Conversation.Record(transcript.Note(transcript.TopicRepair, transcript.State{Edit: &edit}))
}

func (t *turn) recoverFromOverflow(ctx context.Context, fault *provider.Error) (message.Transition, error) {
	if err := t.learnWindow(fault); err != nil {
		return "", err
	}
	limits, tried := t.limits(), &t.tried.once
	if !tried.drained {
		tried.drained = true
		for _, tail := range []int{limits.Tail, 0} {
			if p := t.drain(tail, limits.Target); p.after < min(limits.Forced, t.Conversation.Tokens()) {
				return message.CollapseDrainRetry, t.apply(p)
			}
		}
	}
	if tried.compacted {
		return "", &ending{message.PromptTooLong, fault}
	}
	tried.compacted = true
	if err := t.summaries.await(ctx, t.Agent); err != nil {
		return "", err
	}
	if t.wantsSummary(plan{after: t.Conversation.Tokens()}, 0, t.Conversation.Tokens()) {
		if made, err := t.summarize(ctx); err != nil {
			return "", err
		} else if made {
			return message.ReactiveCompactRetry, t.apply(t.allButLastExchange())
		}
	}
	if t.Conversation.Tokens() >= limits.Blocking {
		if err := t.squeeze(ctx); !isEnding(err, message.BlockingLimit) {
			return message.CollapseDrainRetry, err
		}
	}
	return "", &ending{message.PromptTooLong, fmt.Errorf("%s (%w)", t.explainFull(), withoutRemedy(fault))}
}

// learnWindow records the window that an overflow reveals. A service that names
// no limit has shown only that it lies below the request's size.
func (t *turn) learnWindow(fault *provider.Error) error {
	const leastWindow = 4096
	model := t.model()
	window := cmp.Or(fault.Window, max(leastWindow, cmp.Or(fault.Tokens, t.Conversation.Tokens())*9/10))
	overflow := &transcript.Overflow{Model: model.ID, Window: min(window, model.Window), Tokens: fault.Tokens}
	return t.Conversation.Record(transcript.Note(transcript.TopicOverflow, transcript.State{Overflow: overflow}))
}

func withoutRemedy(fault *provider.Error) error {
	bare := *fault
	bare.Remedy = ""
	return &bare
}
