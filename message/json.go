package message

import (
	"bytes"
	"encoding/json"
	"errors"

	// The standard decoder would scan a text twice more at each level that it lies in,
	// which is most of the time that a resume takes.
	quick "github.com/segmentio/encoding/json"
)

// wireBlock is the JSON form of the known types of [Block].
type wireBlock struct {
	Type      BlockType       `json:"type"`
	Text      *string         `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature *string         `json:"signature,omitempty"`
	ID        *string         `json:"id,omitempty"`
	Name      *string         `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	BadInput  string          `json:"bad_input,omitempty"`
	ToolUseID *string         `json:"tool_use_id,omitempty"`
	Content   resultContent   `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Source    *wireSource     `json:"source,omitempty"`
}

type wireSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// MarshalJSON implements [json.Marshaler].
func (b Block) MarshalJSON() ([]byte, error) {
	if b.Raw != nil {
		return b.Raw, nil
	}
	w := wireBlock{Type: b.Type}
	switch b.Type {
	case TextBlock:
		w.Text = &b.Text
	case ThinkingBlock:
		w.Thinking, w.Signature = &b.Text, &b.Signature
	case ToolUseBlock:
		w.ID, w.Name, w.Input, w.BadInput = &b.CallID, &b.Name, b.Input, b.BadInput
		if len(w.Input) == 0 {
			w.Input = json.RawMessage("{}")
		}
	case ToolResultBlock:
		w.ToolUseID, w.Content, w.IsError = &b.CallID, resultContent(b.Content), b.IsError
	case ImageBlock, DocumentBlock:
		if b.Source != nil {
			w.Source = &wireSource{Type: "base64", MediaType: b.Source.MediaType, Data: b.Source.Data}
		}
	}
	return marshal(w)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Block) UnmarshalJSON(data []byte) error {
	var w wireBlock
	err := quick.Unmarshal(data, &w)
	if err != nil {
		// A block that skiff does not know may use a known key for something else.
		var kind struct {
			Type   BlockType
			Source struct{ Type string }
		}
		_ = quick.Unmarshal(data, &kind) // what cannot be read stays empty
		w = wireBlock{Type: kind.Type, Source: &wireSource{Type: kind.Source.Type}}
	}
	*b = Block{Type: w.Type}
	switch w.Type {
	case TextBlock:
		b.Text = value(w.Text)
	case ThinkingBlock:
		b.Text, b.Signature = value(w.Thinking), value(w.Signature)
	case ToolUseBlock:
		b.CallID, b.Name, b.Input, b.BadInput = value(w.ID), value(w.Name), w.Input, w.BadInput
		if len(b.Input) > 0 && b.Input[0] != '{' {
			b.Input, b.BadInput = json.RawMessage("{}"), string(b.Input)
		}
	case ToolResultBlock:
		b.CallID, b.Content, b.IsError = value(w.ToolUseID), Content(w.Content), w.IsError
	case ImageBlock, DocumentBlock:
		if w.Source != nil && w.Source.Type == "base64" {
			b.Source = &Source{MediaType: w.Source.MediaType, Data: w.Source.Data}
		} else {
			b.Raw, err = bytes.Clone(data), nil
		}
	case "":
		if err == nil {
			err = errors.New(`a content block has no "type"`)
		}
	default:
		b.Raw, err = bytes.Clone(data), nil
	}
	return err
}

// UnmarshalJSON reads a list of blocks, or a string as one text block.
func (c *Content) UnmarshalJSON(data []byte) error {
	if len(data) == 0 || data[0] != '"' {
		return quick.Unmarshal(data, (*[]Block)(c))
	}
	*c = Content{{Type: TextBlock}}
	return quick.Unmarshal(data, &(*c)[0].Text)
}

// resultContent writes plain text as a string, the form that clients expect.
type resultContent Content

func (c resultContent) MarshalJSON() ([]byte, error) {
	if len(c) == 1 && c[0].Type == TextBlock {
		return marshal(c[0].Text)
	}
	return marshal([]Block(c))
}

func (c *resultContent) UnmarshalJSON(data []byte) error {
	return (*Content)(c).UnmarshalJSON(data)
}

// marshal is [json.Marshal] without the escaping of <, > and &, which source
// code is full of.
func marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

func value(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
