package skiff

import (
	"fmt"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/prompt"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// briefing returns what the model should know now, of all that may change under
// a conversation.
func (s *Session) briefing(t *thread, cfg *config.Config, bare bool) *transcript.Briefing {
	place := s.place(t, cfg)
	briefing := &transcript.Briefing{
		Date: s.opts.Now().Format(time.DateOnly), Dir: asLogged(place.Dir), Language: cfg.Language,
		OtherDirs: place.Others, Sandboxed: t.confined.Load(), PlanFile: s.planFileInUse(t), Sections: s.lists(t),
	}
	if agent.NeedsGuidance(s.currentModel()) { // It would take the date for the subject.
		briefing.Date = ""
	}
	if !bare {
		found := prompt.Instructions(cfg, place)
		briefing.Files = found.Files
		s.warn(found.Warnings...)
	}
	return briefing
}

func (s *Session) place(t *thread, cfg *config.Config) prompt.Place {
	return prompt.Place{Dir: s.opts.Dir, Others: s.otherDirs(cfg), Hides: t.policy.Load().Hides}
}

func (s *Session) planFileInUse(t *thread) string {
	if s.currentMode() != message.ModePlan {
		return ""
	}
	return asLogged(t.planFile)
}

// roundNews tells the model, within a turn, of plan mode and of servers' tools.
func (s *Session) roundNews(t *thread) []transcript.Record {
	before := t.Facts().Briefing
	after := *before
	after.PlanFile = s.planFileInUse(t)
	if s.hasServers() {
		after.Sections = s.lists(t)
	}
	if after.PlanFile == before.PlanFile && slices.Equal(after.Sections, before.Sections) {
		return nil
	}
	return briefingNews(before, &after)
}

// nearby returns the instruction files that reading a file brings in.
func (s *Session) nearby(t *thread, path string) (loaded []message.Loaded) {
	facts, cfg := t.Facts(), s.currentConfig()
	if facts.Prefix.Options.Bare {
		return nil
	}
	found := prompt.Nearby(cfg, s.place(t, cfg), path)
	s.warn(found.Warnings...)
	for _, file := range found.Files {
		if !slices.Contains(facts.Briefing.Files, file) {
			loaded = append(loaded, message.Loaded{Name: fmt.Sprintf("the instruction file %q, which you must follow", file.Path), Text: file.Text})
		}
	}
	return loaded
}

// briefingNews returns the record, if one is needed, that brings the model up to date.
func briefingNews(before, after *transcript.Briefing) []transcript.Record {
	news := prompt.News(before, after)
	switch {
	case news == "" && before == nil: // Later news is measured against the first briefing.
		return []transcript.Record{transcript.Note(transcript.TopicBriefing, transcript.State{Briefing: after})}
	case news == "":
		return nil
	}
	r := transcript.Attachment(transcript.TopicBriefing, news)
	r.Briefing = after
	if before != nil && before.Dir != after.Dir {
		r.Effects = &message.Effects{ShellDir: after.Dir}
	}
	return []transcript.Record{r}
}
