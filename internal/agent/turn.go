package agent

import (
	"context"

	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	usualMaxTokens = 64_000
	// leastMaxTokens is the smallest reply that is worth asking for.
	leastMaxTokens = 1100
)

// A turn is the state of the loop between the user's input and the answer.
type turn struct {
	*Agent
	Settings
	result message.Result

	last     message.Transition // how this round came about
	fallback *provider.Model    // replaces the user's choice for the rest of the turn
	tried    recoveries
	repeats  repeats
	pace     pace
}

// round asks the model once and acts on the reply. It returns why the turn
// goes on, or else "" and the error that [Outcome] names the ending for.
func (t *turn) round(ctx context.Context) (message.Transition, error) {
	if err := t.checkLimits(); err != nil {
		return "", err
	}
	if err := t.takeInbox(); err != nil {
		return "", err
	}

	calls := newScheduler(ctx, t)
	defer calls.discard()
	req := t.request()
	reply, err := t.fetch(ctx, req, t.retryPolicy(), &screen{Agent: t.Agent, calls: calls})
	switch {
	case err != nil && ctx.Err() != nil:
		return "", t.abortStreaming(reply, calls)
	case err != nil:
		return t.recoverFrom(err)
	}

	if next, rejected, err := t.reject(reply, req); rejected {
		return next, err
	}
	if err := t.accept(reply, calls); err != nil {
		return "", err
	}
	if ctx.Err() != nil && len(reply.content.Calls()) > 0 {
		return "", t.abort(message.AbortedTools)
	}
	return t.decide(ctx, reply, calls.recorded)
}

func (t *turn) checkLimits() error {
	if t.MaxRounds > 0 && t.result.Rounds >= t.MaxRounds {
		return end(message.MaxTurns, "reached the limit of %d turns; use --continue to go on, or raise --max-turns", t.MaxRounds)
	}
	if t.SpendLimit > 0 && t.Conversation.Totals().Cost.USD >= t.SpendLimit {
		return end(message.BudgetExhausted, "the budget is spent; use --continue to go on, or raise --max-budget-usd")
	}
	return nil
}

func (t *turn) takeInbox() error {
	if t.last == message.PauseTurn { // the service must get its own reply back last
		return nil
	}
	for _, r := range t.Inbox() {
		if r.Kind == message.User {
			t.repeats = repeats{}
		}
		if err := t.Conversation.Record(r); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) model() provider.Model {
	if t.fallback != nil {
		return *t.fallback
	}
	return t.Model()
}

func (t *turn) request() *provider.Request {
	req := t.Conversation.Request(t.Provider.Name())
	req.Model, req.Effort, req.Thinking, req.TaskBudget = t.model(), t.Effort, t.Thinking, t.TaskBudget
	req.MaxTokens = t.maxTokens(t.tried.escalated)
	return req
}

func (t *turn) maxTokens(escalated bool) int {
	model := t.model()
	limit := min(model.MaxOutput, max(model.Window-t.Conversation.Tokens(), leastMaxTokens))
	switch {
	case t.MaxOutput > 0:
		return min(limit, t.MaxOutput)
	case escalated:
		return limit
	}
	return min(limit, usualMaxTokens)
}

// accept logs a reply and then runs its calls.
func (t *turn) accept(reply *reply, calls *scheduler) error {
	if err := t.Conversation.Record(reply.record()); err != nil {
		return err
	}
	t.result.Rounds++
	t.pace.written += reply.Usage.Output
	if t.last != message.MaxOutputTokensRecovery {
		t.result.Text = ""
	}
	t.result.Text += reply.content.Text()
	t.result.Stop = reply.Stop
	return calls.finish(reply.endsInCutCall())
}

// abortStreaming keeps what the user saw of a reply that they interrupted.
func (t *turn) abortStreaming(partial *reply, calls *scheduler) error {
	var err error
	if partial.keepPlainBlocks(); partial.isEmpty() {
		err = t.bill(partial)
	} else {
		err = t.accept(partial, calls)
	}
	if err != nil {
		return err
	}
	return t.abort(message.AbortedStreaming)
}

func (t *turn) abort(ending message.Ending) error {
	if err := t.tell("The user interrupted you here. Do not take up that work again unless they ask."); err != nil {
		return err
	}
	return end(ending, "interrupted")
}

// tell adds a user message in skiff's own voice.
func (a *Agent) tell(text string) error {
	return a.Conversation.Record(transcript.Record{Message: message.Message{
		Kind: message.User, Meta: true, Content: message.Content{message.Text(transcript.Reminder(text))},
	}})
}
