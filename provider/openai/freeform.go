package openai

import (
	"slices"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A tool with a grammar goes to OpenAI as a custom tool, whose input the model writes as
// plain text with no escapes. Outside this package the call is an ordinary one, whose
// input has that text as "input".

const (
	customCallType   = "custom_tool_call"
	customResultType = "custom_tool_call_output"
)

// These surround the text of a custom call to make its JSON input.
const (
	customInputOpen  = `{"input":"`
	customInputClose = `"}`
)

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

// takesCustomTools is true only at OpenAI, as other servers may lack custom tools.
func (e *encoder) takesCustomTools() bool {
	model := e.req.Model
	return e.server == OpenAI && model.Family == provider.GPT && mayReason(model.ID) &&
		slices.ContainsFunc(e.req.Tools, hasGrammar) && e.optional.Allow("custom tools", "custom", "format", "grammar", customCallType)
}

func hasGrammar(t provider.Tool) bool { return t.Grammar != "" }

func customTool(t provider.Tool) responsesTool {
	return responsesTool{
		Type:           "custom",
		toolDefinition: toolDefinition{Name: t.Name, Description: t.Description + paragraph + "Send the input as plain text, not as JSON."},
		Format:         grammar{"grammar", "lark", t.Grammar},
	}
}

// customCalls returns the ids of the calls of custom tools, whose results have a type
// of their own.
func customCalls(req *provider.Request) map[string]bool {
	custom := map[string]bool{}
	for _, t := range req.Tools {
		if hasGrammar(t) {
			custom[t.Name] = true
		}
	}
	ids := map[string]bool{}
	for _, m := range req.Messages {
		for i := range m.Content {
			if b := &m.Content[i]; b.Type == message.ToolUseBlock && custom[b.Name] {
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
