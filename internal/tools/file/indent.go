package file

import (
	"slices"
	"strings"
)

// An indenter moves lines from the model's indentation to the file's.
type indenter struct {
	tabWidth int
	shift    int  // columns to add
	tabs     bool // whether the file indents with tabs
}

// reindent returns lines indented as actual is, given that actual matched from.
// It fails unless the two differ by no more than the width of a tab and a
// constant shift, since in some languages any other difference is one of meaning.
func reindent(lines []string, from, actual string) (moved []string, ok bool) {
	theirs, ours := strings.Split(from, "\n"), strings.Split(actual, "\n")
	skip := 0
	if !isIndented(theirs[0]) {
		skip = 1 // the match starts after the file's indent, or in mid-line
	}
	for _, tabWidth := range []int{4, 2, 8, 3} {
		in := indenter{tabWidth: tabWidth}
		if !in.learn(theirs[skip:], ours[skip:], lines) {
			continue
		}
		candidate, ragged, fits := in.move(lines[skip:])
		if fits && (!ok || !ragged) {
			moved = slices.Concat(lines[:skip], candidate)
			ok = true
			if !ragged {
				break
			}
		}
	}
	return moved, ok
}

// learn finds the shift from theirs to ours, and reports whether there is one.
func (in *indenter) learn(theirs, ours, fallback []string) bool {
	learnt := false
	sample := ""
	for i, line := range theirs {
		if isBlank(line) {
			continue
		}
		shift := in.columns(ours[i]) - in.columns(line)
		if learnt && shift != in.shift {
			return false
		}
		learnt = true
		in.shift = shift
		if sample == "" {
			sample = indentOf(ours[i])
		}
	}
	// Where the match shows no indent, the model's kind is the best guess.
	for i := 0; sample == "" && i < len(fallback); i++ {
		sample = indentOf(fallback[i])
	}
	in.tabs = strings.HasPrefix(sample, "\t")
	return true
}

// move indents lines anew. They are ragged if tabs had to be padded with spaces,
// and do not fit if one would start left of the margin.
func (in *indenter) move(lines []string) (moved []string, ragged, fits bool) {
	for _, line := range lines {
		if !isBlank(line) {
			tabs, spaces := 0, in.columns(line)+in.shift
			if spaces < 0 {
				return nil, false, false
			}
			if in.tabs {
				tabs, spaces = spaces/in.tabWidth, spaces%in.tabWidth
				ragged = ragged || spaces > 0
			}
			line = strings.Repeat("\t", tabs) + strings.Repeat(" ", spaces) + strings.TrimLeft(line, blanks)
		}
		moved = append(moved, line)
	}
	return moved, ragged, true
}

func (in *indenter) columns(line string) int {
	indent := indentOf(line)
	return len(indent) + strings.Count(indent, "\t")*(in.tabWidth-1)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

func isBlank(line string) bool { return strings.TrimLeft(line, blanks+"\r") == "" }

func isIndented(line string) bool { return indentOf(line) != "" && !isBlank(line) }
