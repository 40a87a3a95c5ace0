package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/claudewire"
	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

type responsesRequest struct {
	Model     string `json:"model"`
	Stream    bool   `json:"stream"`
	Store     bool   `json:"store"`
	MaxTokens int    `json:"max_output_tokens,omitempty"`
	Reasoning struct {
		Effort  provider.Effort `json:"effort,omitempty"`
		Summary string          `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Thinking     claudewire.ThinkingConfig `json:"thinking,omitzero"` // for a gateway to Claude
	Include      []string                  `json:"include,omitempty"`
	CacheKey     string                    `json:"prompt_cache_key,omitempty"`
	CacheControl json.RawMessage           `json:"cache_control,omitempty"`
	MaxSearches  int                       `json:"max_tool_calls,omitempty"`
	callOptions
	ToolChoice   string      `json:"tool_choice,omitempty"`
	Tools        []any       `json:"tools,omitempty"`
	Instructions string      `json:"instructions,omitempty"`
	Input        [0]struct{} `json:"input"` // last, for encodeBody
}

type responsesTool struct {
	Type string `json:"type"`
	toolDefinition
	Strict *bool   `json:"strict,omitempty"` // of a function
	Format grammar `json:"format,omitzero"`  // of a custom tool
}

type searchTool struct {
	Type    string        `json:"type"`
	Filters searchFilters `json:"filters,omitzero"`
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	FileName string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

type outputPart struct {
	textPart
	Annotations [0]struct{} `json:"annotations"`
}

// Messages and calls go back without the ids of their items. With one, the
// service would insist on the reasoning that came before it.
type messageItem struct {
	Type    string       `json:"type"`
	Role    string       `json:"role"`
	Content []outputPart `json:"content"`
	Phase   string       `json:"phase,omitempty"`
}

type callItem struct {
	Type      string `json:"type"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type resultItem[Output string | []inputPart] struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output Output `json:"output"`
}

type reasoningItem struct {
	Type      string     `json:"type,omitempty"`
	ID        string     `json:"id,omitempty"`
	Summary   []textPart `json:"summary"`
	Content   []textPart `json:"content,omitempty"`
	Encrypted string     `json:"encrypted_content,omitempty"`
}

// leastOutput is the lowest max_output_tokens that the service takes.
const leastOutput = 16

func (e *encoder) encodeResponses() ([]byte, error) {
	req := e.req
	head := responsesRequest{
		Model: req.Model.ID, Stream: true, CacheKey: e.cacheKey(), CacheControl: e.cacheMarker(),
		callOptions: e.callOptions(), Instructions: strings.Join(req.System, paragraph),
	}
	if limit := cmp.Or(req.MaxTokens, req.Model.MaxOutput); limit > 0 {
		head.MaxTokens = max(limit, leastOutput)
	}
	if mayReason(req.Model.ID) {
		e.askForReasoning(&head)
	}
	if e.search != nil {
		e.askForSearch(&head)
	}
	if e.takesCustomTools() {
		e.rules |= customTools
		e.customCalls = customCalls(req)
	}
	for _, t := range req.Tools {
		if e.rules.has(customTools) && hasGrammar(t) {
			head.Tools = append(head.Tools, customTool(t))
		} else {
			head.Tools = append(head.Tools, responsesTool{Type: "function", toolDefinition: e.define(t), Strict: new(false)})
		}
	}
	return e.encodeBody(head, layout{
		encodeUser: e.encodeInput, encodeReply: e.encodeOutput,
		userOpen: `{"type":"message","role":"user","content":`, textOpen: `{"type":"input_text","text":`,
	})
}

func (e *encoder) askForReasoning(head *responsesRequest) {
	if e.optional.Allow("reasoning.encrypted_content", "include", "encrypted_content", "encrypted") {
		head.Include = append(head.Include, "reasoning.encrypted_content")
	}
	if e.req.Model.Family == provider.Claude && e.server != OpenRouter {
		head.Thinking, head.Reasoning.Effort = claudewire.Reasoning(e.req, e.optional)
		return
	}
	// The summary is asked about first, so that it goes first if an error names only reasoning.
	reasons := len(e.req.Model.Efforts) > 0 || e.server == OpenAI
	if reasons && !e.req.Thinking.Off && e.search == nil && e.optional.Allow("reasoning.summary", "summary", "summaries", "reasoning") {
		head.Reasoning.Summary = "auto"
	}
	head.Reasoning.Effort = e.effort("reasoning.effort")
}

func (e *encoder) askForSearch(head *responsesRequest) {
	head.Tools = append(head.Tools, searchTool{"web_search", e.search.filters})
	if e.optional.Allow("web_search_call.action.sources", "include", "sources") {
		head.Include = append(head.Include, "web_search_call.action.sources")
	}
	if e.optional.Allow("max_tool_calls") {
		head.MaxSearches = wire.MaxSearches
	}
	if e.optional.Allow("tool_choice") {
		head.ToolChoice = "required"
	}
}

func (e *encoder) encodeInput(out *lines, content message.Content) {
	for _, b := range content {
		if b.Type != message.ToolResultBlock {
			if text, ok := e.asText(b); ok {
				out.add(textLine, text)
			} else {
				out.add(partLine, filePart(b))
			}
			continue
		}
		resultType := "function_call_output"
		if e.customCalls[b.CallID] {
			resultType = customResultType
		}
		text, files := e.splitResult(b)
		if len(files) == 0 {
			out.add(itemLine, resultItem[string]{resultType, e.callID(b.CallID), text})
			continue
		}
		var parts []inputPart
		if text != "" {
			parts = append(parts, inputPart{Type: "input_text", Text: text})
		}
		for _, file := range files {
			parts = append(parts, filePart(file))
		}
		out.add(itemLine, resultItem[[]inputPart]{resultType, e.callID(b.CallID), parts})
	}
}

func filePart(b message.Block) inputPart {
	if b.Type == message.ImageBlock {
		return inputPart{Type: "input_image", ImageURL: dataURL(b.Source), Detail: "auto"}
	}
	return inputPart{Type: "input_file", FileName: pdfName, FileData: dataURL(b.Source)}
}

func (e *encoder) encodeOutput(out *lines, content message.Content) {
	// The service rejects reasoning that led to nothing.
	end := len(content)
	for end > 0 && content[end-1].IsThinking() {
		end--
	}
	for _, b := range content[end:] {
		if s := replayDataOf(b); s.Late && end > 0 {
			addReasoningItem(out, s, b.Text)
		}
	}
	for i, b := range content[:end] {
		switch b.Type {
		case message.TextBlock:
			m := messageItem{Type: messageType, Role: "assistant", Content: []outputPart{{textPart: textPart{"output_text", b.Text}}}}
			if i+1 < len(content) {
				m.Phase = replayDataOf(content[i+1]).Phase
			}
			out.add(itemLine, m)
		case message.ToolUseBlock:
			if e.customCalls[b.CallID] {
				out.add(itemLine, customCallItem{customCallType, e.callID(b.CallID), b.Name, gjson.GetBytes(b.Input, "input").Str})
			} else {
				out.add(itemLine, callItem{callType, e.callID(b.CallID), b.Name, argumentsOf(b)})
			}
		case message.ThinkingBlock:
			if s := replayDataOf(b); !s.Late {
				addReasoningItem(out, s, b.Text)
			}
		}
	}
}

func addReasoningItem(out *lines, s replayData, text string) {
	if s.Reasoning == nil {
		return
	}
	r := *s.Reasoning
	r.Type = reasoningType
	r.Summary = append([]textPart{}, r.Summary...) // never null
	if s.Field == reasoningTextField {
		r.Content = []textPart{{reasoningTextField, text}}
	}
	out.add(itemLine, r)
}
