// Package diff shows changes to a text as numbered, styled lines.
package diff

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
)

// A Hunk is a run of changed lines with their context.
type Hunk struct {
	OldStart, NewStart int
	// Lines each start with " ", "-" or "+", or with `\` for a note on the line before.
	Lines []string
}

// LeadingContext returns the unchanged lines that h starts with.
func (h Hunk) LeadingContext() Hunk {
	changed := slices.IndexFunc(h.Lines, func(line string) bool { return !strings.HasPrefix(line, " ") })
	h.Lines = h.Lines[:max(changed, 0)]
	return h
}

// Between returns the hunks that turn before into after.
func Between(before, after string) []Hunk {
	return ParseUnified(udiff.Unified("before", "after", before, after))
}

var hunkHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)
})

// ParseUnified returns the hunks of a unified diff, and ignores all between
// them, the names of files included.
func ParseUnified(text string) []Hunk {
	var hunks []Hunk
	var oldLeft, newLeft int // tell a removed "-- x" from the next file's "--- x"
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if m := hunkHeader().FindStringSubmatch(line); m != nil {
			hunks = append(hunks, Hunk{OldStart: number(m[1]), NewStart: number(m[3])})
			oldLeft, newLeft = number(m[2]), number(m[4])
			continue
		}
		if line == "" || line == "\r" { // editors trim an empty line of context
			line = " " + line
		}
		switch sign := line[0]; {
		case sign == ' ' && oldLeft > 0 && newLeft > 0:
			oldLeft--
			newLeft--
		case sign == '-' && oldLeft > 0:
			oldLeft--
		case sign == '+' && newLeft > 0:
			newLeft--
		case sign != '\\' || hunks == nil:
			oldLeft, newLeft = 0, 0
			continue
		}
		last := &hunks[len(hunks)-1]
		last.Lines = append(last.Lines, line)
	}
	return hunks
}

// number reads a field of a hunk's header, which leaves out a count of one.
func number(digits string) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return 1
}

// Count returns how many lines the hunks add and remove.
func Count(hunks []Hunk) (added, removed int) {
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			switch {
			case strings.HasPrefix(line, "+"):
				added++
			case strings.HasPrefix(line, "-"):
				removed++
			}
		}
	}
	return added, removed
}
