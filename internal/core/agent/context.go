package agent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/core/prompt"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/core/window"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// An edit costs the cache from where it starts, so it must free a share of the
// context to be made. The shares are in percent.
const (
	worthAtTrigger = 30
	worthWhenCold  = 10 // the cache has expired anyway
	worthIfForced  = 5
	// worthASummary is what a model call must free beyond what needs none.
	worthASummary = 10
)

// CacheLife returns how long a service keeps a model's request in its cache.
func CacheLife(model provider.Model) time.Duration {
	if model.Caching == provider.CacheHour {
		return time.Hour
	}
	return 5 * time.Minute
}

// Context says how the context layers act.
type Context struct {
	window.Policy
	window.Pruning
	// Summaries allows layers 4 and 5, and Collapse the first of them.
	Summaries, Collapse bool
}

// A plan is an edit, and the size that it would leave.
type plan struct {
	edit  transcript.Edit
	after int
	fresh bool // the turn waited for its summary
}

func (t *turn) limits() window.Limits { return t.Context.Limits(t.model().Window) }

// makeRoom lets the context layers act before a request.
func (t *turn) makeRoom(ctx context.Context) error {
	limits, tokens := t.limits(), t.Conversation.Tokens()
	leaving := func(percent int) int { return tokens - tokens*percent/100 }
	var err error
	switch cold := t.isCacheCold(); {
	case tokens >= limits.Blocking:
		return t.squeeze(ctx, true)
	case tokens >= limits.Forced:
		err = t.editPoint(ctx, leaving(worthIfForced))
	case tokens >= limits.Trigger && cold:
		err = t.editPoint(ctx, leaving(worthWhenCold))
	case tokens >= limits.Trigger:
		err = t.editPoint(ctx, leaving(worthAtTrigger))
	case cold && !t.Context.Keep:
		if p := t.prune(limits.Tail); p.after <= leaving(worthWhenCold) {
			err = t.apply(p)
		}
	case tokens >= limits.Prepare && t.last == message.NextTurn: // a job is under way
		t.prepareCollapse(ctx)
	}
	return err
}

func (t *turn) isCacheCold() bool {
	asked := t.Conversation.Facts().Asked
	return !asked.IsZero() && t.Conversation.Now().Sub(asked) > CacheLife(t.model())
}

// editPoint makes the cheapest edit that reaches the target, or comes nearest,
// provided that it leaves at most atMost tokens.
func (t *turn) editPoint(ctx context.Context, atMost int) error {
	limits := t.limits()
	p, err := t.bestPlan(ctx, limits.Tail, atMost)
	if err != nil || p.after > atMost {
		return err
	}
	return t.apply(p)
}

// bestPlan tries the layers from the cheapest on, until one reaches the target.
// It asks for a summary only if that would leave at most atMost tokens.
func (t *turn) bestPlan(ctx context.Context, tail, atMost int) (plan, error) {
	p, target := t.prune(tail), t.limits().Target
	if p.after <= target || !t.Context.Summaries {
		return p, nil
	}
	if err := t.summaries.await(ctx, t.Agent); err != nil {
		return p, err
	}
	p = t.drain(tail, target)
	if p.after <= target || !t.wantsSummary(p, tail, atMost) {
		return p, nil
	}
	if made, err := t.summarize(ctx); !made {
		return p, err
	}
	p = t.drain(tail, target)
	p.fresh = true
	return p, nil
}

// prune plans with layers 2 and 3.
func (t *turn) prune(tail int) plan {
	w := t.Conversation.Window()
	edit := w.Prune(t.Context.Pruning, tail)
	return plan{edit: edit, after: w.After(edit)}
}

// drain plans with all that needs no model call, a summary that is ready included.
func (t *turn) drain(tail, target int) plan {
	p, w := t.prune(tail), t.Conversation.Window()
	if p.after > target && w.Draft() != nil && t.Context.Summaries {
		if collapsed := t.collapse(w, w.Draft(), tail); collapsed.after < p.after {
			return collapsed
		}
	}
	return p
}

func (t *turn) collapse(w *window.Window, draft *transcript.Draft, tail int) plan {
	facts := t.Conversation.Facts()
	keep := window.Survivors{Todos: facts.Todos, Changed: facts.Changed, Loaded: facts.Loaded, WordTokens: t.limits().Words}
	if facts.Briefing != nil {
		keep.Briefing = prompt.Recap(facts.Briefing)
	}
	edit := w.Collapse(draft, keep, t.Context.Pruning, tail)
	return plan{edit: edit, after: w.After(edit)}
}

