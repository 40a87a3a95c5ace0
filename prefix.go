package skiff

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/prompt"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// SystemPrompt returns the parts of the system prompt that a [Session] with these
// options would send. It needs no credentials and stores nothing.
func SystemPrompt(ctx context.Context, opts Options) (parts []string, err error) {
	opts.Ephemeral, opts.Provider = true, struct{ provider.Provider }{}
	s, err := New(opts)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	return slices.DeleteFunc(slices.Clone(s.prefix(ctx, s.thread, s.config).System), func(part string) bool { return part == "" }), nil
}

// preamble returns what must stand before the user's words: the prefix, and all
// that has changed around the conversation since the model last heard.
func (s *Session) preamble(ctx context.Context, t *thread, cfg *config.Config) (records []transcript.Record) {
	facts := t.Facts()
	records = slices.Clone(t.opening)
	// The prefix is frozen, so an interrupt must not leave it half gathered.
	prefix := s.prefix(context.WithoutCancel(ctx), t, cfg)
	if prefix != facts.Prefix {
		records = append(records, transcript.Note(transcript.TopicPrefix, transcript.State{Prefix: prefix}))
	}
	scope := *cfg
	scope.Bare = prefix.Options.Bare // which a resumed conversation inherits
	briefing, warnings := prompt.Brief(&scope, s.opts.Dir, s.opts.Now())
	s.warn(warnings...)
	if news := prompt.News(facts.Briefing, briefing); news != "" {
		r := transcript.Attachment(transcript.TopicBriefing, news)
		r.Briefing = briefing
		if facts.Briefing != nil && facts.Briefing.Dir != briefing.Dir {
			r.Effects = &message.Effects{ShellDir: s.opts.Dir}
		}
		records = append(records, r)
	}
	return records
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
	options, specs := s.prefixOptions(t), t.agent.Tools.Specs()
	old := t.Facts().Prefix
	if old != nil && reflect.DeepEqual(old.Options, options) && !slices.ContainsFunc(specs, func(spec tool.Spec) bool { return s.outdates(old, spec) }) {
		return old
	}
	prefix := &transcript.Prefix{Options: options}
	if options.SystemPrompt != nil {
		prefix.System = []string{*options.SystemPrompt, options.Append}
	} else {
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
	options.Bare = options.Bare || s.opts.Bare
	return options
}

// outdates reports whether a tool is worth the cost of a new prefix. A built-in
// one that is only new or reworded is not: the old prefix still works.
func (s *Session) outdates(prefix *transcript.Prefix, spec tool.Spec) bool {
	custom := slices.ContainsFunc(s.opts.Tools, func(t tool.Tool) bool { return t.Spec().Name == spec.Name })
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
