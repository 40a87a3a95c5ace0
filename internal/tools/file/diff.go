package file

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/skiff/skiff/message"
)

const (
	contextLines = 3
	// maxDiffBytes is the size of the largest diff of one file that is logged for screens.
	maxDiffBytes = 64 << 10
)

// A hunk is one part of a unified diff.
type hunk struct {
	OldStart int      `json:"oldStart"`
	OldLines int      `json:"oldLines"`
	NewStart int      `json:"newStart"`
	NewLines int      `json:"newLines"`
	Lines    []string `json:"lines"`
}

// A diff is the difference between two texts.
type diff struct {
	hunks          []hunk
	added, removed int
	firstLine      int // of the first change
}

func newDiff(before, after string) diff {
	a := slices.Collect(strings.Lines(before))
	b := slices.Collect(strings.Lines(after))
	p := diff{hunks: []hunk{}}
	for diffs := diffLines(a, b); len(diffs) > 0; {
		n := 1
		for n < len(diffs) && diffs[n].Start-diffs[n-1].End <= 2*contextLines {
			n++
		}
		p.firstLine = cmp.Or(p.firstLine, diffs[0].Start+1)
		p.addHunk(a, b, diffs[:n])
		diffs = diffs[n:]
	}
	return p
}

func (p *diff) addHunk(a, b []string, diffs []lcs.Diff) {
	first, last := diffs[0], diffs[len(diffs)-1]
	above, below := min(contextLines, first.Start), min(contextLines, len(a)-last.End)
	h := hunk{
		OldStart: first.Start - above + 1, OldLines: above + last.End - first.Start + below,
		NewStart: first.ReplStart - above + 1, NewLines: above + last.ReplEnd - first.ReplStart + below,
	}
	add := func(sign string, lines []string) {
		for _, line := range lines {
			body, _ := cutEnding(line)
			h.Lines = append(h.Lines, sign+body)
		}
	}
	next := first.Start - above
	for _, d := range diffs {
		add(" ", a[next:d.Start])
		add("-", a[d.Start:d.End])
		add("+", b[d.ReplStart:d.ReplEnd])
		p.removed += d.End - d.Start
		p.added += d.ReplEnd - d.ReplStart
		next = d.End
	}
	add(" ", a[next:next+below])
	p.hunks = append(p.hunks, h)
}

func (p diff) effect(path, hash string) message.FileEffect {
	return message.FileEffect{
		Path: path, Hash: hash, Changed: len(p.hunks) > 0, ChangedAt: p.firstLine, LinesAdded: p.added, LinesRemoved: p.removed,
	}
}

// loggedEffect is the effect with the hunks, unless they are too large to log.
func (p diff) loggedEffect(path, hash string) message.FileEffect {
	effect := p.effect(path, hash)
	if text := p.unified(); len(text) <= maxDiffBytes {
		effect.Diff = text
	}
	return effect
}

// unified returns the hunks as text.
func (p diff) unified() string {
	var out strings.Builder
	for _, h := range p.hunks {
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n%s\n", h.OldStart, h.OldLines, h.NewStart, h.NewLines, strings.Join(h.Lines, "\n"))
	}
	return printable(out.String())
}

// diffLines is lcs.DiffLines without its habit of giving up after a hundred
// changes and calling all the rest one change.
func diffLines(a, b []string) []lcs.Diff {
	var diffs []lcs.Diff
	var refine func(whole lcs.Diff)
	refine = func(whole lcs.Diff) {
		for _, d := range lcs.DiffLines(a[whole.Start:whole.End], b[whole.ReplStart:whole.ReplEnd]) {
			d = lcs.Diff{
				Start: whole.Start + d.Start, End: whole.Start + d.End,
				ReplStart: whole.ReplStart + d.ReplStart, ReplEnd: whole.ReplStart + d.ReplEnd,
			}
			if d != whole && d.End-d.Start > 1 && d.ReplEnd-d.ReplStart > 1 {
				refine(d)
			} else {
				diffs = append(diffs, d)
			}
		}
	}
	refine(lcs.Diff{End: len(a), ReplEnd: len(b)})
	return diffs
}
