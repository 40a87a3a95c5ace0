package openai

import (
	"cmp"
	"slices"
	"strings"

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
	Include      []string        `json:"include,omitempty"`
	CacheKey     string          `json:"prompt_cache_key,omitempty"`
	Tools        []responsesTool `json:"tools,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Input        [0]struct{}     `json:"input"` // last, for encodeBody
}

type responsesTool struct {
	Type string `json:"type"`
	toolDefinition
	Strict bool `json:"strict"`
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

func (p *Provider) encodeResponses(req *provider.Request) ([]byte, error) {
	head := responsesRequest{Model: req.Model.ID, Stream: true, CacheKey: req.CacheKey, Instructions: strings.Join(req.System, paragraph)}
	if limit := cmp.Or(req.MaxTokens, req.Model.MaxOutput); limit > 0 {
		head.MaxTokens = max(limit, leastOutput)
	}
	if mayReason(req.Model.ID) {
		head.Include = []string{"reasoning.encrypted_content"}
		head.Reasoning.Effort = effortFor(req, true)
		if (len(req.Model.Efforts) > 0 || p.server == OpenAI) && !req.Thinking.Off && !p.unverified.Load() {
			head.Reasoning.Summary = "auto"
		}
	}
	for _, t := range req.Tools {
		head.Tools = append(head.Tools, responsesTool{Type: "function", toolDefinition: p.define(t)})
	}
	return p.encodeBody(head, req.Messages, layout{
		encodeUser: p.encodeInput, encodeReply: encodeOutput,
		userOpen: `{"type":"message","role":"user","content":`, textOpen: `{"type":"input_text","text":`,
	})
}

// mayReason is false for the models that reject any mention of reasoning.
func mayReason(id string) bool {
	return !slices.ContainsFunc([]string{"gpt-3", "gpt-4", "chatgpt-", "-chat-latest"}, func(s string) bool { return strings.Contains(id, s) })
}

func (p *Provider) encodeInput(out *lines, content message.Content) {
	const resultType = "function_call_output"
	for _, b := range content {
		if b.Type != message.ToolResultBlock {
			if text, ok := p.asText(b); ok {
				out.add(textLine, text)
			} else {
				out.add(partLine, filePart(b))
			}
			continue
		}
		text, files := p.splitResult(b)
		if len(files) == 0 {
			out.add(itemLine, resultItem[string]{resultType, b.CallID, text})
			continue
		}
		var parts []inputPart
		if text != "" {
			parts = append(parts, inputPart{Type: "input_text", Text: text})
		}
		for _, file := range files {
			parts = append(parts, filePart(file))
		}
		out.add(itemLine, resultItem[[]inputPart]{resultType, b.CallID, parts})
	}
}

func filePart(b message.Block) inputPart {
	if b.Type == message.ImageBlock {
		return inputPart{Type: "input_image", ImageURL: dataURL(b.Source), Detail: "auto"}
	}
	return inputPart{Type: "input_file", FileName: pdfName, FileData: dataURL(b.Source)}
}

func encodeOutput(out *lines, content message.Content) {
	// The service rejects reasoning that led to nothing.
	end := len(content)
	for end > 0 && content[end-1].IsThinking() {
		end--
	}
	for i, b := range content[:end] {
		switch b.Type {
		case message.TextBlock:
			m := messageItem{Type: messageType, Role: "assistant", Content: []outputPart{{textPart: textPart{"output_text", b.Text}}}}
			if i+1 < len(content) {
				m.Phase = sealOf(content[i+1]).Phase
			}
			out.add(itemLine, m)
		case message.ToolUseBlock:
			out.add(itemLine, callItem{callType, b.CallID, b.Name, argumentsOf(b)})
		case message.ThinkingBlock:
			if s := sealOf(b); s.Reasoning != nil {
				r := *s.Reasoning
				r.Type, r.Summary = reasoningType, append([]textPart{}, r.Summary...) // never null
				if s.Field == reasoningTextField {
					r.Content = []textPart{{reasoningTextField, b.Text}}
				}
				out.add(itemLine, r)
			}
		}
	}
}
