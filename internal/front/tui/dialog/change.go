package dialog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/textfile"
	"github.com/skiff/skiff/internal/front/tui/diff"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

// maxFileKB is the most that a dialog reads of a file.
const maxFileKB = 1024

// A fileChange is the input of Edit or Write.
type fileChange struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
	Old     string `json:"old_string"`
	New     string `json:"new_string"`
	All     bool   `json:"replace_all"`

	// Only a part of a patch can do these.
	Delete    bool   `json:"delete"`
	MovedFrom string `json:"moved_from"`
	MovedTo   string `json:"moved_to"`
}

func (c fileChange) describe(q message.Question, reason string, env environ.Env) (title string, body func(width int) []string, preamble func(width int) int) {
	path := env.ExpandHome(c.Path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(q.Dir, path)
	}
	name := func(path string) string { return revealLine(fspath.Shorten(path, q.Dir, env.Home())) }
	action, compare := c.action(q, path, name)
	hunks, caveat := compare(path)

	var notes []string
	if q.PartOf != "" {
		notes = append(notes, "This is part of a patch. If you refuse it, no file is changed.")
	}
	if target, err := os.Readlink(path); err == nil {
		notes = append(notes, "It is a link to "+revealLine(target))
	}
	if caveat != "" {
		notes = append(notes, caveat)
	}
	added, removed := diff.Count(hunks)
	title = fmt.Sprintf("%s?  +%d -%d", action, added, removed)
	body = func(width int) (rows []string) {
		for _, note := range notes {
			rows = append(rows, styled.Italic.Wrap(note, width)...)
		}
		return slices.Concat(rows, diff.Render(hunks, width, 0), explain("", reason, width))
	}
	if len(notes) == 0 && len(hunks) > 0 {
		preamble = func(width int) int { return len(diff.Render([]diff.Hunk{leadingContext(hunks[0])}, width, 0)) }
	}
	return title, body, preamble
}

// A comparison returns what a change would do to the file at a path.
type comparison func(path string) (hunks []diff.Hunk, caveat string)

// action says what a change is, and how to show it.
func (c fileChange) action(q message.Question, path string, name func(string) string) (string, comparison) {
	_, err := os.Lstat(path)
	switch isPart := q.PartOf != ""; {
	case q.Tool != "Write":
		return "Edit " + name(path), c.edit
	case isPart && c.MovedTo != "":
		return "Remove " + name(path) + ", which moves to " + name(c.MovedTo), func(string) ([]diff.Hunk, string) { return nil, "" }
	case isPart && c.Delete:
		return "Delete " + name(path), c.delete
	case isPart && c.MovedFrom != "":
		return "Move " + name(c.MovedFrom) + " to " + name(path), c.move
	case textfile.Missing(err):
		return "Create " + name(path), c.create
	}
	return "Overwrite " + name(path), c.overwrite
}

func (c fileChange) delete(path string) (hunks []diff.Hunk, caveat string) {
	before, err := textfile.Read(path, maxFileKB)
	if err != nil {
		return nil, unreadable(err)
	}
	return diff.Between(before, ""), ""
}

func (c fileChange) move(string) (hunks []diff.Hunk, caveat string) {
	before, err := textfile.Read(c.MovedFrom, maxFileKB)
	if err != nil {
		return diff.Between("", c.Content), unreadable(err)
	}
	return diff.Between(before, c.Content), ""
}

// leadingContext returns the unchanged lines that a hunk starts with.
func leadingContext(h diff.Hunk) diff.Hunk {
	h.Lines = h.Lines[:max(slices.IndexFunc(h.Lines, func(line string) bool { return !strings.HasPrefix(line, " ") }), 0)]
	return h
}

func (c fileChange) create(string) (hunks []diff.Hunk, caveat string) {
	return diff.Between("", c.Content), ""
}

func (c fileChange) overwrite(path string) (hunks []diff.Hunk, caveat string) {
	before, err := textfile.Read(path, maxFileKB)
	if err != nil {
		return diff.Between("", c.Content), unreadable(err) + " This replaces all of it."
	}
	hunks = diff.Between(before, withLF(c.Content))
	if len(hunks) == 0 {
		caveat = "The file has this text already."
	}
	return hunks, caveat
}

// edit shows the edit in its place if that is certain, and otherwise by itself.
func (c fileChange) edit(path string) (hunks []diff.Hunk, caveat string) {
	from, to := withLF(c.Old), withLF(c.New)
	before, err := textfile.Read(path, maxFileKB)
	switch n := strings.Count(before, from); {
	case err != nil:
		caveat = unreadable(err)
	case n == 0 || from == "":
		caveat = "The file does not hold this text exactly."
	case n > 1 && (!c.All || n*len(to) > maxFileKB<<10):
		caveat = fmt.Sprintf("The file holds this text %d times.", n)
	default:
		return diff.Between(before, strings.ReplaceAll(before, from, to)), ""
	}
	if c.All {
		caveat += " Every match is replaced."
	}
	return diff.Between(from+"\n", to+"\n"), caveat + " Lines count from the start of the edit."
}

// withLF drops what the tools would: they keep a file's own line endings.
func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func unreadable(err error) string {
	cause, _, _ := strings.Cut(err.Error(), ";") // the remedy is for a file that has to be read
	return "The file cannot be shown (" + oneLine(cause) + ")."
}
