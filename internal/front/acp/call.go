package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/patch"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A call is a use of a tool, as an editor shows it.
type call struct {
	id      sdk.ToolCallId
	name    string
	input   json.RawMessage
	path    string   // of its file, absolute; empty if it has none
	patched []string // the files of a patch, likewise
	title   string
	kind    sdk.ToolKind
}

func (k call) field(name string) string { return gjson.GetBytes(k.input, name).String() }

func (c *conversation) describe(b message.Block) call {
	k := call{id: sdk.ToolCallId(b.CallID), name: b.Name, input: b.Input, kind: sdk.ToolKindOther}
	if name, input := k.field("name"), k.field("input"); k.name == "CallTool" && name != "" && gjson.Valid(input) {
		k.name, k.input = name, json.RawMessage(input)
	}
	var subject string
	k.path = cmp.Or(k.field("file_path"), k.field("notebook_path"))
	if k.path != "" {
		k.path = c.absolute(k.path)
		subject = c.relative(k.path)
	}
	switch k.name {
	case "Bash":
		k.kind, k.title = sdk.ToolKindExecute, cmp.Or(k.field("command"), k.name)
		return k.legible()
	case "Read":
		k.kind = sdk.ToolKindRead
	case "Edit", "Write", "NotebookEdit":
		k.kind = sdk.ToolKindEdit
	case patch.Name:
		for _, path := range patch.PathsIn(k.input) {
			k.patched = append(k.patched, c.absolute(path))
		}
		k.kind = sdk.ToolKindEdit
		k.title = c.editTitle(k.patched)
		return k.legible()
	case "Glob", "Grep", "Recall", "ToolSearch":
		k.kind, subject = sdk.ToolKindSearch, cmp.Or(k.field("pattern"), k.field("query"))
	case "WebFetch", "WebSearch":
		k.kind, subject = sdk.ToolKindFetch, cmp.Or(k.field("url"), k.field("query"))
	case "Agent", "Task", "TodoWrite":
		k.kind, subject = sdk.ToolKindThink, k.field("description")
	case "EnterPlanMode", "ExitPlanMode":
		k.kind = sdk.ToolKindSwitchMode
	case "Skill":
		subject = k.field("skill")
	}
	k.title = strings.TrimSpace(k.name + " " + subject)
	return k.legible()
}

func (c *conversation) absolute(path string) string {
	return (&tool.Call{Dir: c.dir}).Abs(environ.Env(c.agent.Session.Env).ExpandHome(path))
}

func (c *conversation) relative(path string) string {
	return strings.TrimPrefix(path, c.dir+string(filepath.Separator))
}

// legible spells out the control characters of a title. To drop an escape sequence
// would hide part of what the user is asked to allow.
func (k call) legible() call {
	if plain.Text(k.title) != k.title {
		k.title = strconv.Quote(k.title)
	}
	return k
}

// proposal returns the change that a call would make, as far as its input tells.
func (k call) proposal() []sdk.ToolCallContent {
	switch k.name {
	case "Edit":
		return []sdk.ToolCallContent{sdk.ToolDiffContent(k.path, k.field("new_string"), k.field("old_string"))}
	case "Write":
		return []sdk.ToolCallContent{sdk.ToolDiffContent(k.path, k.field("content"))}
	}
	return nil
}

func (k call) at(line int64) (locations []sdk.ToolCallLocation) {
	switch {
	case k.path == "":
		for _, path := range k.patched {
			locations = append(locations, sdk.ToolCallLocation{Path: path})
		}
		return locations
	case line <= 0:
		return []sdk.ToolCallLocation{{Path: k.path}}
	}
	return []sdk.ToolCallLocation{{Path: k.path, Line: &line}}
}

