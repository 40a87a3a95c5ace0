package openai

import "strings"

// A thinkingBlock is Claude's thinking, as LiteLLM passes it on and wants it back.
type thinkingBlock struct {
	Type      string  `json:"type"`
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"` // of a redacted one
}

// thinkingBlocks gathers the blocks of one reply. Their text comes in pieces, and a
// signature ends each.
type thinkingBlocks struct {
	signed []thinkingBlock
	text   strings.Builder
}

func (t *thinkingBlocks) add(piece thinkingBlock) {
	if piece.Data != "" {
		t.signed = append(t.signed, thinkingBlock{Type: "redacted_thinking", Data: piece.Data})
		return
	}
	// Some versions repeat the whole text beside the signature.
	if piece.Thinking != nil && (piece.Signature == "" || *piece.Thinking != t.text.String()) {
		t.text.WriteString(*piece.Thinking)
	}
	if piece.Signature != "" {
		t.signed = append(t.signed, thinkingBlock{Type: "thinking", Thinking: new(t.text.String()), Signature: piece.Signature})
		t.text.Reset()
	}
}
