package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// liveTime leaves a local server time to load its model.
const liveTime = 5 * time.Minute

// minStreamSpan is the span within which pieces count as having come together. No model writes
// a whole call so fast.
const minStreamSpan = 2 * time.Millisecond

// live sends one request. Each line claims no more than that request shows.
func (r *report) live(ctx context.Context, opts skiff.Options) {
	ctx, cancel := context.WithTimeout(ctx, liveTime)
	defer cancel()
	trial, err := skiff.Try(ctx, opts)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		r.add(fail, "request", "no whole reply came in %v; check that the server is at work, and not stuck", liveTime)
		return
	case err != nil:
		r.add(fail, "request", "%v", err)
		return
	}
	reply := trial.Reply
	r.add(ok, "request", "%s answered in %v", cmp.Or(reply.Model, trial.Model.ID), round(reply.Duration))
	r.streaming(trial)
	r.call(trial)
	r.thinking(trial)
	r.caching(trial)
	r.cost(reply)
}

func (r *report) streaming(t skiff.Trial) {
	if t.LastPiece-t.FirstPiece < minStreamSpan {
		r.add(note, "streaming", "the reply came all at once; so short a one may, or else a gateway or proxy holds replies back")
		return
	}
	r.add(ok, "streaming", "%s, the first after %v and the last after %v", plain.Count(t.Pieces, "piece"), round(t.FirstPiece), round(t.LastPiece))
}

func (r *report) call(t skiff.Trial) {
	switch calls := t.Content.Calls(); {
	case t.Called:
		r.add(ok, "tool call", "made, with a valid input")
	case t.Reply.Stop == message.StopMaxTokens:
		r.add(fail, "tool call", "none before the reply was cut off; lower the effort, or use another model")
	case t.Reply.Stop == message.StopRefusal:
		r.add(fail, "tool call", "none, since the service refused to answer; use another model")
	case len(calls) > 0:
		call := calls[0]
		made := call.Name + " " + cmp.Or(call.BadInput, string(call.Input))
		r.add(fail, "tool call", "malformed: %s; use a model that is trained to call tools", plain.Clip(made, 80))
	default:
		r.add(fail, "tool call", "none; the model said %q; use one that calls tools, and check that the server passes them on", plain.Clip(t.Content.Text(), 80))
	}
}

func (r *report) thinking(t skiff.Trial) {
	if slices.ContainsFunc(t.Content, func(b message.Block) bool { return b.Type == message.ThinkingBlock }) {
		r.add(ok, "thinking", "came with the reply")
		return
	}
	r.add(note, "thinking", "none came; a model may skip it for so easy a task, so this does not show that it cannot think")
}

func (r *report) caching(t skiff.Trial) {
	switch usage := t.Reply.Usage; {
	case usage.CacheRead > 0:
		r.add(ok, "caching", "%d of %d tokens came from the cache", usage.CacheRead, usage.Prompt())
	case usage.CacheWrite > 0:
		r.add(ok, "caching", "%d of %d tokens were stored; only a second request could show a hit", usage.CacheWrite, usage.Prompt())
	case t.Model.Caching == provider.CacheOff:
		r.add(note, "caching", "is turned off for this model")
	default:
		r.add(note, "caching", "not shown: services cache only longer prompts, and a hit takes a second request; /cost shows a session's hits")
	}
}

func (r *report) cost(reply message.Reply) {
	tokens := fmt.Sprintf("%d tokens in and %d out", reply.Usage.Prompt(), reply.Usage.Output)
	switch {
	case reply.Charge != nil:
		r.add(ok, "cost", "$%.5f, as the service says, for %s", *reply.Charge, tokens)
	case reply.Usage == message.Usage{}:
		r.add(note, "cost", "unknown, since the service counted no tokens")
	case reply.Cost.Unknown:
		r.add(note, "cost", "unknown, for %s; give the model a price in the providers setting", tokens)
	default:
		r.add(ok, "cost", "$%.5f for %s", reply.Cost.USD, tokens)
	}
}

func round(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
