package message

import "encoding/json"

// A BlockType says which fields of a [Block] are in use.
type BlockType string

// The types of block that skiff understands. Any other is kept in [Block.Raw].
const (
	TextBlock       BlockType = "text"
	ThinkingBlock   BlockType = "thinking"
	ToolUseBlock    BlockType = "tool_use"
	ToolResultBlock BlockType = "tool_result"
	ImageBlock      BlockType = "image"
	DocumentBlock   BlockType = "document"
)

// A Block is one piece of content. Its JSON form is that of the Anthropic
// Messages API, whichever provider made it.
type Block struct {
	Type BlockType

	// Text belongs to a text or thinking block.
	Text string
	// Signature is the provider's seal on a thinking block.
	Signature string

	// CallID ties a tool call to its result.
	CallID string
	// Name is the tool that is called.
	Name string
	// Input is the call's arguments, always a JSON object.
	Input json.RawMessage
	// BadInput is what the model sent when that was no JSON object. Such a call
	// never runs, and its Input is {}.
	BadInput string

	// Content and IsError belong to a tool's result.
	Content Content
	IsError bool

	// Source holds an image or a document.
	Source *Source

	// Raw is the whole of a block of any other type. It is sent back unchanged
	// to the provider that made it.
	Raw json.RawMessage
}

// A Source is the bytes of an image or a document.
type Source struct {
	MediaType string // such as "image/png"
	Data      []byte // the bytes themselves, not base64
}

// Text returns a text block.
func Text(text string) Block { return Block{Type: TextBlock, Text: text} }

// Image returns an image block.
func Image(mediaType string, data []byte) Block {
	return Block{Type: ImageBlock, Source: &Source{MediaType: mediaType, Data: data}}
}

// PDF returns a document block.
func PDF(data []byte) Block {
	return Block{Type: DocumentBlock, Source: &Source{MediaType: "application/pdf", Data: data}}
}

// IsThinking reports whether b is reasoning, readable or not.
func (b Block) IsThinking() bool {
	return b.Type == ThinkingBlock || b.Type == "redacted_thinking"
}

// IsServerSide reports whether b belongs to a feature that the service runs
// itself, such as its web search.
func (b Block) IsServerSide() bool { return b.Raw != nil && !b.IsThinking() }
