package skiff

import (
	"context"
	"errors"
	"time"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/extend/memory"
	"github.com/skiff/skiff/message"
)

// extractionGrace lets a correction be saved that the user makes just before leaving.
const extractionGrace = 3 * time.Second

// lookBack does what follows a turn in which the user spoke: in the background in the
// terminal, and otherwise before the turn ends, as there may be no later moment.
func (s *Session) lookBack(ctx context.Context, t *thread, prompt message.Message, result *message.Result) {
	r, cfg := &t.recollection, s.currentConfig()
	s.mu.Lock()
	r.unnoted += len(s.taken)
	s.mu.Unlock()
	if s.opts.lineage != nil || result.Ending != message.Completed {
		return
	}
	if s.asksFor(cfg.TemplateHintEnabled) && prompt.Topic != message.TopicCommand {
		s.hint(t, prompt.Content.Text())
	}
	exchange := memory.Exchange{Before: r.answer, After: plain.ClipWith(result.Text, prefetchBytes/2, " […]")}
	unnoted := r.unnoted
	r.answer, r.unnoted = exchange.After, 0
	extract := s.asksFor(cfg.MemoryExtractionEnabled)
	consolidate := s.asksFor(cfg.MemoryConsolidationEnabled)
	if !extract && !consolidate || s.memories(t, cfg).Writable() == "" || t.agent.OverBudget() {
		return
	}
	said := t.Window().Said(2 * prefetchBytes)
	exchange.User = said[max(0, len(said)-unnoted):]

	work := func(ctx context.Context) {
		if extract && exchange.IsWorthNoting() {
			later, cancel := outlast(ctx, extractionGrace)
			defer cancel()
			revision, err := s.upkeep(t, message.TopicExtraction).Extract(later, exchange)
			s.reportUpkeep(ctx, "memory: ", revision, err)
		}
		if consolidate && ctx.Err() == nil {
			revision, err := s.upkeep(t, message.TopicConsolidation).ConsolidateIfDue(ctx, t.Log.ID)
			s.reportUpkeep(ctx, "memory tidied: ", revision, err)
		}
	}
	if s.opts.Touches {
		t.background.Go(work)
	} else {
		work(ctx)
	}
}

// outlast returns a context that ends a while after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() { stop(); cancel() }
}

func (s *Session) upkeep(t *thread, topic string) memory.Upkeep {
	cfg := s.currentConfig()
	settings, _ := s.settings(cfg) // they were checked when they were read
	model := t.Learnt(*settings.SmallModel)
	return memory.Upkeep{
		Store: s.memories(t, cfg), Room: min(100_000, model.Window), Env: cfg.Env, Now: s.opts.Now(),
		Ask: func(ctx context.Context, system, text string) (string, error) {
			return t.agent.AsideFor(ctx, topic, min(8000, model.Window/4), model, system, text)
		},
	}
}

func (s *Session) reportUpkeep(ctx context.Context, label string, revision memory.Revision, err error) {
	switch {
	case errors.Is(err, memory.ErrNoAnswer): // small models do that, and it loses nothing that was saved
	case err != nil && ctx.Err() == nil:
		s.warn("memory was not updated: " + err.Error())
	case err == nil && revision.String() != "":
		s.events.PutNow(message.Event{Type: message.NoticeGiven, Text: label + revision.String()})
	}
}
