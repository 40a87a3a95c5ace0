package openai

import "encoding/json"

// The types of item.
const (
	messageType   = "message"
	reasoningType = "reasoning"
	callType      = "function_call"
)

// reasoningTextField marks reasoning that came in the clear, not as a summary.
const reasoningTextField = "reasoning_text"

// An event is any event of Responses.
type event struct {
	Type        string     `json:"type"`
	OutputIndex *int       `json:"output_index"`
	ItemID      string     `json:"item_id"`
	Delta       looseJSON  `json:"delta"`
	Item        outputItem `json:"item"`
	Response    response   `json:"response"`

	Error json.RawMessage `json:"error"`
}

type response struct {
	ID         string          `json:"id"`
	Model      string          `json:"model"`
	Status     string          `json:"status"`
	Output     []outputItem    `json:"output"`
	Usage      usage           `json:"usage"`
	Error      json.RawMessage `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Vendor struct {
		Reason string `json:"stop_reason"`
	} `json:"provider_specific_fields"` // LiteLLM
}

type outputItem struct {
	Type    string    `json:"type"`
	ID      string    `json:"id"`
	Content looseText `json:"content"`
	Phase   string    `json:"phase"`

	Summary   []textPart `json:"summary"`
	Encrypted string     `json:"encrypted_content"`

	CallID    string    `json:"call_id"`
	Name      string    `json:"name"`
	Arguments looseJSON `json:"arguments"`
	Input     looseText `json:"input"` // of a custom tool
}
