package claudewire

import (
	"bytes"
	"cmp"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/provider"
)

const (
	taskBudgetBeta = "task-budgets-2026-03-13"
	minTaskBudget  = 20_000
)

// requestHead is all of a request but its system prompt and messages.
type requestHead struct {
	Model     string           `json:"model"`
	MaxTokens int              `json:"max_tokens"`
	Stream    bool             `json:"stream"`
	Thinking  ThinkingConfig   `json:"thinking,omitzero"`
	Output    outputConfig     `json:"output_config,omitzero"`
	Tools     []toolDefinition `json:"tools,omitempty"`
}

type outputConfig struct {
	Effort     provider.Effort `json:"effort,omitempty"`
	TaskBudget taskBudget      `json:"task_budget,omitzero"`
}

type taskBudget struct {
	Type  string `json:"type"`
	Total int    `json:"total"`
}

type toolDefinition struct {
	provider.Tool
	// Eager asks for input as it is written, and so before the service has checked it.
	// Otherwise a long Write is minutes of silence.
	Eager bool `json:"eager_input_streaming,omitempty"`
}

func newHead(req *provider.Request, optional *wire.Optional) *requestHead {
	model := req.Model
	head := &requestHead{Model: model.ID, MaxTokens: cmp.Or(req.MaxTokens, model.MaxOutput), Stream: true}
	head.Thinking, head.Output.Effort = Reasoning(req, optional)
	budgets := req.TaskBudget > 0 && model.TaskBudgets && !model.NoExperiments
	if budgets && optional.Allow("task_budget", "output_config", taskBudgetBeta, "beta", "anthropic_beta") {
		head.Output.TaskBudget = taskBudget{Type: "tokens", Total: max(req.TaskBudget, minTaskBudget)}
	}
	eager := len(req.Tools) > 0 && streamsEagerly(model) && optional.Allow("eager_input_streaming")
	for _, tool := range req.Tools {
		head.Tools = append(head.Tools, toolDefinition{Tool: tool, Eager: eager})
	}
	return head
}

// streamsEagerly assumes that a model of no known family is Claude under another name.
func streamsEagerly(model provider.Model) bool {
	return cmp.Or(model.Family, provider.Claude) == provider.Claude && !model.BuffersInput && !model.NoExperiments
}

// write puts h, with the user's extra fields, into an empty buffer.
func (h *requestHead) write(buf *bytes.Buffer, extra []byte) error {
	if err := jsonc.Write(buf, h); err != nil || extra == nil {
		return err
	}
	merged, err := wire.AddFields(buf.Bytes(), extra)
	if err != nil {
		return err
	}
	buf.Reset()
	buf.Write(merged)
	return nil
}
