package prompt

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/transcript"
)

// News tells a model that knows before, which may be nil, what differs in after.
// It returns "" if nothing does.
func News(before, after *transcript.Briefing) string {
	files := Introduce(after.Files)
	if before != nil {
		files = Changes(before.Files, after.Files)
	} else {
		before = &transcript.Briefing{Dir: after.Dir} // the system prompt names it
	}
	var news []string
	say := func(changed bool, text, ifEmpty string) {
		if changed && text == "" {
			text = ifEmpty
		}
		if changed && text != "" {
			news = append(news, text)
		}
	}
	say(before.Date != after.Date, "Today's date is "+after.Date+".", "")
	say(before.Dir != after.Dir, "The working folder is now "+inert(after.Dir)+".", "")
	say(!slices.Equal(before.OtherDirs, after.OtherDirs), otherDirs(after.OtherDirs), "There are no other working folders now.")
	say(before.Language != after.Language, Language(after.Language), "Reply in the language that the user writes in.")
	say(before.Sandboxed != after.Sandboxed, sandboxed(after.Sandboxed), "Commands no longer run in a sandbox.")
	for _, old := range before.Sections {
		gone := !slices.ContainsFunc(after.Sections, func(s transcript.Section) bool { return s.Name == old.Name })
		say(gone, "What you were told of the "+inert(old.Name)+" no longer holds.", "")
	}
	for _, section := range after.Sections {
		say(!slices.Contains(before.Sections, section), section.Text, "")
	}
	say(true, files, "")
	say(before.PlanFile != after.PlanFile, planMode(after.PlanFile), "Plan mode is off. You may change things again.")
	return strings.Join(news, "\n\n")
}

// Recap is the whole of a briefing, for a model that has lost the earlier ones.
func Recap(briefing *transcript.Briefing) string {
	return "The working folder is " + inert(briefing.Dir) + ". " + News(nil, briefing)
}

func otherDirs(dirs []string) string {
	if len(dirs) == 0 {
		return ""
	}
	return "You may also work in: " + inert(strings.Join(dirs, ", "))
}

func sandboxed(on bool) string {
	if !on {
		return ""
	}
	return "Commands run in a sandbox. They can write only in the working folders and $TMPDIR, and reach only the hosts that the user has allowed."
}

func planMode(file string) string {
	if file == "" {
		return ""
	}
	return "Plan mode is on. Change nothing but the plan file, " + inert(file) + ", and run only commands that read. " +
		"Study the project, settle what is unclear, and write a short plan: what will change, where, and how you will check it. " +
		"Then put it to the user with ExitPlanMode or, if you lack that tool, as your answer."
}

// Mentions returns the paths that text names with @, outside code.
func Mentions(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	_, paths := scan(text)
	return paths
}
