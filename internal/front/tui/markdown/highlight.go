package markdown

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/skiff/skiff/internal/front/tui/styled"
)

// The lengths in bytes past which text is left plain: a line in a stream, and a
// whole text.
const (
	maxLine = 1 << 10
	maxCode = 16 << 10
)

// Highlight returns the styled, unwrapped lines of untrusted code in a language
// given by name or file extension. Since it is for code that someone must
// approve, it hides nothing: see [styled.Reveal].
func Highlight(code, language string) []string {
	code = styled.Reveal(strings.TrimSuffix(code, "\n"))
	lexer := lexerFor(language)
	if lexer == nil || len(code) > maxCode {
		return strings.Split(code, "\n")
	}
	return strings.Split(paint(code, kinds(lexer, code+"\n")), "\n")
}

// lexerFor returns the lexer for a language's name, an extension or a file's name, or nil.
func lexerFor(language string) chroma.Lexer {
	if language == "" {
		return nil
	}
	known := lexersByName()
	language = strings.ToLower(language)
	return cmp.Or(known[language], known[strings.TrimPrefix(path.Ext(language), ".")])
}

// lexersByName stands in for [lexers.Get], which takes milliseconds to try a name
// that it does not know against every pattern of every lexer.
var lexersByName = sync.OnceValue(func() map[string]chroma.Lexer {
	byFile, byName := map[string]chroma.Lexer{}, map[string]chroma.Lexer{}
	for _, language := range slices.Backward(strings.Split(languages, ",")) { // the first to claim a name keeps it
		lexer := lexers.Get(language)
		for _, pattern := range lexer.Config().Filenames {
			byFile[strings.ToLower(strings.TrimPrefix(pattern, "*."))] = lexer
		}
		for _, name := range append([]string{language}, lexer.Config().Aliases...) {
			byName[strings.ToLower(name)] = lexer
		}
	}
	maps.Copy(byFile, byName)
	return byFile
})

// languages names the lexers that are used. A lexer cannot be interrupted, and
// some of the rarer ones never return from broken code. Those that call on any
// other by name, as Markdown's does, are left out for the same reason.
const languages = "Bash,Bash Session,Batchfile,C,C#,C++,Clojure,CMake,CSS,Dart,Diff,Docker,Elixir,Erlang,Fish," +
	"Go,GraphQL,Groovy,Haskell,HCL,HTML,INI,Java,JavaScript,JSON,Julia,Kotlin,Lua,Makefile,MySQL,Nix," +
	"Objective-C,OCaml,Perl,PHP,PowerShell,Protocol Buffer,Python,R,react,Ruby,Rust,Scala,SCSS,SQL,Swift," +
	"Terraform,TOML,TypeScript,XML,YAML,Zig"

// A lineHighlighter styles code a line at a time. A lexer cannot be resumed, so
// it is shown again the lines that opened a string or comment that is still open.
type lineHighlighter struct {
	lexer   chroma.Lexer
	context string
}

// probe is lexed after each line. It closes any open string or comment, which a lexer
// recognises only once closed. The kind of token of its x tells whether one was open.
const probe = "\nx */ --> ` \"\"\"\n"

func (h *lineHighlighter) next(line string) string {
	if len(line) > maxLine {
		return line
	}
	found := kinds(h.lexer, h.context+line+probe)[len(h.context):]
	switch x := found[len(line)+1]; {
	case !x.InSubCategory(chroma.String) && (!x.InCategory(chroma.Comment) || x.InSubCategory(chroma.CommentPreproc)):
		h.context = ""
	case h.context == "":
		h.context = line + "\n"
	}
	return paint(line, found)
}

// kinds returns the kind of token that each byte of text is in. What is shown is
// always text itself, so a lexer that drops or adds bytes can only spoil the colours.
func kinds(lexer chroma.Lexer, text string) []chroma.TokenType {
	found := make([]chroma.TokenType, len(text))
	tokens, err := lexer.Tokenise(nil, text)
	if err != nil {
		return found
	}
	at, idle := 0, 0
	for token := range tokens {
		idle++
		if token.Value != "" {
			idle = 0
		}
		if idle > maxLine || !strings.HasPrefix(text[at:], token.Value) {
			break
		}
		for range len(token.Value) {
			found[at] = token.Type
			at++
		}
	}
	return found
}

func paint(text string, kinds []chroma.TokenType) string {
	var out strings.Builder
	for start, end := 0, 0; start < len(text); start = end {
		style := styleOf(kinds[start])
		for end < len(text) && text[end] != '\n' && styleOf(kinds[end]) == style {
			end++
		}
		out.WriteString(style.Paint(text[start:end]))
		if end < len(text) && text[end] == '\n' {
			out.WriteByte('\n')
			end++
		}
	}
	return out.String()
}

func styleOf(kind chroma.TokenType) styled.Style {
	switch {
	case kind == chroma.KeywordType, kind == chroma.KeywordConstant, kind == chroma.NameAttribute, kind == chroma.GenericSubheading,
		kind.InSubCategory(chroma.Number), kind.InSubCategory(chroma.NameVariable):
		return styled.Cyan
	case kind.InCategory(chroma.Keyword), kind.InSubCategory(chroma.CommentPreproc), kind == chroma.OperatorWord, kind == chroma.NameDecorator:
		return styled.Magenta
	case kind.InSubCategory(chroma.NameFunction), kind.InSubCategory(chroma.NameBuiltin), kind == chroma.NameClass, kind == chroma.NameTag:
		return styled.Blue
	case kind.InSubCategory(chroma.String), kind == chroma.GenericInserted:
		return styled.Green
	case kind.InCategory(chroma.Comment), kind == chroma.GenericPrompt:
		return styled.Faint
	case kind == chroma.GenericDeleted:
		return styled.Red
	case kind == chroma.GenericHeading:
		return styled.Bold
	}
	return styled.Plain
}
