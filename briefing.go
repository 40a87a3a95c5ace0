package skiff

import (
	"time"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/prompt"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

// briefing returns what the model should know now, of all that may change under
// a conversation.
func (s *Session) briefing(t *thread, cfg *config.Config, bare bool) *transcript.Briefing {
	place := s.place(t, cfg)
	briefing := &transcript.Briefing{
		Date: s.opts.Now().Format(time.DateOnly), Dir: asLogged(place.Dir), Language: cfg.Language,
		OtherDirs: place.Others, Sandboxed: t.confined.Load(), PlanFile: s.planFileInUse(t),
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

// modeNews tells the model, within a turn, that plan mode has begun or ended.
func (s *Session) modeNews(t *thread) []transcript.Record {
	before, planFile := t.Facts().Briefing, s.planFileInUse(t)
	if before.PlanFile == planFile {
		return nil
	}
	after := *before
	after.PlanFile = planFile
	return briefingNews(before, &after)
}

// briefingNews returns the record, if one is needed, that brings the model up to date.
func briefingNews(before, after *transcript.Briefing) []transcript.Record {
	news := prompt.News(before, after)
	if news == "" {
		return nil
	}
	r := transcript.Attachment(transcript.TopicBriefing, news)
	r.Briefing = after
	if before != nil && before.Dir != after.Dir {
		r.Effects = &message.Effects{ShellDir: after.Dir}
	}
	return []transcript.Record{r}
}
