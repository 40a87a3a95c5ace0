package openai

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// OpenAI's models learnt to write a patch as plain text, the input of a custom tool.
// That needs no escapes, and a grammar holds it to the format. Outside this package the
// call is an ordinary one, whose input has the patch as "input".

const (
	patchName        = "apply_patch"
	customCallType   = "custom_tool_call"
	customResultType = "custom_tool_call_output"
)

// The JSON around the text of a patch.
const (
	patchOpen  = `{"input":"`
	patchClose = `"}`
)

const patchGrammar = `start: "*** Begin Patch" LF section+ "*** End Patch" LF?
section: add | delete | update
add: "*** Add File: " TEXT LF ("+" TEXT? LF)*
delete: "*** Delete File: " TEXT LF
update: "*** Update File: " TEXT LF move? (anchor | line)* last?
move: "*** Move to: " TEXT LF
anchor: "@@" TEXT? LF
line: (" " | "-" | "+") TEXT? LF
last: "*** End of File" LF
TEXT: /.+/
%import common.LF
`

type grammar struct {
	Type       string `json:"type"`
	Syntax     string `json:"syntax"`
	Definition string `json:"definition"`
}

type customCallItem struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Name   string `json:"name"`
	Input  string `json:"input"`
}

// takesFreeformPatch is true only at OpenAI, as other servers may lack custom tools.
func (e *encoder) takesFreeformPatch() bool {
	model := e.req.Model
	return e.server == OpenAI && model.Family == provider.GPT && mayReason(model.ID) &&
		slices.ContainsFunc(e.req.Tools, isPatchTool) && e.optional.Allow("custom tools", "custom", "format", "grammar", customCallType)
}

// isPatchTool leaves alone a program's own tool of that name, if it takes other input.
func isPatchTool(t provider.Tool) bool {
	return t.Name == patchName && gjson.GetBytes(t.Schema, "properties.@keys").Raw == `["input"]`
}

func customPatchTool(t provider.Tool) responsesTool {
	return responsesTool{
		Type:           "custom",
		toolDefinition: toolDefinition{Name: t.Name, Description: t.Description + paragraph + "Send the patch as plain text, not as JSON."},
		Format:         grammar{"grammar", "lark", patchGrammar},
	}
}

// patchCalls returns the ids of the calls of apply_patch, whose results have a type of
// their own.
func patchCalls(messages []*provider.Message) map[string]bool {
	ids := map[string]bool{}
	for _, m := range messages {
		for i := range m.Content {
			if b := &m.Content[i]; b.Type == message.ToolUseBlock && b.Name == patchName {
				ids[b.CallID] = true
			}
		}
	}
	return ids
}

// escapeJSON returns text as it stands between the quotes of a JSON string.
func escapeJSON(text string) string {
	quoted := jsonc.Encode(text)
	return string(quoted[1 : len(quoted)-1])
}
