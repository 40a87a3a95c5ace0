package openai

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	maxCallID = 40
	// unsigned is what Gemini takes for the signature of a call that it did not make.
	unsigned = "skip_thought_signature_validator"
	// filesFollow is the result of a call that returned nothing but files.
	filesFollow = "(The result is attached to the next message.)"
)

type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Effort              provider.Effort `json:"reasoning_effort,omitempty"`
	CacheKey            string          `json:"prompt_cache_key,omitempty"`
	CacheControl        json.RawMessage `json:"cache_control,omitempty"`
	Tools               []chatTool      `json:"tools,omitempty"`
	ToolChoice          string          `json:"tool_choice,omitempty"`
	ParallelCalls       *bool           `json:"parallel_tool_calls,omitempty"`
	Messages            []chatMessage   `json:"messages"` // last, for encodeBody
}

type chatTool struct {
	Type     string         `json:"type"`
	Function toolDefinition `json:"function"`
}

type chatMessage struct {
	Role             string            `json:"role"`
	CallID           string            `json:"tool_call_id,omitempty"`
	Content          *string           `json:"content,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	Details          []json.RawMessage `json:"reasoning_details,omitempty"`
	Calls            []chatCall        `json:"tool_calls,omitempty"`
}

type chatCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function function     `json:"function"`
	Extra    extraContent `json:"extra_content,omitzero"`
}

type chatFile struct {
	Type  string `json:"type"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file,omitzero"`
}

func (p *Provider) encodeChat(req *provider.Request) ([]byte, error) {
	head := chatRequest{Model: req.Model.ID, Stream: true, Effort: effortFor(req, p.quirks.takesEffort), Messages: []chatMessage{}}
	head.StreamOptions.IncludeUsage = true
	if limit := cmp.Or(req.MaxTokens, req.Model.MaxOutput); p.quirks.maxCompletionTokens {
		head.MaxCompletionTokens = limit
	} else {
		head.MaxTokens = limit
	}
	if p.quirks.takesCacheKey {
		head.CacheKey = req.CacheKey
	}
	// Claude caches only when asked to.
	if p.server == OpenRouter && strings.HasPrefix(req.Model.ID, "anthropic/") && len(req.CachePoints) > 0 {
		head.CacheControl = json.RawMessage(`{"type":"ephemeral"}`)
	}
	for _, t := range req.Tools {
		head.Tools = append(head.Tools, chatTool{Type: "function", Function: p.define(t)})
	}
	if req.MustCall && len(req.Tools) > 0 {
		head.ToolChoice = "required"
	}
	if req.OneCall && len(req.Tools) > 0 {
		head.ParallelCalls = new(false)
	}
	// Many templates take only one system message, and only at the start.
	if len(req.System) > 0 {
		head.Messages = append(head.Messages, chatMessage{Role: "system", Content: new(strings.Join(req.System, paragraph))})
	}
	return p.encodeBody(head, req.Messages, layout{
		encodeUser: p.encodeChatUser, encodeReply: p.encodeChatReply,
		userOpen: `{"role":"user","content":`, textOpen: `{"type":"text","text":`, plainText: true,
	})
}

func (p *Provider) encodeChatUser(out *lines, content message.Content) {
	for _, b := range content {
		switch text, isText := p.asText(b); {
		case b.Type == message.ToolResultBlock:
			id := p.chatCallID(b.CallID)
			text, files := p.splitResult(b)
			if len(files) > 0 {
				text = cmp.Or(text, filesFollow)
				out.add(textLine, "Attached to the result of call "+id+":")
				p.encodeChatUser(out, files)
			}
			out.add(itemLine, chatMessage{Role: "tool", CallID: id, Content: &text})
		case isText:
			out.add(textLine, text)
		case b.Type == message.ImageBlock:
			part := chatFile{Type: "image_url"}
			part.Image.URL = dataURL(b.Source)
			out.add(partLine, part)
		default:
			part := chatFile{Type: "file"}
			part.File.Name, part.File.Data = pdfName, dataURL(b.Source)
			out.add(partLine, part)
		}
	}
}

func (p *Provider) encodeChatReply(out *lines, content message.Content) {
	m := chatMessage{Role: "assistant"}
	var texts []string
	var reasoning, reasoningContent strings.Builder
	for _, b := range content {
		switch b.Type {
		case message.TextBlock:
			texts = append(texts, b.Text)
		case message.ToolUseBlock:
			m.Calls = append(m.Calls, chatCall{ID: p.chatCallID(b.CallID), Type: "function", Function: function{b.Name, looseJSON(argumentsOf(b))}})
		case message.ThinkingBlock:
			s := sealOf(b)
			switch s.Field {
			case reasoningField:
				reasoning.WriteString(b.Text)
			case reasoningContentField:
				reasoningContent.WriteString(b.Text)
			}
			m.Details = append(m.Details, s.Details...)
			if first := len(m.Calls) - len(s.Calls); first >= 0 {
				for i, signature := range s.Calls {
					m.Calls[first+i].Extra.Google.Signature = signature
				}
			}
		}
	}
	if len(texts)+len(m.Calls) == 0 {
		return
	}
	m.Reasoning = reasoning.String()
	if reasoningContent.Len() > 0 || p.quirks.needsReasoning {
		m.ReasoningContent = new(reasoningContent.String())
	}
	// Templates trip over a missing text, and Gemini over an empty one.
	if len(texts) > 0 || p.server != Gemini {
		m.Content = new(strings.Join(texts, paragraph))
	}
	if p.quirks.needsSignature && len(m.Calls) > 0 {
		google := &m.Calls[0].Extra.Google
		google.Signature = cmp.Or(google.Signature, unsigned)
	}
	out.add(itemLine, m)
}

func (p *Provider) chatCallID(id string) string {
	if len(id) <= maxCallID || !p.quirks.shortCallIDs {
		return id
	}
	return fmt.Sprintf("call_%x", sha256.Sum256([]byte(id)))[:maxCallID]
}
