package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/conversation"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/internal/window"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	maxFailedSummaries = 3
	maxSummaryShrinks  = 2
)

// summaries is the state of layers 4 and 5, which lasts from turn to turn.
type summaries struct {
	failures int  // in a row
	futile   bool // the last one left the context nearly full
	prepared bool // one was started in the background since the last edit

	// The one in the background sends its outcome once.
	outcome chan error
	cancel  context.CancelFunc
}

func (t *turn) canSummarize() bool {
	return t.Context.Summaries && t.summaries.failures < maxFailedSummaries && !t.summaries.futile
}

func (s *summaries) start(a *Agent, job summaryJob) {
	s.stop()
	ctx, cancel := context.WithCancel(context.Background())
	outcome := make(chan error, 1)
	s.prepared, s.outcome, s.cancel = true, outcome, cancel
	job.retries.background = true
	go func() { outcome <- a.draft(ctx, job) }()
}

// await waits for the summary in the background, if there is one.
func (s *summaries) await(ctx context.Context, a *Agent) error {
	if s.outcome == nil {
		return nil
	}
	if len(s.outcome) == 0 {
		a.emit(message.Event{Type: message.SummaryAwaited})
	}
	select {
	case err := <-s.outcome:
		s.cancel()
		s.outcome = nil
		s.count(a, err)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *summaries) stop() {
	if s.outcome != nil {
		s.cancel()
		<-s.outcome
		s.outcome = nil
	}
}

func (s *summaries) count(a *Agent, err error) {
	if s.failures++; err == nil {
		s.failures = 0
	}
	if s.failures == maxFailedSummaries {
		a.warn(fmt.Sprintf("%d summaries in a row failed, so no more are tried until /compact succeeds: %v", s.failures, err))
	}
}

// Close ends the agent's work in the background. No turn may be running.
func (a *Agent) Close() { a.summaries.stop() }

// summarize gets a summary while the turn waits, and reports whether it did. The
// error is one that ends the turn, which a failed summary does not.
func (t *turn) summarize(ctx context.Context) (made bool, err error) {
	t.emit(message.Event{Type: message.SummaryAwaited})
	err = t.draft(ctx, t.summaryJob(""))
	if _, fatal := errors.AsType[*conversation.LogError](err); fatal || isEnding(err, message.BudgetExhausted) || err != nil && ctx.Err() != nil {
		return false, err
	}
	t.summaries.count(t.Agent, err)
	return err == nil, nil
}

// Compact replaces all but the last exchange with a summary, because the user
// asked. It returns nil if the conversation is too short to gain by one.
func (a *Agent) Compact(ctx context.Context, settings Settings, focus string) (*message.Compaction, error) {
	t := &turn{Agent: a, Settings: settings}
	w := a.Conversation.Window()
	if atBest := t.collapse(w, w.Imagine(0), 0); atBest.edit.Summary == nil || atBest.after >= w.Tokens() {
		return nil, nil
	}
	a.summaries.stop()
	a.emit(message.Event{Type: message.SummaryAwaited})
	if err := a.draft(ctx, t.summaryJob(focus)); err != nil && ctx.Err() != nil {
		return nil, end(message.AbortedStreaming, "interrupted")
	} else if err != nil {
		return nil, fmt.Errorf("no summary was made, and the conversation is as it was: %w", err)
	}
	a.summaries.failures = 0
	compaction := &message.Compaction{Manual: true}
	return compaction, t.applyAs(t.allButLastExchange(), compaction)
}

// allButLastExchange plans to use the summary that has just been made.
func (t *turn) allButLastExchange() plan {
	w := t.Conversation.Window()
	p := t.collapse(w, w.Draft(), 0)
	p.fresh = true
	return p
}

// A summaryJob is all that a summary needs, fixed before the turn moves on.
type summaryJob struct {
	window  *window.Window
	focus   string
	size    int
	request provider.Request // without the conversation
	cached  bool             // the model has the conversation in its cache
	retries retryPolicy
}

func (t *turn) summaryJob(focus string) summaryJob {
	// Any change of model, effort or thinking would lose the cache.
	job := summaryJob{
		window: t.Conversation.Window(), focus: focus, size: t.limits().Summary, cached: true,
		request: provider.Request{Model: t.model(), Effort: t.Effort, Thinking: t.Thinking, TaskBudget: t.TaskBudget},
		retries: retryPolicy{maxRetries: t.MaxRetries},
	}
	if cheaper := t.CompactModel; cheaper != nil && cheaper.ID != t.model().ID {
		job.request, job.cached = provider.Request{Model: t.Conversation.Learnt(*cheaper)}, false
	}
	return job
}

// draft asks for a summary and logs it. History stays as it is until an edit uses it.
func (a *Agent) draft(ctx context.Context, job summaryJob) error {
	model := job.request.Model
	room := model.Window - min(model.Window/10, 16_000)
	for shrinks := 0; ; shrinks++ {
		asked, through := job.window.SummaryRequest(a.Provider.Name(), job.focus, job.size, room)
		req, tokens := job.request, min(room, job.window.Tokens())
		req.System, req.Tools, req.Messages = asked.System, asked.Tools, asked.Messages
		if req.MaxTokens = min(model.MaxOutput, usualMaxTokens, max(model.Window-tokens, leastMaxTokens)); job.cached {
			req.CachePoints = asked.CachePoints
		}

		reply, err := a.fetch(ctx, &req, job.retries, deaf{})
		text := ""
		if err == nil {
			text, err = summaryIn(reply)
		}
		if err == nil {
			note := transcript.Note(transcript.TopicDraft, transcript.State{Draft: &transcript.Draft{Through: through, Text: text}})
			note.Reply = &reply.Reply
			return a.Conversation.Record(note)
		}
		if logErr := a.bill(reply); logErr != nil {
			return logErr
		}
		fault, ok := errors.AsType[*provider.Error](err)
		if !ok || shrinks == maxSummaryShrinks || !needsShrinking(fault) {
			return err
		}
		if room = tokens * 2 / 3; fault.Window > 0 && fault.Tokens > fault.Window {
			room = min(room, int(0.8*float64(tokens)*float64(fault.Window)/float64(fault.Tokens)))
		}
	}
}

// needsShrinking reports whether a request without old tool output, and so
// without its images and any thinking, may get past a fault.
func needsShrinking(fault *provider.Error) bool {
	switch fault.Kind {
	case provider.Overflow, provider.BodyTooLarge, provider.BadImage, provider.BadSignature:
		return true
	}
	return false
}

func summaryIn(reply *reply) (string, error) {
	text := reply.content.Text()
	_, tagged, opened := strings.Cut(text, "<summary>")
	switch closing := strings.LastIndex(tagged, "</summary>"); {
	case reply.Stop == message.StopRefusal:
		return "", refusal(reply)
	case reply.Stop == message.StopWindowFull:
		return "", &provider.Error{Kind: provider.Overflow, Detail: "the summary did not fit the window"}
	case closing >= 0:
		text = tagged[:closing]
	case reply.Stop != message.StopEndTurn:
		return "", fmt.Errorf("the model stopped (%.40s) before it had written a summary", reply.Stop)
	case opened:
		text = tagged
	}
	if text = strings.TrimSpace(text); window.IsBlank(text) {
		return "", errors.New("the model wrote an empty summary")
	}
	return text, nil
}

// deaf is the listener for a reply that no client sees.
type deaf struct{}

func (deaf) hear(message.Delta) {}
func (deaf) forget()            {}