// wantsSummary reports whether a new summary would do enough better than p.
func (t *turn) wantsSummary(p plan, tail, atMost int) bool {
	if !t.canSummarize() {
		return false
	}
	w, limits := t.Conversation.Window(), t.limits()
	draft := w.Imagine(limits.Summary)
	if held := w.Draft(); held != nil && len(held.Text) > len(draft.Text) {
		draft.Text = held.Text // this model writes more than it is asked to
	}
	hoped := t.collapse(w, draft, tail).after
	return hoped <= atMost && p.after-hoped >= min(limits.Trigger, p.after)*worthASummary/100
}

// prepareCollapse starts a summary in the background, if stubs will not be
// enough by the time that the context reaches the trigger.
func (t *turn) prepareCollapse(ctx context.Context) {
	if !t.Context.Collapse || !t.canSummarize() || t.summaries.prepared {
		return
	}
	limits := t.limits()
	toCome := limits.Trigger - t.Conversation.Tokens()
	tail, target := max(0, limits.Tail-toCome), limits.Target-toCome
	if p := t.drain(tail, target); p.after > target && t.wantsSummary(p, tail, limits.Trigger-limits.Trigger*worthAtTrigger/100-toCome) && t.preCompact(ctx, "auto", "") {
		t.summaries.start(t.Agent, t.summaryJob(""))
	}
}

// squeeze is for a context that is about to overflow. It gives up the tail, and
// then the newest results, before it gives up the turn.
func (t *turn) squeeze(ctx context.Context, maySummarize bool) error {
	limits := t.limits()
	forced, blocking := limits.Forced, limits.Blocking
	if !maySummarize {
		forced, blocking = 0, 0 // which no summary can reach
	}
	p, err := t.bestPlan(ctx, limits.Tail, forced)
	if err == nil && p.after >= limits.Forced {
		fresh := p.fresh
		p, err = t.bestPlan(ctx, 0, blocking)
		p.fresh = p.fresh || fresh
	}
	if err != nil {
		return err
	}
	if w := t.Conversation.Window(); p.after >= limits.Blocking && t.Context.Microcompact {
		p.edit = w.Shed(p.edit, limits.Forced)
		p.after = w.After(p.edit)
		if p.after >= limits.Forced {
			p.after = limits.Blocking // the model would only lose each new result unseen
		} else {
			t.warn("the newest input or results do not fit the context window; the model sees part, and can recall the rest")
		}
	}
	if p.after >= limits.Blocking {
		return end(message.BlockingLimit, "%s", t.explainFull())
	}
	return t.apply(p)
}

func (t *turn) explainFull() string {
	var largest []string
	shares := t.Conversation.Window().Shares()
	for _, share := range shares[:min(3, len(shares))] {
		largest = append(largest, fmt.Sprintf("%s (%d)", share.Part, share.Tokens))
	}
	text := fmt.Sprintf("the context is full, at %d of %d tokens, mostly %s", t.Conversation.Tokens(), t.model().Window, strings.Join(largest, ", "))
	if !t.Context.Summaries {
		text += ", and summaries are turned off"
	} else if t.summaries.failures >= maxFailedSummaries {
		text += ", and summaries keep failing"
	}
	return text + "; shorten those, use /compact or /clear, or pick a model with a larger window"
}

func (t *turn) apply(p plan) error { return t.applyAs(p, &message.Compaction{}) }

func (t *turn) applyAs(p plan, c *message.Compaction) error {
	c.TokensBefore, c.TokensAfter = t.Conversation.Tokens(), p.after
	topic := message.TopicHistoryEdit
	if len(p.edit.Snips) > 0 {
		c.Layers = append(c.Layers, message.Snip)
	}
	if len(p.edit.Stubs) > 0 {
		c.Layers = append(c.Layers, message.Microcompact)
	}
	if p.edit.Summary != nil {
		layer := message.Collapse
		if p.fresh {
			layer = message.Autocompact
		}
		t.summaryUsed = t.Conversation.Window().Draft().Text
		topic = message.TopicCompactBoundary
		c.Layers = append(c.Layers, layer)
	}
	// Summaries that cannot get clear of the limit would follow one another.
	t.summaries.futile = p.after >= t.limits().Forced && (t.summaries.futile || p.edit.Summary != nil)
	t.summaries.prepared = false
	t.Log.Debug("edit", "layers", c.Layers, "before", c.TokensBefore, "after", c.TokensAfter)
	note := transcript.Note(topic, transcript.State{Edit: &p.edit})
	note.Compaction = c
	return t.Conversation.Record(note)
}
