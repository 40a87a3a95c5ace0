package shellscan

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skiff/skiff/internal/base/match"
)

// A word is one argument, as a program would get it.
type word struct {
	text       string
	written    string // before ~ and globs were expanded; empty for a glob's later matches
	matched    bool   // a glob found it
	unexpanded bool   // it is a glob whose matches are not known
	mayBeFlag  bool   // it comes from a glob that may later match a name such as "-o"
	everything bool   // it comes from a glob for every entry of a folder
	temporary  bool   // see [File.Temporary]
	listed     bool   // it stands for any of names, which another command prints
	names      []string
}

func literal(text string) word { return word{text: text, written: text} }

func (w word) known() bool { return !strings.Contains(w.text, Unknown) }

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
	for rest := text; indexUnescaped(rest, "$") >= 0; {
		rest = rest[indexUnescaped(rest, "$")+1:]
		if after := rest + next; after != "" && strings.ContainsAny(after[:1], "=~^+") {
			a.addUnseen(lit, "zsh would expand what bash leaves alone")
			return Unknown
		}
	}
	if !quoted {
		return text
	}
	return escape(withoutBackslashes(text, true))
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
	printing := a.printing
	a.printing = false // The words within an expansion have other uses.
	defer func() { a.printing = printing }()
	switch p := part.(type) {
	case *syntax.ParamExp:
		if p.Short && strings.HasPrefix(next, "[") {
			a.addUnseen(p, arithmetic) // a subscript, to zsh
			return Unknown
		}
		modified := p.Short && len(next) > 1 && next[0] == ':' && next[1] != ' ' // as zsh's $HOME:h
		if p.Param != nil && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil && !p.Excl && !p.Length && !modified {
			value := a.variable(p.Param.Value, at)
			if value == Unknown && printing && match.Among(p.Param.Value, publicVariables) {
				return More
			}
			return value
		}
	case *syntax.ArithmExp:
		if n, ok := evaluate(p.X); ok {
			return strconv.FormatInt(n, 10)
		}
	case *syntax.CmdSubst:
		if text, ok := heredocText(p); ok && quoted {
			return text
		}
		return a.commandOutput(p, printing, at)
	case *syntax.ProcSubst:
		a.doubt(p, usesOutput)
	}
	a.search(part, at)
	return Unknown
}

const usesOutput = "it uses the output of another command"

// commandOutput returns the value of $(…). What readers print is harmless to print again.
func (a *analysis) commandOutput(p *syntax.CmdSubst, printing bool, at folders) string {
	if p.Backquotes && strings.Contains(a.text(p), `\`) {
		a.addUnseen(p, "shells differ on backslashes within backquotes")
	}
	if !printing {
		a.doubt(p, usesOutput)
	}
	switch harmless := a.substitution(p.Stmts, at); {
	case len(p.Stmts) == 1 && isBare(p.Stmts[0], "pwd"):
		return a.variable("PWD", at)
	case printing && harmless:
		return More
	}
	return Unknown
}

// wordsOrListing expands a word in a place where $(…) may give the names of files.
func (a *analysis) wordsOrListing(node *syntax.Word, at folders) []word {
	p, ok := node.Parts[0].(*syntax.CmdSubst)
	if !ok || len(node.Parts) > 1 || p.Backquotes {
		return a.words(at, node)
	}
	a.piped = false
	first := len(a.steps)
	output := a.list(p.Stmts, at).output
	addLoss(a.steps[first:], PicksLines)
	if names, ok := a.split(output, asWords); ok {
		return []word{listedWord(names)}
	}
	a.doubt(p, usesOutput)
	return []word{literal(Unknown)}
}

func (a *analysis) variable(name string, at folders) string {
	value, inLoop := a.loopValues[name]
	switch {
	case inLoop && !a.changed:
		return value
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
			if !a.spend(1) {
				return append(words, literal(Unknown))
			}
			found := a.glob(strings.ReplaceAll(a.expandTilde(pattern), quoteMark, ""), at)
			found[0].written = unescape(pattern)
			found[0].temporary = a.isTemporary(node) && !strings.Contains(pattern, "..")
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
