package render

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/patch"
	"github.com/skiff/skiff/internal/front/tui/styled"
)

// describe returns what a call does and to what, both safe to show.
func (p *Printer) describe(c call) (verb, subject string) {
	text := func(name string) string { return OneLine(c.field(name)) }
	switch c.name {
	case "Bash":
		return "run", text("command")
	case "Read", "Edit", "Write":
		return strings.ToLower(c.name), p.Path(c.field("file_path"))
	case patch.Name:
		var paths []string
		for _, path := range patch.Paths(c.field("input")) {
			paths = append(paths, p.Path(path))
		}
		return "patch", strings.Join(paths, ", ")
	case "Glob", "Grep":
		subject = text("pattern")
		if c.field("path") != "" {
			subject += styled.Faint.Paint(" in ") + p.Path(c.field("path"))
		}
		return strings.ToLower(c.name), subject
	case "WebFetch":
		return "fetch", styled.Address(c.field("url"))
	case "WebSearch":
		return "web", text("query")
	case "Recall":
		return "recall", cmp.Or(text("query"), text("id"))
	case "TaskStop":
		return "stop", text("task_id")
	case "TodoWrite":
		return "tasks", ""
	case "AskUserQuestion":
		return "ask", text("questions.0.question")
	case "EnterPlanMode", "ExitPlanMode":
		return "plan", ""
	case "Agent", "Task":
		return "agent", titled(cmp.Or(text("name"), text("subagent_type"), "general-purpose"), text("description"))
	case "TaskCreate", "TaskUpdate", "TaskGet", "TaskList":
		return "team", Join(text("taskId"), text("subject"), text("status"), text("owner"))
	case "SendMessage":
		return "tell", titled(text("to"), text("message"))
	case "Skill":
		return "skill", strings.TrimSpace(text("skill") + " " + text("args"))
	case "ToolSearch":
		return "tools", strings.NewReplacer("select:", "", ", ", ", ", ",", ", ").Replace(text("query"))
	case "CallTool": // its name has yet to arrive
		return "call", ""
	case "NotebookEdit":
		cell := ""
		if id := text("cell_id"); id != "" {
			cell = "cell " + id
		}
		return "edit", p.Path(c.field("notebook_path")) + styled.Faint.Paint(strings.TrimRight("  "+Join(cell, text("edit_mode")), " "))
	}
	gjson.Parse(c.input).ForEach(func(_, value gjson.Result) bool {
		subject = OneLine(value.Str)
		return subject == ""
	})
	if name, ok := strings.CutPrefix(c.name, "mcp__"); ok {
		return "mcp", titled(OneLine(strings.Replace(name, "__", " ", 1)), subject)
	}
	return OneLine(c.name), subject
}

// titled returns "title: detail", or as much of it as there is.
func titled(title, detail string) string {
	if title == "" || detail == "" {
		return title + detail
	}
	return title + ": " + detail
}

// Path shows a file by its shortest name, as a link.
func (p *Printer) Path(path string) string {
	if path == "" {
		return ""
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	return styled.Link(path, OneLine(fspath.Shorten(path, p.dir, "")))
}
