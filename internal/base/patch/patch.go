// Package patch reads the patches that OpenAI's models write, and applies their
// hunks to text. It touches no file.
//
//	*** Begin Patch
//	*** Add File: docs/new.md
//	+Every line has a plus.
//	*** Update File: app.py
//	*** Move to: main.py
//	@@ def greet():
//	-    print("Hi")
//	+    print("Hello")
//	*** Delete File: old.txt
//	*** End Patch
//
// A hunk has no line numbers. It is placed by the lines that it keeps and removes.
package patch

import (
	"encoding/json"
	"strings"
)

// Name is what models call both the tool and the shell command that take a patch.
const Name = "apply_patch"

// Input is the input of that tool.
type Input struct {
	Patch string `json:"input"`
}

// The lines that give a patch its structure.
const (
	beginMarker  = "*** Begin Patch"
	endMarker    = "*** End Patch"
	addMarker    = "*** Add File:"
	updateMarker = "*** Update File:"
	deleteMarker = "*** Delete File:"
	moveMarker   = "*** Move to:"
	eofMarker    = "*** End of File"
	hunkMarker   = "@@"
	// Models carry this one over from git's diffs.
	noNewlineMarker = `\ No newline at end of file`
)

// An Action is what a [Section] does to its file.
type Action int

// The actions.
const (
	Add Action = iota
	Update
	Delete
)

// A Section is the part of a patch that is about one file.
type Section struct {
	Action Action
	Path   string // as written

	Content string // of a file to add
	MoveTo  string // the new path of a file to update, if it has one
	Hunks   []Hunk
}

// A Hunk is one run of changes, with the lines around it.
type Hunk struct {
	// Anchors are lines that come before the hunk in the file, the outermost first.
	Anchors []string
	Lines   []Line
	// AtEnd means that the hunk reaches to the end of the file.
	AtEnd bool
}

// A Sign says what becomes of a [Line].
type Sign byte

// The signs.
const (
	Kept    Sign = ' '
	Removed Sign = '-'
	Added   Sign = '+'
)

// A Line is one line of a hunk, without its sign and its line break.
type Line struct {
	Sign Sign
	Text string
	// NoNewline means that it is the file's last line, and has no line break.
	NoNewline bool
}

// Before returns the lines that the hunk expects to find.
func (h Hunk) Before() []string { return h.without(Added) }

// After returns the lines that the hunk leaves.
func (h Hunk) After() []string { return h.without(Removed) }

func (h Hunk) without(sign Sign) (texts []string) {
	for _, line := range h.Lines {
		if line.Sign != sign {
			texts = append(texts, line.Text)
		}
	}
	return texts
}

// Paths returns the files that the sections of a patch are about. The patch may be
// malformed, or only the start of one.
func Paths(text string) (paths []string) {
	for line := range strings.Lines(text) {
		if section, ok := parseHeader(line); ok && section.Path != "" {
			paths = append(paths, section.Path)
		}
	}
	return paths
}

// PathsIn is [Paths] for the tool's whole input.
func PathsIn(input json.RawMessage) []string {
	var in Input
	_ = json.Unmarshal(input, &in) // Input of another shape names no file.
	return Paths(in.Patch)
}
