package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/core/transcript"
)

// News tells a model that knows before, which may be nil, what differs in after.
// It returns "" if nothing does.
func News(before, after *transcript.Briefing) string {
	files := introduce(after.Files)
	if before != nil {
		files = changes(before.Files, after.Files)
	} else {
		before = &transcript.Briefing{Dir: after.Dir} // the system prompt names it
	}
	var news []string
	say := func(changed bool, text string) {
		if changed {
			news = append(news, text)
		}
	}
	sayState := func(changed, on bool, ifOn, ifOff string) {
		say(changed && on, ifOn)
		say(changed && !on, ifOff)
	}
	say(before.Date != after.Date && after.Date != "", "Today's date is "+after.Date+".")
	say(before.Dir != after.Dir, "The working folder is now "+escape(after.Dir)+".")
	sayState(!slices.Equal(before.OtherDirs, after.OtherDirs), len(after.OtherDirs) > 0,
		"You may also work in: "+escape(strings.Join(after.OtherDirs, ", ")),
		"There are no other working folders now.")
	language := strings.TrimSpace(after.Language)
	sayState(before.Language != after.Language, language != "",
		"Reply in this language, leaving code and names as they are: "+escape(language)+".",
		"Reply in the language that the user writes in.")
	sayState(before.Sandboxed != after.Sandboxed, after.Sandboxed,
		"Commands run in a sandbox. They can write only in the working folders and $TMPDIR, and reach only the hosts that the user has allowed.",
		"Commands no longer run in a sandbox.")
	for _, old := range before.Sections {
		gone := !slices.ContainsFunc(after.Sections, func(s transcript.Section) bool { return s.Name == old.Name })
		say(gone, "What you were told of the "+escape(old.Name)+" no longer holds.")
	}
	for _, section := range after.Sections {
		say(section.Text != "" && !slices.Contains(before.Sections, section), section.Text)
	}
	say(files != "", files)
	sayState(before.PlanFile != after.PlanFile, after.PlanFile != "",
		"Plan mode is on. Change nothing but the plan file, "+escape(after.PlanFile)+", and run only commands that read. "+
			"Study the project, settle what is unclear, and write a short plan: what will change, where, and how you will check it. "+
			"Then put it to the user with ExitPlanMode or, if you lack that tool, as your answer.",
		"Plan mode is off. You may change things again.")
	return strings.Join(news, "\n\n")
}

// Recap is the whole of a briefing, for a model that has lost the earlier ones.
func Recap(briefing *transcript.Briefing) string {
	return "The working folder is " + escape(briefing.Dir) + ". " + News(nil, briefing)
}

// introduce presents instruction files in the first message. With no files it
// returns "".
func introduce(files []File) string {
	if len(files) == 0 {
		return ""
	}
	parts := []string{"Follow these instruction files. They override your defaults. Where they disagree, managed ones win, then the later file."}
	for _, f := range files {
		parts = append(parts, "Contents of "+title(f)+":\n\n"+f.Text)
	}
	return strings.Join(parts, "\n\n")
}

// changes tells a model that knows the files before what differs in the files
// after. It returns "" if nothing does.
func changes(before, after []File) string {
	var parts []string
	old, current := textByPath(before), textByPath(after)
	for _, f := range before {
		if _, ok := current[f.Path]; !ok {
			parts = append(parts, title(f)+" no longer applies.")
		}
	}
	for _, f := range after {
		if text, ok := old[f.Path]; !ok {
			parts = append(parts, title(f)+" is new:\n\n"+f.Text)
		} else if text != f.Text {
			parts = append(parts, title(f)+" was edited. This replaces its earlier text:\n\n"+f.Text)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "The instruction files have changed. Follow them as they now stand.\n\n" + strings.Join(parts, "\n\n")
}

func textByPath(files []File) map[string]string {
	texts := make(map[string]string, len(files))
	for _, f := range files {
		texts[f.Path] = f.Text
	}
	return texts
}

func title(f File) string {
	return fmt.Sprintf("%s (%s instructions)", escape(f.Path), f.Scope)
}
