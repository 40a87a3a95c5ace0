package prompt

import (
	_ "embed"
	"io/fs"
	"path"
	"slices"

	"github.com/skiff/skiff/internal/base/environ"
)

//go:embed simple.md
var simple string

// Simple returns the whole system prompt for a small model. It does not name the
// folder, whose path such a model would make into names of files.
func Simple(env environ.Env, dir string) string {
	return simple + topLevel(dir) + field("The tests probably run with", testCommand(env, dir))
}

// testCommand returns the usual command for a kind of project, or "". A small model
// would guess one that runs no test, and take its silence for success.
func testCommand(env environ.Env, dir string) string {
	python := "python3 -m unittest"
	if _, err := env.LookPath("pytest"); err == nil {
		python = "pytest -q"
	}
	entries, _ := readDir(dir) // a folder that cannot be read gives no hint
	for _, kind := range []struct{ pattern, command string }{
		{"go.mod", "go test ./..."},
		{"Cargo.toml", "cargo test"},
		{"package.json", "npm test"},
		{"pom.xml", "mvn -q test"},
		{"gradlew", "./gradlew test"},
		{"pyproject.toml", python},
		{"*.py", python},
	} {
		matches := func(entry fs.DirEntry) bool {
			ok, _ := path.Match(kind.pattern, entry.Name())
			return ok
		}
		if slices.ContainsFunc(entries, matches) {
			return kind.command
		}
	}
	return ""
}
