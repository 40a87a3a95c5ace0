package diff

import (
	"regexp"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// maxCompared is the length in bytes past which a line's words are not compared.
const maxCompared = 2000

// word matches a name or number, a spelled-out control, or any other one character
// with what is joined to it.
var word = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\pL\pN\pM_]+|\\[a-z][0-9a-f]*|\p{So}[\p{So}\p{Sk}\pM\x{200d}]*|.\pM*`)
})

// painted returns the line's text in style, with the words that its partner lacks marked.
func (l line) painted(style styled.Style) string {
	text := visible(l.text)
	if l.partner == "" || max(len(l.text), len(l.partner)) > maxCompared {
		return styled.ExpandTabs(style.Paint(text))
	}
	words := word().FindAllString(text, -1)
	var out strings.Builder
	at := 0
	var kept strings.Builder
	for _, change := range changes(words, word().FindAllString(visible(l.partner), -1), l.sign) {
		same := strings.Join(words[at:change.Start], "")
		out.WriteString(style.Paint(same))
		out.WriteString(style.With(styled.Reverse).Paint(strings.Join(words[change.Start:change.End], "")))
		at = change.End
		kept.WriteString(same)
	}
	rest := strings.Join(words[at:], "")
	if 3*len(strings.TrimSpace(kept.String()+rest)) < min(len(strings.TrimSpace(text)), len(strings.TrimSpace(l.partner))) {
		return styled.ExpandTabs(style.Paint(text)) // so little is shared that marks would be noise
	}
	return styled.ExpandTabs(out.String() + style.Paint(rest))
}

// changes returns the ranges of words that partner lacks. It always compares old
// with new, so that both lines of a pair mark matching words.
func changes(words, partner []string, sign byte) []lcs.Diff {
	if sign == '-' {
		return lcs.DiffLines(words, partner)
	}
	diffs := lcs.DiffLines(partner, words)
	for i, d := range diffs {
		diffs[i] = lcs.Diff{Start: d.ReplStart, End: d.ReplEnd}
	}
	return diffs
}

// visible reveals text but keeps its tabs, so that one that turns into spaces is marked.
func visible(text string) string {
	fields := strings.Split(text, "\t")
	for i, field := range fields {
		fields[i] = strings.ReplaceAll(styled.Reveal(field), "\n", `\n`)
	}
	return strings.Join(fields, "\t")
}
