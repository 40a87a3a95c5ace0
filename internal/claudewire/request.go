package claudewire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/sjson"

	"github.com/skiff/skiff/internal/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	maxMarkers = 4
	marker     = `"cache_control":{"type":"ephemeral"}`

	taskBudgetBeta = "task-budgets-2026-03-13"
	minTaskBudget  = 20_000
)

// requestHead is all of a request but its system prompt and messages.
type requestHead struct {
	Model     string          `json:"model"`
	MaxTokens int             `json:"max_tokens"`
	Stream    bool            `json:"stream"`
	Thinking  thinkingConfig  `json:"thinking,omitzero"`
	Output    outputConfig    `json:"output_config,omitzero"`
	Tools     []provider.Tool `json:"tools,omitempty"`
}

type outputConfig struct {
	Effort     provider.Effort `json:"effort,omitempty"`
	TaskBudget taskBudget      `json:"task_budget,omitzero"`
}

type taskBudget struct {
	Type  string `json:"type"`
	Total int    `json:"total"`
}

// encodeRequest returns the body of a request, in room if it fits, and the betas that it needs.
func encodeRequest(room []byte, req *provider.Request) (body []byte, betas []string, err error) {
	head := requestHead{Model: req.Model.ID, MaxTokens: cmp.Or(req.MaxTokens, req.Model.MaxOutput), Stream: true, Tools: req.Tools}
	head.Thinking = thinkingFor(req.Model, req.Thinking, head.MaxTokens)
	head.Output.Effort = effortFor(req.Model, req.Effort, head.Thinking)
	if req.TaskBudget > 0 && req.Model.TaskBudgets {
		head.Output.TaskBudget = taskBudget{Type: "tokens", Total: max(req.TaskBudget, minTaskBudget)}
		betas = append(betas, taskBudgetBeta)
	}

	buf := *bytes.NewBuffer(room[:0])
	if err := wire.WriteJSON(&buf, head); err != nil {
		return nil, nil, err
	}
	buf.Truncate(buf.Len() - len("}"))
	markers := maxMarkers
	if len(req.System) > 0 {
		markers--
		if err := writeSystem(&buf, req.System); err != nil {
			return nil, nil, err
		}
	}
	newest := req.CachePoints[max(len(req.CachePoints)-markers, 0):]
	if err := writeMessages(&buf, req.Messages, newest); err != nil {
		return nil, nil, err
	}
	buf.WriteString("}")
	return buf.Bytes(), betas, nil
}

func writeSystem(buf *bytes.Buffer, system []string) error {
	content := make(message.Content, len(system))
	for i, text := range system {
		content[i] = message.Text(text)
	}
	blocks, err := encodeBlocks(&provider.Message{Content: content})
	if err != nil {
		return err
	}
	buf.WriteString(`,"system":[`)
	buf.Write(blocks)
	markLastBlock(buf)
	buf.WriteString("]")
	return nil
}

// writeMessages joins neighbours of one role. Only new messages are encoded.
func writeMessages(buf *bytes.Buffer, messages []*provider.Message, cachePoints []int) error {
	const framing = len(`]},{"role":"assistant","content":[`)
	size := (maxMarkers + 1) * (len(marker) + 1)
	encoded := make([][]byte, len(messages))
	for i, m := range messages {
		var err error
		if encoded[i], err = m.Encoded(Provider, encodeBlocks); err != nil {
			return err
		}
		size += len(encoded[i]) + framing
	}
	*buf = *bytes.NewBuffer(slices.Grow(buf.Bytes(), size)) // by a quarter, where buf.Grow would double

	buf.WriteString(`,"messages":[`)
	var role message.Kind
	for i, m := range messages {
		if len(m.Content) == 0 {
			continue
		}
		if m.Role == role {
			buf.WriteString(",")
		} else {
			if role != "" {
				buf.WriteString("]},")
			}
			role = m.Role
			buf.WriteString(`{"role":"` + string(role) + `","content":[`)
		}
		buf.Write(encoded[i])
		if slices.Contains(cachePoints, i) && !m.Content[len(m.Content)-1].IsThinking() {
			markLastBlock(buf)
		}
	}
	if role != "" {
		buf.WriteString("]}")
	}
	buf.WriteString("]")
	return nil
}

// markLastBlock adds a cache marker to the object with which buf ends.
func markLastBlock(buf *bytes.Buffer) {
	buf.Truncate(buf.Len() - len("}"))
	buf.WriteString("," + marker + "}")
}

// encodeBlocks returns m's blocks with commas between them.
func encodeBlocks(m *provider.Message) ([]byte, error) {
	var buf bytes.Buffer
	for i, b := range m.Content {
		if i > 0 {
			buf.WriteString(",")
		}
		b.BadInput = "" // ours, and unknown to the service
		encoded, err := b.MarshalJSON()
		if err == nil && b.Raw != nil {
			// A marker that came with the block would be one too many.
			encoded, _ = sjson.DeleteBytes(encoded, "cache_control") // only a bad path fails
			err = json.Compact(&buf, encoded)
		} else {
			buf.Write(encoded)
		}
		if err != nil {
			return nil, err
		}
	}
	return buf.Bytes(), nil
}
