// Package prompt writes what a model is told before the user speaks: the system
// prompt, and the instruction files that apply to a folder.
package prompt

import (
	_ "embed"
	"fmt"
	"runtime"
	"strings"
)

//go:embed system.md
var system string

//go:embed short.md
var short string

// Short returns the whole system prompt for a model with a small window.
func Short(dir string) string {
	return short + "The working folder is " + inert(dir) + ", on " + runtime.GOOS + "."
}

// Fixed returns the part of the system prompt that every conversation shares.
func Fixed() string {
	return strings.TrimSpace(system)
}

// Language returns the line for the language setting, or "".
func Language(name string) string {
	if name = strings.TrimSpace(name); name == "" {
		return ""
	}
	return fmt.Sprintf("Reply in this language, leaving code and names as they are: %s.", inert(name))
}

// Introduce presents instruction files in the first message. With no files it
// returns "".
func Introduce(files []File) string {
	if len(files) == 0 {
		return ""
	}
	parts := []string{"Follow these instruction files. They override your defaults. Where they disagree, managed ones win, then the later file."}
	for _, f := range files {
		parts = append(parts, "Contents of "+title(f)+":\n\n"+f.Text)
	}
	return strings.Join(parts, "\n\n")
}

// Changes tells a model that knows the files before what differs in the files
// after. It returns "" if nothing does.
func Changes(before, after []File) string {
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
	return fmt.Sprintf("%s (%s instructions)", inert(f.Path), f.Scope)
}
