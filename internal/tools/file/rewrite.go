package file

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// A rewrite turns one run of lines into another in the manner of the file: a
// line that is in both keeps its bytes, and a new one gets the file's ending.
type rewrite struct {
	lines  []string // the new ones, split at \n
	source []int    // for each, the old line that it repeats, or -1
}

func newRewrite(from, to string) rewrite {
	old := strings.Split(from, "\n")
	r := rewrite{lines: strings.Split(to, "\n")}
	next := 0
	keepUntil := func(end int) {
		for ; next < end; next++ {
			r.source = append(r.source, next)
		}
	}
	for _, d := range diffLines(old, r.lines) {
		keepUntil(d.Start)
		r.source = append(r.source, slices.Repeat([]int{-1}, d.ReplEnd-d.ReplStart)...)
		next = d.End
	}
	keepUntil(len(old))
	return r
}

// apply returns what replaces actual, the file's own form of the old lines.
func (r rewrite) apply(actual, ending string) string {
	old := strings.SplitAfter(actual, "\n")
	var out strings.Builder
	for i, body := range r.lines {
		own := ""
		if r.source[i] >= 0 {
			body, own = cutEnding(old[r.source[i]])
		}
		out.WriteString(body)
		switch {
		case i == len(r.lines)-1:
		case own != "":
			out.WriteString(own)
		case strings.HasSuffix(body, "\r"):
			out.WriteByte('\n')
		default:
			out.WriteString(ending)
		}
	}
	return out.String()
}

// cutEnding splits a line into its body and its \n or \r\n, if it has one.
func cutEnding(line string) (body, ending string) {
	body, ok := strings.CutSuffix(line, "\n")
	if ok {
		body = strings.TrimSuffix(body, "\r")
	}
	return body, line[len(body):]
}

// usualEnding returns the ending that most lines of text have.
func usualEnding(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// requote returns from and to with the quotes of actual, which matched from.
// A quote that the edit itself adds or changes stays as the model wrote it.
func requote(from, to, actual string) (string, string) {
	var newFrom, newTo strings.Builder
	carry := func(part string) string {
		var out strings.Builder
		for _, r := range part {
			if strings.ContainsRune(quotes, r) {
				actual = actual[strings.IndexAny(actual, quotes):]
				size, _ := nextQuote(actual)
				out.WriteString(actual[:size])
				actual = actual[size:]
			} else {
				out.WriteRune(r)
			}
		}
		newFrom.WriteString(out.String())
		return out.String()
	}
	next := 0
	for _, edit := range udiff.Strings(from, to) {
		newTo.WriteString(carry(from[next:edit.Start]) + edit.New)
		carry(from[edit.Start:edit.End])
		next = edit.End
	}
	newTo.WriteString(carry(from[next:]))
	return newFrom.String(), newTo.String()
}
