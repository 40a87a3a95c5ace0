package secret

import (
	"iter"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// addLine learns a line of a withheld file, with the mark that a diff gives it. Few such lines are
// secrets, so their words are not masked elsewhere.
func (u *Upstream) addLine(line string) {
	content := strings.TrimLeft(line, "+- ")
	lead := strings.TrimSuffix(line, content) + strings.TrimSuffix(maskContent(content), Mask)
	a, isAssignment := parseAssignment(content)
	if isCommon(content) || isAssignment && isCommon(a.value) && !a.isSecret() {
		return // Other files have braces and ports too.
	}
	u.addPhrase(lead, strings.TrimPrefix(line, lead))
	if !u.IsCut {
		return
	}
	u.addAddresses(content)
	if isAssignment && !isPlain(a.value) && (a.isSecret() || isOpaque(a.value) || isMixed(a.value)) {
		u.addValue(a.value)
	}
}

// isMixed reports whether a value is one word with capitals and digits, as passwords are.
func isMixed(value string) bool {
	return strings.ContainsFunc(value, unicode.IsUpper) && hasDigit(value) && !strings.ContainsAny(value, " /")
}

// AddDiff learns the lines that a diff has of withheld files and, if it is cut, the passwords of its addresses.
func (u *Upstream) AddDiff(lines iter.Seq[string], withholds func(path string) bool) {
	s := newScanner(Masker{Withholds: withholds})
	for line := range lines {
		masked, _ := s.maskDiff(line)
		if s.diffWithheld && strings.HasSuffix(masked, Mask) {
			u.addLine(line[len(s.graph):])
		} else if u.IsCut && !s.diffIsFixture {
			u.addAddresses(line)
		}
	}
}

// AddSearch learns the lines that a search, which names each file, has of withheld files.
func (u *Upstream) AddSearch(lines iter.Seq[string], withholds func(path string) bool) {
	s := newScanner(Masker{Withholds: withholds})
	for line := range lines {
		if path, rest := s.cutPath(line); path != "" && s.withholds(path) {
			u.addLine(strings.TrimSpace(rest))
		}
	}
}

// maskSetting masks a changed line of a diff that gives a credential a value. One without a digit may be code.
func maskSetting(line string) string {
	found := changeMark().FindStringIndex(line)
	if found == nil {
		return line
	}
	at := found[1]
	a, ok := parseAssignment(line[at:])
	if !ok || !a.isSecret() || isCommon(a.value) || !hasDigit(a.value) || strings.ContainsAny(a.value, " ([") {
		return line
	}
	return line[:at] + a.masked(line[at:])
}

// changeMark matches the sign of a changed line, before which Read and searches may put its number.
var changeMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\d[:\t])[+-]`) })
