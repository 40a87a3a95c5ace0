package script

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is one argument, as a program would get it.
type word struct {
	text    string
	written string // before ~ and globs were expanded; empty for a glob's later matches
	matched bool   // a glob found it
	wild    bool   // it is a glob whose matches are not known
	loose   bool   // it comes of a glob that may yet match a name such as "-o"
	sweep   bool   // it comes of a glob for all in a folder
}

func literal(text string) word { return word{text: text, written: text} }

func (w word) known() bool { return !strings.Contains(w.text, Unknown) }

// quoteMark notes in a pattern where quotes began, since even empty ones matter.
const quoteMark = "\x01"

const special = `\*?[]{},~`

func escape(text string) string {
	if !strings.ContainsAny(text, special) {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// unescape turns a pattern into the text that it is when nothing expands.
func unescape(pattern string) string {
	if !strings.ContainsAny(pattern, `\`+quoteMark) {
		return pattern
	}
	var b strings.Builder
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		if pattern[i] != quoteMark[0] {
			b.WriteByte(pattern[i])
		}
	}
	return b.String()
}

// indexBare returns where in a pattern the first of chars stands unescaped, or -1.
func indexBare(pattern, chars string) int {
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, pattern[i]) >= 0 {
			return i
		}
	}
	return -1
}

// pattern substitutes a word's variables and commands. In the result, backslashes
// protect all that was quoted from brace, tilde and glob expansion.
func (a *analysis) pattern(w *syntax.Word, at folders) string {
	if w == nil {
		return ""
	}
	return a.parts(w.Parts, false, at)
}

func (a *analysis) parts(parts []syntax.WordPart, quoted bool, at folders) string {
	var b strings.Builder
	for i, part := range parts {
		var next string
		if i+1 < len(parts) {
			if lit, ok := parts[i+1].(*syntax.Lit); ok {
				next = lit.Value
			}
		}
		switch p := part.(type) {
		case *syntax.Lit:
			b.WriteString(a.plain(p, next, quoted))
		case *syntax.SglQuoted:
			b.WriteString(quoteMark + escape(singleQuoted(p)))
		case *syntax.DblQuoted:
			if p.Dollar {
				b.WriteString(Unknown)
			}
			b.WriteString(quoteMark + a.parts(p.Parts, true, at))
		default:
			value := a.substitute(p, next, quoted, at)
			if !quoted && strings.ContainsAny(value, " \t\n*?[") {
				value = Unknown
			}
			b.WriteString(escape(value))
		}
	}
	return b.String()
}

// plain returns literal text as a pattern.
func (a *analysis) plain(lit *syntax.Lit, next string, quoted bool) string {
	text := lit.Value
	for rest := text; indexBare(rest, "$") >= 0; {
		rest = rest[indexBare(rest, "$")+1:]
		if after := rest + next; after != "" && strings.ContainsAny(after[:1], "=~^+") {
			a.blind(lit, "zsh would expand what bash leaves alone")
			return Unknown
		}
	}
	if !quoted {
		return text
	}
	if strings.Contains(text, `\`) {
		text = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`").Replace(text)
	}
	return escape(text)
}

func singleQuoted(q *syntax.SglQuoted) string {
	if !q.Dollar {
		return q.Value
	}
	text := strings.NewReplacer(`\\`, Unknown, `\n`, "\n", `\t`, "\t", `\r`, "\r").Replace(q.Value)
	if strings.Contains(text, `\`) {
		return Unknown
	}
	return text
}

// substitute returns the value of an expansion, which the text next follows.
func (a *analysis) substitute(part syntax.WordPart, next string, quoted bool, at folders) string {
	switch p := part.(type) {
	case *syntax.ParamExp:
		if p.Short && strings.HasPrefix(next, "[") {
			a.blind(p, arithmetic) // a subscript, to zsh
			return Unknown
		}
		modified := p.Short && len(next) > 1 && next[0] == ':' && next[1] != ' ' // as zsh's $HOME:h
		if p.Param != nil && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil && !p.Excl && !p.Length && !modified {
			return a.variable(p.Param.Value, at)
		}
	case *syntax.ArithmExp:
		if n, ok := evaluate(p.X); ok {
			return strconv.FormatInt(n, 10)
		}
	case *syntax.CmdSubst:
		if text, ok := heredocText(p); ok && quoted {
			return text
		}
		a.doubt(p, "it uses the output of another command")
		if p.Backquotes && strings.Contains(a.text(p), `\`) {
			a.blind(p, "shells differ on backslashes within backquotes")
		}
		if a.search(p, at); len(p.Stmts) == 1 && isBare(p.Stmts[0], "pwd") {
			return a.variable("PWD", at)
		}
		return Unknown
	case *syntax.ProcSubst:
		a.doubt(p, "it uses the output of another command")
	}
	a.search(part, at)
	return Unknown
}

func (a *analysis) variable(name string, at folders) string {
	switch {
	case name == "HOME":
		return a.homeOrUnknown()
	case name == "PWD" && len(at) == 1 && at.known() && !a.reassigned:
		return at[0]
	case name == "?":
		return "0" // one number is as harmless as another
	}
	return Unknown
}

func (a *analysis) homeOrUnknown() string {
	if a.home == "" || a.reassigned {
		return Unknown
	}
	return a.home
}

// isBare reports whether a statement runs a program with no arguments.
func isBare(s *syntax.Stmt, program string) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && !s.Background && len(call.Assigns) == 0 && len(call.Args) == 1 && call.Args[0].Lit() == program
}

// words expands the words of a command.
func (a *analysis) words(at folders, nodes ...*syntax.Word) []word {
	var words []word
	for _, node := range nodes {
		for _, pattern := range expandBraces(a.pattern(node, at)) {
			if !a.afford(1) {
				return append(words, literal(Unknown))
			}
			found := a.glob(strings.ReplaceAll(a.expandTilde(pattern), quoteMark, ""), at)
			found[0].written = unescape(pattern)
			words = append(words, found...)
		}
	}
	return words
}

func (a *analysis) expandTilde(pattern string) string {
	switch {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		return escape(a.homeOrUnknown()) + pattern[1:]
	case strings.HasPrefix(strings.TrimLeft(pattern, quoteMark), "~"):
		return Unknown + strings.TrimLeft(pattern, quoteMark)[1:]
	}
	return pattern
}

const maxAlternatives = 256

// expandBraces expands lists such as {a,b}. It leaves unknown those that are
// nested, sequences, and whatever shells differ on.
func expandBraces(pattern string) []string {
	heads := []string{""}
	for {
		open := indexBare(pattern, "{")
		if open < 0 || indexBare(pattern[open:], "}") < 0 {
			break
		}
		end := open + indexBare(pattern[open:], "}")
		body, rest := pattern[open+1:end], pattern[end+1:]
		items := splitBare(body, ",")
		if len(items) == 1 {
			items[0] = "{" + body + "}"
		}
		comma := indexBare(rest, ",")
		reopens := len(items) == 1 && comma >= 0 && indexBare(rest[comma:], "}") >= 0
		if reopens || indexBare(body, "{") >= 0 || len(items) == 1 && strings.Contains(body, "..") ||
			len(heads)*len(items) > maxAlternatives || len(heads[0]) > MaxLength {
			pattern = pattern[:open] + Unknown
			break
		}
		var longer []string
		for _, head := range heads {
			for _, item := range items {
				longer = append(longer, head+pattern[:open]+item)
			}
		}
		heads, pattern = longer, rest
	}
	for i := range heads {
		if heads[i] += pattern; heads[i] == "" {
			heads[i] = Unknown // bash drops an empty word, and zsh keeps it
		}
	}
	return heads
}

func splitBare(pattern, separator string) []string {
	var pieces []string
	for i := indexBare(pattern, separator); i >= 0; i = indexBare(pattern, separator) {
		pieces, pattern = append(pieces, pattern[:i]), pattern[i+1:]
	}
	return append(pieces, pattern)
}
