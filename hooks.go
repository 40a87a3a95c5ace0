package skiff

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/message"
)

// idleTime is how long the user may leave an answer before hooks hear of it.
const idleTime = time.Minute

// A Hook is a function that runs at an event, as the hooks of the settings do.
type Hook struct {
	// Event and Matcher are as in the settings: "PreToolUse" and "Edit|Write".
	Event, Matcher string
	// Timeout ends the context of Run. Zero means the event's usual limit.
	Timeout time.Duration
	// Run gets the JSON that a command would read, and returns what it would print,
	// or nil. At PreToolUse an error blocks the call.
	Run func(ctx context.Context, input json.RawMessage) (json.RawMessage, error)
}

// hooks are a thread's hooks, as its agent sees them.
type hooks struct {
	session *Session
	thread  *thread
}

func (s *Session) newHookRunner(t *thread, cfg *config.Config) *hook.Runner {
	top, _ := s.top(t)
	return hook.New(hook.Options{
		Tools:      builtInSpecs(),
		ProjectDir: top.settingsDir, OutputDir: t.outputDir, Env: cfg.Env,
		Ask: func(ctx context.Context, name, system, text string) (string, error) {
			model, err := s.router.Small(s.currentModel(), cmp.Or(name, s.currentConfig().SmallModel))
			if err != nil {
				return "", err
			}
			return t.agent.Aside(ctx, model, system, text)
		},
		Started: func(event hook.Event, label string) func() {
			text := string(event) + " hook: " + label
			top.events.PutNow(message.Event{Type: message.HookStarted, Text: text})
			return func() { top.events.PutNow(message.Event{Type: message.HookEnded, Text: text}) }
		},
		Late: func(out hook.Outcome, wake bool) {
			s.report(out.Warnings)
			if out.Reason != "" {
				out.Context = append(out.Context, out.Reason)
			}
			for _, r := range agent.HookContext("background", out) {
				s.tell(t, r, wake)
			}
		},
	})
}

// configureHooks makes a thread follow the hooks of the settings, the plugins, the
// skills in use and its agent file.
func (s *Session) configureHooks(t *thread) {
	var sources []hook.Source
	for _, plugin := range s.catalog().Plugins {
		sources = append(sources, hook.Source{Name: "the plugin " + plugin.Name, Hooks: plugin.Hooks, Env: plugin.Env})
	}
	for at := s; at != nil; at = at.opts.Parent { // what governs a parent governs its children
		at.mu.Lock()
		sources = append(sources, at.skillHooks...)
		at.mu.Unlock()
		for _, h := range at.opts.Hooks {
			sources = append(sources, hook.Callback(fmt.Sprint("callback ", len(sources)), hook.Event(h.Event), h.Matcher, h.Timeout, h.Run))
		}
		if at.role != nil && len(at.role.Hooks) > 0 {
			own := maps.Clone(at.role.Hooks)
			if at == s && s.opts.lineage != nil {
				own[string(hook.SubagentStop)] = slices.Concat(own[string(hook.SubagentStop)], own[string(hook.Stop)])
			}
			sources = append(sources, hook.Source{Name: at.role.Path, Hooks: own})
		}
	}
	s.warn(t.hooks.Configure(s.currentConfig(), sources)...)
}

func (h hooks) Has(event hook.Event, subject string) bool { return h.thread.hooks.Has(event, subject) }

func (h hooks) Run(ctx context.Context, in hook.Input) hook.Outcome {
	s, t := h.session, h.thread
	if from := s.opts.lineage; from != nil {
		in.AgentID = from.id
		in.AgentType = from.role.Name
		in.AgentTranscript = from.path
		switch in.Event {
		case hook.Stop:
			in.Event = hook.SubagentStop
		case hook.UserPromptSubmit, hook.SessionStart, hook.SessionEnd, hook.StopFailure:
			return hook.Outcome{}
		}
	}
	_, top := s.top(t)
	in.SessionID = top.Log.ID
	in.Transcript = top.Log.Path()
	in.PromptID = *cmp.Or(top.turnID.Load(), new(""))
	in.Dir, in.Mode = s.opts.Dir, s.effectiveMode()
	out := t.hooks.Run(ctx, in)
	s.report(out.Warnings)
	return out
}

// startHooks runs the hooks for a thread's start, before its first turn, and
// returns what they have to tell the model.
func (s *Session) startHooks(ctx context.Context, t *thread) []transcript.Record {
	if t.started {
		return nil
	}
	t.started = true
	in := hook.Input{Event: hook.SessionStart, Source: t.origin}
	if from := s.opts.lineage; from != nil {
		in.Event, t.agent.Env = hook.SubagentStart, from.thread.agent.Env
	}
	out := hooks{s, t}.Run(ctx, in)
	t.agent.Env = environ.Env(t.agent.Env).With(out.Exports)
	return agent.HookContext(in.Event, out)
}

// endHooks runs the hooks for the end of a thread that has started.
func (s *Session) endHooks(t *thread, reason string) {
	if t.started {
		hooks{s, t}.Run(context.Background(), hook.Input{Event: hook.SessionEnd, Reason: reason})
	}
}

// notifyLater tells hooks that the user is awaited, unless they come back in time.
func (s *Session) notifyLater(t *thread, wait time.Duration, notice, text string) {
	top, _ := s.top(t)
	if !top.opts.Attended || !t.hooks.Has(hook.Notification, notice) {
		return
	}
	turn := t.turnID.Load()
	t.background.Go(func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
			if t.turnID.Load() == turn {
				hooks{s, t}.Run(ctx, hook.Input{Event: hook.Notification, Notice: notice, Message: text})
			}
		}
	})
}
