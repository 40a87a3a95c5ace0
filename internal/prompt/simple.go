package prompt

import (
	_ "embed"
	"encoding/json"

	"github.com/skiff/skiff/tool"
)

//go:embed simple.md
var simple string

// Simple returns the whole system prompt for a small model. It does not name the
// folder, whose path such a model would make into names of files.
func Simple(dir string) string {
	return simple + topLevel(dir)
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
