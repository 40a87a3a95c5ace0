package skiff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/memory"
	"github.com/skiff/skiff/internal/extend/skill"
	"github.com/skiff/skiff/message"
)

const (
	prefetchCount = 3 // of memories, and of skills
	prefetchBytes = 4000
)

// prefetched returns what the ranking has found by now that is new to the model, and
// starts it for a new prompt.
func (s *Session) prefetched(t *thread) (records []transcript.Record) {
	r := &t.recollection
	select {
	case records = <-r.ranked:
	default:
	}
	if query, ranked := r.query, make(chan []transcript.Record, 1); query != "" {
		r.query, r.ranked = "", ranked
		t.background.Go(func(context.Context) { ranked <- s.relevant(t, query) })
	}
	return slices.DeleteFunc(records, func(found transcript.Record) bool { return s.hasSeen(t, found.Effects.File.Path) })
}

// relevant returns an attachment for each of the few memories and skills that bear on a
// prompt. Each counts as a look at its file, which is how it comes only once.
func (s *Session) relevant(t *thread, prompt string) (records []transcript.Record) {
	attach := func(path, text string) {
		r := transcript.Attachment(message.TopicPrefetch, text)
		r.Effects = &message.Effects{File: &message.FileEffect{Path: fspath.Real(path)}}
		records = append(records, r)
	}
	cfg, model := s.currentConfig(), s.currentModel()
	if s.asksFor(cfg.MemoryPrefetchEnabled) {
		notes := s.memories(t, cfg).Notes()
		matches := memory.Rank(prompt, memory.Docs(notes))
		for _, m := range matches[:min(len(matches), prefetchCount)] {
			note := notes[m.Index]
			text := plain.ClipWith(cmp.Or(note.Text, note.Description), min(prefetchBytes, model.Window/20), " […]")
			attach(note.Path, fmt.Sprintf("A note from an earlier conversation may bear on this, unless it is out of date. From %s:\n%s", note.Path, text))
		}
	}
	skills, matches := s.rankSkills(prompt, func(sk *skill.Skill) bool { return sk.ForModel })
	if len(matches) > 0 && slices.Contains(t.agent.Tools.Names(), "Skill") && !s.withholds(t, model)("Skill") {
		for _, m := range matches[:min(len(matches), prefetchCount)] {
			sk := skills[m.Index]
			attach(sk.Path, fmt.Sprintf("The skill %s may fit this job: %s", sk.Name, sk.Description))
		}
	}
	return records
}

func (s *Session) rankSkills(prompt string, keep func(*skill.Skill) bool) (skills []*skill.Skill, matches []memory.Match) {
	var docs []memory.Doc
	for _, sk := range s.catalog().Skills {
		if keep(sk) {
			skills = append(skills, sk)
			docs = append(docs, memory.Doc{Title: sk.Name, Body: sk.Description})
		}
	}
	return skills, memory.Rank(prompt, docs)
}

// hasSeen reports whether the model has been given a file, or the skill that is in it.
func (s *Session) hasSeen(t *thread, path string) bool {
	_, seen := t.Seen(path)
	return seen || slices.ContainsFunc(t.Facts().Loaded, func(l message.Loaded) bool {
		sk := s.catalog().Skill(strings.TrimPrefix(strings.TrimPrefix(l.Name, "the skill "), "the command /"))
		return sk != nil && fspath.Real(sk.Path) == path
	})
}

// hint tells the user, once, of a command that does what they have just spelt out.
func (s *Session) hint(t *thread, prompt string) {
	skills, matches := s.rankSkills(prompt, func(sk *skill.Skill) bool { return sk.ForUser })
	if r := &t.recollection; len(matches) > 0 && matches[0].Close {
		if sk := skills[matches[0].Index]; !slices.Contains(r.hinted, sk.Name) {
			r.hinted = append(r.hinted, sk.Name)
			_ = t.Record(transcript.Note(message.TopicHint, transcript.State{})) // the turn reports a broken log
			s.events.PutNow(message.Event{Type: message.NoticeGiven, Text: "that request is close to your saved /" + sk.Name})
		}
	}
}
