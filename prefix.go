package skiff

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/prompt"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// preamble returns what must stand before the user's words: the prefix, and all
// that has changed around the conversation since the model last heard.
func (s *Session) preamble(ctx context.Context, t *thread, cfg *config.Config) (records []transcript.Record) {
	facts := t.Facts()
	records = t.peekDeferred()
	// The prefix is frozen, so an interrupt must not leave it half gathered.
	prefix := s.prefix(context.WithoutCancel(ctx), t, cfg)
	if prefix != facts.Prefix {
		records = append(records, transcript.Note(transcript.TopicPrefix, transcript.State{Prefix: prefix}))
	}
	return append(records, briefingNews(facts.Briefing, s.briefing(t, cfg, prefix.Options.Bare))...)
}

// resize returns a new prefix if, within a turn, the window has turned out to be
// small, or the user has changed to a model whose window is not.
func (s *Session) resize(ctx context.Context, t *thread) []transcript.Record {
	s.probeWindow(ctx)
	model := t.Learnt(s.currentModel())
	if old := t.Facts().Prefix.Options; old.Small == isSmall(model) && old.Simple == agent.NeedsGuidance(model) {
		return nil
	}
	prefix := s.prefix(context.WithoutCancel(ctx), t, s.currentConfig())
	return []transcript.Record{transcript.Note(transcript.TopicPrefix, transcript.State{Prefix: prefix})}
}

// noteModel logs the user's choice of model, so that a resume keeps it.
func (s *Session) noteModel(t *thread) error {
	s.mu.Lock()
	choice := s.choice
	s.mu.Unlock()
	if facts := t.Facts(); choice == "" || choice == facts.Model || facts.Prefix == nil {
		return nil
	}
	return t.Record(transcript.Note(transcript.TopicModel, transcript.State{Model: choice}))
}

// prefix returns the conversation's prefix, unless the options or the tools
// call for a new one.
func (s *Session) prefix(ctx context.Context, t *thread, cfg *config.Config) *transcript.Prefix {
	options := s.prefixOptions(t)
	specs := append(t.agent.Tools.Specs(), s.upfrontTools(t)...)
	model := s.currentModel()
	options.Small = isSmall(t.Learnt(model))
	options.Simple = agent.NeedsGuidance(model)
	options.Persona = s.persona(cfg)
	if options.Simple {
		for i, spec := range specs {
			if !s.isCustom(spec.Name) {
				specs[i] = prompt.SimpleTool(spec)
			}
		}
	}
	removes, old := s.withholds(t, model), t.Facts().Prefix
	// A tool that has since been denied may stay, as its calls are refused anyway.
	restored := slices.ContainsFunc(options.Removed, func(name string) bool { return !removes(name) })
	specs = slices.DeleteFunc(specs, func(spec tool.Spec) bool { return removes(spec.Name) })
	outdated := slices.ContainsFunc(specs, func(spec tool.Spec) bool { return old == nil || s.outdates(old, spec) })
	// With no schema, a tool that demands to be called would fail in every turn.
	spent := old != nil && !s.isCustom(agent.OutputName) && slices.ContainsFunc(old.Tools, func(t provider.Tool) bool { return t.Name == agent.OutputName })
	if old != nil && reflect.DeepEqual(old.Options, options) && !restored && !outdated && !spent {
		return old
	}
	options.Removed = nil
	for _, name := range t.agent.Tools.Names() {
		if removes(name) {
			options.Removed = append(options.Removed, name)
		}
	}
	prefix := &transcript.Prefix{Options: options}
	switch {
	case options.SystemPrompt != nil:
		prefix.System = []string{*options.SystemPrompt, options.Append}
	case options.Persona != "":
		prefix.System = []string{options.Persona, prompt.Surroundings(ctx, cfg.Env, s.opts.Dir), options.Append}
	case options.Simple:
		prefix.System = []string{prompt.Simple(cfg.Env, s.opts.Dir), options.Append}
	case options.Small:
		prefix.System = []string{prompt.Short(s.opts.Dir), options.Append}
	default:
		prefix.System = []string{prompt.Fixed(), prompt.Surroundings(ctx, cfg.Env, s.opts.Dir), options.Append}
	}
	for _, spec := range specs {
		prefix.Tools = append(prefix.Tools, provider.Tool{Name: spec.Name, Description: asLogged(spec.Description), Schema: compact(spec.Schema)})
	}
	return prefix
}

// prefixOptions are the user's choices, with those left out inherited.
func (s *Session) prefixOptions(t *thread) (options transcript.PrefixOptions) {
	if prefix := t.Facts().Prefix; prefix != nil {
		options = prefix.Options
	}
	if text := s.opts.SystemPrompt; text != nil {
		options.SystemPrompt = new(asLogged(*text))
	}
	if text := s.opts.AppendSystemPrompt; text != nil {
		options.Append = asLogged(*text)
	}
	if s.opts.BuiltInTools != nil {
		options.Tools = s.opts.BuiltInTools
	}
	if slices.Equal(options.Tools, []string{"default"}) {
		options.Tools = nil
	}
	options.Bare = options.Bare || s.opts.Bare
	options.Attended = options.Attended || s.opts.Attended
	return options
}

// outdates reports whether a tool is worth the cost of a new prefix. A built-in
// one that is only new or reworded is not: the old prefix still works.
func (s *Session) outdates(prefix *transcript.Prefix, spec tool.Spec) bool {
	custom := s.isCustom(spec.Name)
	i := slices.IndexFunc(prefix.Tools, func(t provider.Tool) bool { return t.Name == spec.Name })
	if i < 0 {
		return custom
	}
	old := prefix.Tools[i]
	return !bytes.Equal(old.Schema, compact(spec.Schema)) || custom && old.Description != asLogged(spec.Description)
}

// asLogged and compact return what a trip through the log makes of a value, so
// that a resume does not mistake it for a change.
func asLogged(text string) string { return string([]rune(text)) }

func compact(schema json.RawMessage) json.RawMessage {
	var buf bytes.Buffer
	_ = json.Compact(&buf, schema) // it has been checked
	return buf.Bytes()
}
