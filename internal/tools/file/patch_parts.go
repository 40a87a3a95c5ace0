package file

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/base/patch"
	"github.com/skiff/skiff/tool"
)

// A part is the call of Edit or Write that rules, hooks and the user see for one path.
type part struct {
	tool.Part
	planned partInput
}

// A partInput is the input of either tool.
type partInput struct {
	editInput
	Content string `json:"content"`
}

// A patchWrite is the input of Write, with what else a patch can do to a path. A file that
// goes is shown as emptied, so that whatever guards against Write guards against that too.
type patchWrite struct {
	writeInput
	Delete    bool   `json:"delete,omitempty"`
	MovedFrom string `json:"moved_from,omitempty"`
	MovedTo   string `json:"moved_to,omitempty"`
}

func newPart(name string, input any) *part {
	p := &part{Part: tool.Part{Tool: name, Input: jsonc.Encode(input)}}
	p.planned = p.input()
	return p
}

// input returns the input as it now stands.
func (p *part) input() (in partInput) {
	_ = json.Unmarshal(p.Input, &in) // It fits its tool's schema.
	return in
}

// revised reports whether a hook or the user has changed the input.
func (p *part) revised() bool { return p.input() != p.planned }

func writePart(path, content, movedFrom string) *part {
	return newPart(WriteName, patchWrite{writeInput: writeInput{path, content}, MovedFrom: movedFrom})
}

func deletePart(path, movedTo string) *part {
	return newPart(WriteName, patchWrite{writeInput: writeInput{FilePath: path}, Delete: true, MovedTo: movedTo})
}

// readPart is for the source of a move, whose content may go where other rules hold.
func readPart(path string) *part {
	return newPart(ReadName, struct {
		FilePath string `json:"file_path"`
	}{path})
}

// makeParts gives a change its parts, and returns them.
func (c *change) makeParts() []*tool.Part {
	switch {
	case c.deletes():
		c.removing = deletePart(c.from.path, "")
		return []*tool.Part{&c.removing.Part}
	case c.moves():
		c.writing = writePart(c.to.path, withLF(c.text), c.from.path)
		c.removing = deletePart(c.from.path, c.to.path)
		return []*tool.Part{&readPart(c.from.path).Part, &c.writing.Part, &c.removing.Part}
	case c.replaced || c.before() == "":
		c.writing = writePart(c.to.path, c.text, "")
	default:
		c.writing = newPart(EditName, editBetween(c.to.path, withLF(c.before()), withLF(c.text)))
	}
	return []*tool.Part{&c.writing.Part}
}

// editBetween returns one edit that turns a text into another. It reaches from the first
// changed line to the last, and on until it fits in one place only.
func editBetween(path, before, after string) editInput {
	a := slices.Collect(strings.Lines(before))
	b := slices.Collect(strings.Lines(after))
	shorter := min(len(a), len(b))
	head := 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	tail := 0
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for step := 1; ; step *= 2 {
		old := strings.Join(a[head:len(a)-tail], "")
		if head+tail == 0 || old != "" && strings.Index(before, old) == strings.LastIndex(before, old) {
			return editInput{FilePath: path, Old: old, New: strings.Join(b[head:len(b)-tail], "")}
		}
		head = max(head-step, 0)
		tail = max(tail-step, 0)
	}
}

// unplannedParts returns parts that come of the patch alone, for one that does not apply.
func unplannedParts(sections []patch.Section) (parts []*tool.Part) {
	for _, s := range sections {
		var before, after []string
		for _, hunk := range s.Hunks {
			before = append(before, hunk.Before()...)
			after = append(after, hunk.After()...)
		}
		in := editInput{FilePath: s.Path, Old: strings.Join(before, "\n"), New: strings.Join(after, "\n")}
		switch {
		case s.Action == patch.Add:
			parts = append(parts, &writePart(s.Path, s.Content, "").Part)
		case s.Action == patch.Delete:
			parts = append(parts, &deletePart(s.Path, "").Part)
		case s.MoveTo != "":
			parts = append(parts, &readPart(s.Path).Part, &writePart(s.MoveTo, in.New, s.Path).Part, &deletePart(s.Path, s.MoveTo).Part)
		default:
			parts = append(parts, &newPart(EditName, in).Part)
		}
	}
	return parts
}
