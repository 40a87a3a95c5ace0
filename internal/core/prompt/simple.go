package prompt

import (
	_ "embed"
	"encoding/json"
	"io/fs"
	"path"
	"slices"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/tool"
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

// SimpleTool returns one of skiff's tools as a small model is told of it. Such a model
// fills in every parameter that it is shown, so few of the optional ones are.
func SimpleTool(spec tool.Spec) tool.Spec {
	describe := func(description, required, properties string) {
		spec.Description = description
		spec.Schema = json.RawMessage(`{"type":"object","required":[` + required + `],"properties":{` + properties + `}}`)
	}
	switch spec.Name {
	case "Bash":
		describe("Run a shell command.", `"command"`, `"command":{"type":"string"}`)
	case "Read":
		describe("Read a file.", `"file_path"`, `"file_path":{"type":"string"},"offset":{"type":"integer"}`)
	case "Edit":
		describe("Replace lines in a file that you have read.", `"file_path","old_string","new_string"`, `"file_path":{"type":"string"},`+
			`"old_string":{"type":"string","description":"The wrong line, copied exactly"},`+
			`"new_string":{"type":"string","description":"The corrected line"}`)
	case "Write":
		describe("Create a file.", `"file_path","content"`, `"file_path":{"type":"string"},"content":{"type":"string"}`)
	case "Recall":
		describe("Get back a result that was cleared.", `"id"`, `"id":{"type":"string"}`)
	}
	return spec
}
