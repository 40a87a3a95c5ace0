package agent

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// recoveries are what a turn has tried so far, so that none of them can loop.
type recoveries struct {
	escalated  bool
	nudged     bool
	cutReplies int
	pauses     int
	objections int
}

// progress allows again what is allowed once for each setback. Only a round of
// tool calls counts: a Stop hook alone could otherwise keep a failure going.
func (r *recoveries) progress() {
	r.nudged = false
}

// recoverFrom handles a request that failed for good as it stood.
func (t *turn) recoverFrom(err error) (message.Transition, error) {
	if busy, ok := errors.AsType[*busyError](err); ok {
		next := t.Fallbacks[0]
		t.warn(fmt.Sprintf("%s is unavailable (%s); using %s for the rest of this turn", t.model().ID, busy.fault.Kind, next.ID))
		t.fallback, t.Fallbacks = &next, t.Fallbacks[1:]
		return message.ModelFallback, nil
	}
	return "", err
}

// reject throws away a whole reply that must not join the conversation.
func (t *turn) reject(reply *reply, req *provider.Request) (next message.Transition, rejected bool, err error) {
	var then func() (message.Transition, error)
	switch {
	case reply.Stop == message.StopRefusal:
		then = func() (message.Transition, error) { return "", refusal(reply) }
	case reply.Stop == message.StopSchemaFailed:
		then = func() (message.Transition, error) {
			return "", errors.New("the service could not fit the reply to its schema; try again, or try another model")
		}
	case reply.Stop == message.StopMaxTokens && t.maxTokens(true) > req.MaxTokens && !t.tried.escalated:
		then = t.escalate
	case reply.isEmpty() && reply.Stop != message.StopMaxTokens:
		then = t.nudge
	default:
		return "", false, nil
	}
	t.result.Stop = reply.Stop
	t.emit(message.Event{Type: message.ReplyWithdrawn})
	if err := t.bill(reply); err != nil {
		return "", true, err
	}
	next, err = then()
	return next, true, err
}

func refusal(reply *reply) error {
	return &ending{message.Refusal, &provider.Error{
		Kind:   provider.Refusal,
		Detail: cmp.Or(reply.StopDetail, "the model declined to answer"),
		Remedy: "reword the request, or try another model with --model",
	}}
}

func (t *turn) escalate() (message.Transition, error) {
	t.tried.escalated = true
	return message.MaxOutputTokensEscalate, nil
}

func (t *turn) nudge() (message.Transition, error) {
	if t.tried.nudged {
		t.warn("the model gave an empty reply twice")
		return "", nil
	}
	t.tried.nudged = true
	return message.EmptyReplyRetry, t.tell("Your reply was empty. Go on with the work, or give your answer.")
}
