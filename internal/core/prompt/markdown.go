package prompt

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A scanner reads as much of Markdown as it takes to tell prose from code and
// comments.
type scanner struct {
	text string
	pos  int
	// What was last found ahead of pos, so that it is not sought again.
	blockEnd, commentEnd int
	unclosed             map[int]int // for a number of backticks, the end of the block that has no more such runs

	out     strings.Builder
	imports []string
}

// scan returns text without its HTML comments, and the paths that it imports.
// Fenced code and code spans hold neither.
func scan(text string) (clean string, imports []string) {
	s := scanner{text: text, unclosed: map[int]int{}}
	for s.pos < len(text) {
		rest := text[s.pos:]
		if s.pos == 0 || text[s.pos-1] == '\n' {
			if s.fence() || s.blockComment() {
				continue
			}
		}
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			s.keep(2)
		case rest[0] == '`':
			s.codeSpan()
		case rest[0] == '@':
			s.mention()
		case strings.HasPrefix(rest, "<!--") && s.findCommentEnd() <= s.findBlockEnd():
			s.pos = s.commentEnd
		default:
			s.keep(1)
		}
	}
	return s.out.String(), s.imports
}

func (s *scanner) keep(n int) {
	s.out.WriteString(s.text[s.pos : s.pos+n])
	s.pos += n
}

// line returns what is left of the current line, with its newline.
func (s *scanner) line() string {
	for line := range strings.Lines(s.text[s.pos:]) {
		return line
	}
	return ""
}

// fence keeps a fenced block, if the current line opens one.
func (s *scanner) fence() bool {
	marker := fenceMarker(s.line())
	if marker == "" {
		return false
	}
	s.keep(len(s.line()))
	for line := range strings.Lines(s.text[s.pos:]) {
		s.keep(len(line))
		if bare := strings.Trim(line, " \t\n>"); strings.HasPrefix(bare, marker) && strings.Trim(bare, marker[:1]) == "" {
			break
		}
	}
	return true
}

// fenceMarker returns the backticks or tildes with which a line opens a fence,
// also in a list or a quote.
func fenceMarker(line string) string {
	line = strings.TrimLeft(line, " \t>-+*0123456789.)")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "" // a code span
	}
	return line[:len(line)-len(info)]
}

// blockComment drops a comment that starts the current line. Unlike one amid
// prose, it may run over blank lines.
func (s *scanner) blockComment() bool {
	if !strings.HasPrefix(strings.TrimLeft(s.line(), " \t"), "<!--") || s.findCommentEnd() > len(s.text) {
		return false
	}
	s.pos = s.commentEnd
	if rest := s.line(); strings.TrimSpace(rest) == "" {
		s.pos += len(rest)
	}
	return true
}

// findCommentEnd returns where the next --> ends: past the text if there is none.
func (s *scanner) findCommentEnd() int {
	if s.commentEnd-len("-->") < s.pos {
		before, _, _ := strings.Cut(s.text[s.pos:], "-->")
		s.commentEnd = s.pos + len(before) + len("-->")
	}
	return s.commentEnd
}

// findBlockEnd returns where the current paragraph or list item ends.
func (s *scanner) findBlockEnd() int {
	if s.blockEnd <= s.pos {
		s.blockEnd = s.pos + len(s.line())
		for line := range strings.Lines(s.text[s.blockEnd:]) {
			if startsBlock(line) {
				break
			}
			s.blockEnd += len(line)
		}
	}
	return s.blockEnd
}

func startsBlock(line string) bool {
	word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return strings.Trim(word, "#-+*") == "" || strings.TrimLeft(word, "0123456789") == "." || fenceMarker(line) != ""
}

// codeSpan keeps a run of backticks, and all up to an equal run if there is one.
func (s *scanner) codeSpan() {
	block := s.text[s.pos:s.findBlockEnd()]
	rest := strings.TrimLeft(block, "`")
	opening := len(block) - len(rest)
	for s.unclosed[opening] != s.blockEnd {
		i := strings.IndexByte(rest, '`')
		if i < 0 {
			s.unclosed[opening] = s.blockEnd
			break
		}
		run := rest[i:]
		rest = strings.TrimLeft(run, "`")
		if len(run)-len(rest) == opening {
			s.keep(len(block) - len(rest))
			return
		}
	}
	s.keep(opening)
}

// mention keeps an @, and notes the path after it unless it is inside a word,
// as in an e-mail address.
func (s *scanner) mention() {
	previous, _ := utf8.DecodeLastRuneInString(s.text[:s.pos])
	startsWord := s.pos == 0 || unicode.IsSpace(previous) || strings.ContainsRune(`([*"'|>:“‘（：`, previous)
	s.keep(1)
	if !startsWord {
		return
	}
	word := s.text[s.pos:]
	for i, r := range word {
		escaped := r == ' ' && strings.HasSuffix(word[:i], `\`)
		if unicode.IsSpace(r) && !escaped || strings.ContainsRune("`<#,;|]”（），。、；", r) {
			word = word[:i]
			break
		}
	}
	s.keep(len(word))
	if path := strings.TrimRightFunc(word, unicode.IsPunct); path != "" {
		s.imports = append(s.imports, strings.ReplaceAll(path, `\ `, " "))
	}
}

// Mentions returns the paths that text names with @, outside code.
func Mentions(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	_, paths := scan(text)
	return paths
}
