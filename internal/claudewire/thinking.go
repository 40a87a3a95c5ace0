package claudewire

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/provider"
)

// The types of thinking.
const (
	adaptive     = "adaptive"
	budgeted     = "enabled"
	betweenTools = "between_tools"
	disabled     = "disabled"
)

const (
	minThinkingBudget     = 1024
	defaultThinkingBudget = 16_000
	// summarized asks for text in thinking blocks, which is left out by default.
	summarized = "summarized"
)

type thinkingConfig struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

// thinkingFor comes as near to the wish as the model allows. The zero value,
// which is not sent, is safe with any model.
func thinkingFor(model provider.Model, wish provider.Thinking, maxTokens int) thinkingConfig {
	takes := func(kind string) bool { return slices.Contains(model.Thinking, kind) }
	switch {
	case wish.Off && takes(disabled):
		return thinkingConfig{Type: disabled}
	case wish.Off && takes(betweenTools):
		return thinkingConfig{Type: betweenTools}
	case takes(budgeted) && maxTokens > minThinkingBudget && (wish.Budget > 0 || !takes(adaptive)):
		// Thinking counts against maxTokens, so leave a quarter for the answer.
		budget := min(cmp.Or(wish.Budget, defaultThinkingBudget), maxTokens-maxTokens/4)
		return thinkingConfig{Type: budgeted, Budget: max(budget, minThinkingBudget), Display: summarized}
	case takes(adaptive):
		return thinkingConfig{Type: adaptive, Display: summarized}
	}
	return thinkingConfig{}
}

func effortFor(model provider.Model, wish provider.Effort, thinking thinkingConfig) provider.Effort {
	if thinking.Type == disabled || thinking.Type == betweenTools {
		if i := slices.Index(model.Efforts, model.MaxEffortUnthinking); i >= 0 {
			model.Efforts = model.Efforts[:i+1]
		}
	}
	return model.NearestEffort(wish)
}
