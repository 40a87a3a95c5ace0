package skiff

import (
	"context"
	"time"

	"github.com/skiff/skiff/internal/core/touch"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

const touchTime = 20 * time.Second

// entitle gives the conversation a title from its first real prompt.
func (s *Session) entitle(t *thread, prompt string) {
	if facts := t.Facts(); facts.Name != "" || facts.Title != "" || t.entitled {
		return
	}
	t.entitled = true
	s.touch(t, s.currentConfig().TitleEnabled, touch.Title(prompt), func(title string) {
		_ = t.Record(transcript.Note(transcript.TopicName, transcript.State{Title: title})) // the turn reports a broken log
	})
}

// suggest offers a next prompt, unless the user has gone on by then.
func (s *Session) suggest(t *thread, prompt string, result *message.Result) {
	s.mu.Lock()
	turn, more := s.turnCount, len(s.inputs) > 0
	s.mu.Unlock()
	if more || result.Ending != message.Completed || result.Text == "" {
		return
	}
	s.touch(t, s.currentConfig().PromptSuggestionEnabled, touch.Suggestion(prompt, result.Text), func(text string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.turnCount == turn {
			s.events.PutNow(message.Event{Type: message.PromptSuggested, Text: text})
		}
	})
}

// emit passes on a thread's event, and sums up a long batch of calls.
func (s *Session) emit(t *thread, e message.Event) {
	if e.Message == nil || e.Message.Topic != transcript.TopicSubagent { // the sub-agent has told of that itself
		s.opts.Observe(e)
	}
	s.events.Put(e)
	if e.Message == nil || e.Message.Kind != message.Assistant {
		return
	}
	if calls := e.Message.Content.Calls(); len(calls) >= touch.LongBatch {
		s.touch(t, s.currentConfig().ToolSummaryEnabled, touch.Batch(calls), func(text string) {
			s.events.Put(message.Event{Type: message.CallsSummarized, Text: text})
		})
	}
}

// touch asks the small model off the loop's path. A failure is not worth a word.
func (s *Session) touch(t *thread, setting *bool, req touch.Request, use func(string)) {
	if !s.opts.Touches || !isOn(setting) {
		return
	}
	settings, _ := s.settings(s.currentConfig()) // they were checked when they were read
	model := *settings.SmallModel
	t.background.Go(func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, touchTime)
		defer cancel()
		if reply, err := t.agent.Aside(ctx, model, req.System, req.Text); err == nil && req.Accept(reply) != "" {
			use(req.Accept(reply))
		}
	})
}
