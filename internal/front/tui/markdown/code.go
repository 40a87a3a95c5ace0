package markdown

import (
	"strings"
	"unicode"
)

const (
	// maxLexed is how many bytes of one text are highlighted. Lexers are slow.
	maxLexed = 256 << 10
	// maxMargin is the most bytes taken off the start of a line of code.
	maxMargin = 200
)

// code is an open fenced block.
type code struct {
	fence  string
	margin string // what stood before the fence on its line
	lines  lineHighlighter
}

func (d *document) openFence(margin, text string) {
	d.code = code{fence: fenceOf(text), margin: margin[:min(len(margin), maxMargin)]}
	d.gap = true
	info := strings.TrimLeft(text[len(d.code.fence):], blanks+"{.")
	if end := strings.IndexFunc(info, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",:{}", r) }); end >= 0 {
		info = info[:end]
	}
	d.code.lines.lexer = lexerFor(info)
}

// addFenced reports whether line belongs to the open block, and if so reads it.
func (d *document) addFenced(line string) bool {
	line, within := d.code.unmargined(line)
	text := strings.Trim(line, blanks)
	if !within || indentOf(line) < codeIndent && len(text) >= len(d.code.fence) && leading(text, d.code.fence[:1]) == text {
		d.code = code{}
		d.gap = true
		return within
	}
	if d.code.lines.lexer != nil && d.lexed < maxLexed {
		d.lexed += len(d.code.lines.context) + len(line) + len(probe)
		line = d.code.lines.next(line)
	}
	d.putCode(line)
	return true
}

// unmargined removes as much of the margin as line has. Only the lack of a
// quote's mark ends the block: models often forget to indent code in a list.
func (c code) unmargined(line string) (rest string, within bool) {
	for _, mark := range c.margin {
		switch mark {
		case '>':
			line, within = strings.CutPrefix(strings.TrimLeft(line, blanks), ">")
			if !within {
				return "", false
			}
		case '\t':
			line = unindent(line, codeIndent)
		default:
			line = strings.TrimPrefix(line, " ")
		}
	}
	return line, true
}

// putCode puts out a line as it is, outside any container.
func (d *document) putCode(line string) {
	if d.markerDue(0) {
		d.put("")
	}
	if d.gap && d.started {
		d.out = append(d.out, "")
	}
	d.out = append(d.out, line)
	d.started = true
	d.gap = false
}
