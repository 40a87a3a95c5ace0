package markdown

import (
	"archive/zip"
	"cmp"
	_ "embed"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
)

//go:generate go test -run LexerArchive . -write

// lexerArchive holds chroma's definitions of [languages], their licence, and an index
// that saves parsing them all. Importing chroma's package of every lexer instead would
// add over 2 MB to the binary.
//
//go:embed lexers.zip
var lexerArchive string

// lexerFor returns the lexer for a language's name, an extension or a file's name, or nil.
func lexerFor(language string) chroma.Lexer {
	if language == "" {
		return nil
	}
	known := lexersByName()
	language = strings.ToLower(language)
	return cmp.Or(known[language], known[strings.TrimPrefix(path.Ext(language), ".")])
}

// lexersByName stands in for [chroma.LexerRegistry.Get], which is slow to try a name
// that it does not know against every pattern of every lexer.
var lexersByName = sync.OnceValue(func() map[string]chroma.Lexer {
	lexers, err := openLexers()
	if err != nil {
		return nil // code is then shown plain
	}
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
// Run go generate after changing the list.
const languages = "Bash,Bash Session,Batchfile,C,C#,C++,Clojure,CMake,CSS,Dart,Diff,Docker,Elixir,Erlang,Fish," +
	"Go,GraphQL,Groovy,Haskell,HCL,HTML,INI,Java,JavaScript,JSON,Julia,Kotlin,Lua,Makefile,MySQL,Nix," +
	"Objective-C,OCaml,Perl,PHP,PowerShell,Protocol Buffer,Python,R,react,Ruby,Rust,Scala,SCSS,SQL,Swift," +
	"Terraform,TOML,TypeScript,XML,YAML,Zig"

// openLexers registers the lexers in the archive. Each reads its rules when first used.
func openLexers() (*chroma.LexerRegistry, error) {
	archive, err := zip.NewReader(strings.NewReader(lexerArchive), int64(len(lexerArchive)))
	if err != nil {
		return nil, err
	}
	index, err := fs.ReadFile(archive, "index.json")
	if err != nil {
		return nil, err
	}
	var configs map[string]*chroma.Config // by file name
	if err := json.Unmarshal(index, &configs); err != nil {
		return nil, err
	}
	registry := chroma.NewLexerRegistry()
	for _, file := range slices.Sorted(maps.Keys(configs)) {
		lexer, err := chroma.NewXMLLexerFromConfig(configs[file], archive, file)
		if err != nil {
			return nil, err
		}
		registry.Register(lexer)
	}
	return registry, nil
}
