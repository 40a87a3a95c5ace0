package prompt

import (
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/transcript"
)

// Brief returns what the model should know now, of all that may change under a
// conversation. Warnings are those of [Instructions].
func Brief(cfg *config.Config, dir string, now time.Time) (*transcript.Briefing, []string) {
	briefing := &transcript.Briefing{Date: now.Format(time.DateOnly), Dir: strings.ToValidUTF8(dir, "\uFFFD"), Language: cfg.Language}
	files, warnings := Instructions(cfg, dir)
	for _, f := range files {
		f.Path = strings.ToValidUTF8(f.Path, "\uFFFD") // or the log would change it
		briefing.Files = append(briefing.Files, transcript.Instruction(f))
	}
	return briefing, warnings
}

// News tells a model that knows before, which may be nil, what differs in after.
// It returns "" if nothing does.
func News(before, after *transcript.Briefing) string {
	date := "Today's date is " + after.Date + "."
	if before == nil {
		return paragraphs(date, Language(after.Language), Introduce(filesOf(after)))
	}
	var news []string
	if before.Date != after.Date {
		news = append(news, date)
	}
	if before.Dir != after.Dir {
		news = append(news, "The working folder is now "+inert(after.Dir)+".")
	}
	if before.Language != after.Language && after.Language == "" {
		news = append(news, "Reply in the language that the user writes in.")
	} else if before.Language != after.Language {
		news = append(news, Language(after.Language))
	}
	return paragraphs(append(news, Changes(filesOf(before), filesOf(after)))...)
}

// Recap is the whole of a briefing, for a model that has lost the earlier ones.
func Recap(briefing *transcript.Briefing) string {
	return "The working folder is " + inert(briefing.Dir) + ". " + News(nil, briefing)
}

// Mentions returns the paths that text names with @, outside code.
func Mentions(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	_, paths := scan(text)
	return paths
}

func filesOf(briefing *transcript.Briefing) (files []File) {
	for _, f := range briefing.Files {
		files = append(files, File(f))
	}
	return files
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
