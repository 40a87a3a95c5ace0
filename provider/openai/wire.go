package openai

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/message"
)

// replayData is kept as the signature of a thinking block. It is all that must go back to the
// server and has no other place in a conversation.
type replayData struct {
	// Field is the name under which the block's text came.
	Field string `json:"field,omitempty"`

	// Reasoning is the item of Responses that the block stands for.
	Reasoning *reasoningItem `json:"reasoning,omitempty"`
	// Late means that the item came first in the reply, but was signed only at its end.
	Late bool `json:"late,omitempty"`
	// Phase is that of the text just before the block.
	Phase string `json:"phase,omitempty"`

	// Details are OpenRouter's reasoning_details.
	Details []json.RawMessage `json:"details,omitempty"`
	// Blocks are LiteLLM's thinking_blocks.
	Blocks []thinkingBlock `json:"blocks,omitempty"`
	// Calls are Gemini's signatures of the calls before the block. They go by
	// position, because a conversation may rename its calls.
	Calls []string `json:"calls,omitempty"`
}

func (s replayData) String() string { return string(jsonc.Encode(s)) }

// replayDataOf returns the zero value for a block that something else signed.
func replayDataOf(b message.Block) (s replayData) {
	if json.Unmarshal([]byte(b.Signature), &s) != nil {
		return replayData{}
	}
	return s
}

// looseJSON is a call's arguments: JSON in a string, or else as it stands.
type looseJSON string

func (l *looseJSON) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = looseJSON(data)
	return nil
}

// looseText is a string, or a list of parts with text. Anything else is empty.
type looseText string

func (l *looseText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(l))
	case '[':
		var text strings.Builder
		for _, part := range gjson.ParseBytes(data).Array() {
			text.WriteString(cmp.Or(part.Get("text").Str, part.Get("refusal").Str))
		}
		*l = looseText(text.String())
	}
	return nil
}

// usage is that of either protocol. The prompt includes what was cached.
type usage struct {
	Input        float64      `json:"input_tokens"`
	Output       float64      `json:"output_tokens"`
	InputDetails usageDetails `json:"input_tokens_details"`

	Prompt        float64      `json:"prompt_tokens"`
	Completion    float64      `json:"completion_tokens"`
	PromptDetails usageDetails `json:"prompt_tokens_details"`
	CacheHits     float64      `json:"prompt_cache_hit_tokens"` // DeepSeek

	// Gateways add Claude's own counts.
	CacheRead    float64 `json:"cache_read_input_tokens"`
	CacheWritten float64 `json:"cache_creation_input_tokens"`

	Total float64 `json:"total_tokens"`
}

type usageDetails struct {
	Cached    float64 `json:"cached_tokens"`
	Written   float64 `json:"cache_write_tokens"`
	Lifetimes struct {
		Minutes float64 `json:"ephemeral_5m_input_tokens"`
		Hour    float64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation_token_details"` // LiteLLM
}

// counts assumes that cache writes have the lifetime that was asked for, unless the server says otherwise.
func (u *usage) counts(askedForHour bool) message.Usage {
	prompt := count(max(u.Input, u.Prompt))
	read := min(count(max(u.InputDetails.Cached, u.PromptDetails.Cached, u.CacheHits, u.CacheRead)), prompt)
	written := min(count(max(u.InputDetails.Written, u.PromptDetails.Written, u.CacheWritten)), prompt-read)
	hour := min(count(max(u.InputDetails.Lifetimes.Hour, u.PromptDetails.Lifetimes.Hour)), written)
	if askedForHour && hour == 0 && max(u.InputDetails.Lifetimes.Minutes, u.PromptDetails.Lifetimes.Minutes) == 0 {
		hour = written
	}
	output := count(max(u.Output, u.Completion))
	if prompt > 0 { // Gemini counts thoughts only in the total
		output = max(output, count(u.Total)-prompt)
	}
	return message.Usage{Input: prompt - read - written, CacheRead: read, CacheWrite: written, CacheWriteHour: hour, Output: output}
}

// count makes a server's number of tokens safe to add.
func count(n float64) int {
	if n > 0 {
		return int(min(n, math.MaxInt32))
	}
	return 0
}

func isSet(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }
