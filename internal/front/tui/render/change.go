package render

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/front/tui/diff"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

const (
	maxDiffRows = 40
	// unnumbered starts a hunk so low that no line of it reaches 1, the least that is shown.
	unnumbered = math.MinInt32
)

func (p *Printer) changeRows(c *call, o outcome) []string {
	var hunks []diff.Hunk
	if json.Unmarshal([]byte(gjson.GetBytes(o.response, "structuredPatch").Raw), &hunks) == nil && len(hunks) > 0 {
		p.patches[c.id] = hunks
	} else if hunks = p.patches[c.id]; hunks == nil {
		hunks = hunksOfInput(c, o.text)
	}
	added, removed := diff.Count(hunks)
	if file := o.effects.File; file != nil && file.Changed {
		added, removed = file.LinesAdded, file.LinesRemoved
	}
	return append([]string{p.row(styled.Faint, c, Lines(added, removed))}, p.diffRows(hunks)...)
}

// fileRows shows one of the files of a call that can change several.
func (p *Printer) fileRows(file message.FileEffect) []string {
	verb := "edit"
	subject := p.Path(file.Path)
	switch {
	case file.Created:
		verb = "write"
	case file.Deleted:
		verb = "erase"
	case file.MovedFrom != "":
		verb = "move"
		subject = p.Path(file.MovedFrom) + styled.Faint.Paint(" to ") + subject
	}
	row := p.labelled(styled.Faint, verb, subject, Lines(file.LinesAdded, file.LinesRemoved))
	return append([]string{row}, p.diffRows(diff.ParseUnified(file.Diff))...)
}

func (p *Printer) diffRows(hunks []diff.Hunk) (rows []string) {
	limit := maxDiffRows
	if p.full {
		limit = 0
	}
	indent := margin
	if p.width < 60 {
		indent = "  "
	}
	for _, row := range diff.Render(hunks, p.width-len(indent), limit) {
		rows = append(rows, indent+row)
	}
	return rows
}

// hunksOfInput stands in for the patch, which the log does not keep. An edit's lines
// get numbers only if its result says where it was made.
func hunksOfInput(c *call, result string) []diff.Hunk {
	if c.name == "Write" {
		return diff.Between("", c.field("content"))
	}
	first := unnumbered
	_, place, _ := strings.Cut(result, " at line ")
	_, _ = fmt.Sscanf(place, "%d.", &first)
	hunks := diff.Between(c.field("old_string")+"\n", c.field("new_string")+"\n")
	for i := range hunks {
		hunks[i].OldStart += first - 1
		hunks[i].NewStart += first - 1
	}
	return hunks
}