// begin tells the editor of a call, unless it has heard of it.
func (c *conversation) begin(b message.Block) {
	if _, ok := c.calls[b.CallID]; ok {
		return
	}
	k := c.describe(b)
	c.calls[b.CallID] = k
	c.send(sdk.StartToolCall(k.id, k.title, sdk.WithStartKind(k.kind), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartRawInput(k.input),
		sdk.WithStartContent(k.proposal()), sdk.WithStartLocations(k.at(gjson.GetBytes(k.input, "offset").Int()))))
}

func (c *conversation) progress(p *message.Progress) {
	if k, ok := c.calls[p.CallID]; ok {
		c.send(sdk.UpdateToolCall(k.id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress), sdk.WithUpdateContent(verbatim(p.Text))))
	}
}

// withdrawCalls ends calls that will have no result.
func (c *conversation) withdrawCalls(ids ...string) {
	for _, id := range ids {
		c.finish(message.Block{CallID: id, IsError: true, Content: message.Content{message.Text("Withdrawn.")}}, nil)
	}
}

// followCalls relays the calls, results and plan in a message.
func (c *conversation) followCalls(e message.Event) {
	for _, b := range e.Message.Content {
		switch b.Type {
		case message.ToolUseBlock:
			c.begin(b)
		case message.ToolResultBlock:
			if effects := e.Message.Effects; effects != nil && len(effects.Files) > 0 {
				c.finishPatch(b.CallID, effects.Files)
			} else {
				c.finish(b, e.Response)
			}
		default:
		}
	}
	if effects := e.Message.Effects; effects != nil && effects.Todos != nil && e.Type != message.SubagentSpoke {
		var plan []sdk.PlanEntry
		for _, todo := range effects.Todos {
			plan = append(plan, sdk.PlanEntry{Content: todo.Content, Status: sdk.PlanEntryStatus(todo.Status), Priority: sdk.PlanEntryPriorityMedium})
		}
		c.send(sdk.UpdatePlan(plan...))
	}
}

func (c *conversation) finish(result message.Block, response json.RawMessage) {
	k, ok := c.calls[result.CallID]
	if !ok {
		return
	}
	delete(c.calls, result.CallID)
	status := sdk.ToolCallStatusCompleted
	content := verbatim(result.Content.Text())
	line := int64(0)
	switch hunks := gjson.GetBytes(response, "structuredPatch").Array(); {
	case result.IsError:
		status = sdk.ToolCallStatusFailed
	case len(hunks) > 0 && k.kind == sdk.ToolKindEdit:
		content, line = diffs(k.path, hunks), hunks[0].Get("newStart").Int()
	case k.proposal() != nil:
		content = k.proposal()
	}
	changes := []sdk.ToolCallUpdateOpt{sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)}
	if line > 0 {
		changes = append(changes, sdk.WithUpdateLocations(k.at(line)))
	}
	c.send(sdk.UpdateToolCall(k.id, changes...))
}

// diffs returns the two sides of each hunk of a unified diff.
func diffs(path string, hunks []gjson.Result) (content []sdk.ToolCallContent) {
	for _, hunk := range hunks {
		var lines []string
		for _, line := range hunk.Get("lines").Array() {
			lines = append(lines, line.Str)
		}
		content = append(content, hunkContent(path, lines))
	}
	return content
}

// hunkContent takes lines that each start with a space, - or +.
func hunkContent(path string, lines []string) sdk.ToolCallContent {
	var before, after strings.Builder
	for _, line := range lines {
		if line == "" {
			continue
		}
		if line[0] != '+' {
			before.WriteString(line[1:] + "\n")
		}
		if line[0] != '-' {
			after.WriteString(line[1:] + "\n")
		}
	}
	return sdk.ToolDiffContent(path, after.String(), before.String())
}

func markdown(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))}
}

func verbatim(text string) []sdk.ToolCallContent {
	if text == "" {
		return []sdk.ToolCallContent{}
	}
	return markdown(fence(text))
}

// fence keeps text from being read as Markdown.
func fence(text string) string { return "\n" + plain.Fence(text) }
