package claudewire

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/internal/model/wire"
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
	// thinkingField begins the name under which each type may be refused.
	thinkingField = "thinking.type."

	minThinkingBudget     = 1024
	defaultThinkingBudget = 16_000
	// summarized asks for text in thinking blocks, which is left out by default.
	summarized = "summarized"
)

// A ThinkingConfig is the thinking field of a request. The zero value is not sent.
type ThinkingConfig struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

// Reasoning returns the thinking and the effort that come as near to req's wishes as
// the model and the server allow.
func Reasoning(req *provider.Request, optional *wire.Optional) (ThinkingConfig, provider.Effort) {
	thinking := thinkingFor(req.Model, req.Thinking, cmp.Or(req.MaxTokens, req.Model.MaxOutput), optional)
	effort := effortFor(req.Model, req.Effort, thinking, optional)
	if thinking.Type != "" {
		// A gateway to another vendor turns both into that vendor's reasoning. When that
		// is refused, the effort goes first.
		optional.Allow(thinkingField+thinking.Type, "reasoning", "reasoning_effort")
	}
	return thinking, effort
}

func thinkingFor(model provider.Model, wish provider.Thinking, maxTokens int, optional *wire.Optional) ThinkingConfig {
	config := ThinkingConfig{}
	for _, kind := range preferredThinking(model, wish) {
		fits := kind != budgeted || maxTokens > minThinkingBudget
		if fits && slices.Contains(model.Thinking, kind) && optional.Allow(thinkingField+kind, kind, "thinking") {
			config.Type = kind
			break
		}
	}
	if config.Type == budgeted {
		// Thinking counts against maxTokens, so leave a quarter for the answer.
		budget := min(cmp.Or(wish.Budget, defaultThinkingBudget), maxTokens-maxTokens/4)
		config.Budget = max(budget, minThinkingBudget)
	}
	if (config.Type == adaptive || config.Type == budgeted) && optional.Allow("thinking.display", "display") {
		config.Display = summarized
	}
	return config
}

// preferredThinking lists the types that serve a wish, the best first.
func preferredThinking(model provider.Model, wish provider.Thinking) []string {
	switch {
	case wish.Off && model.Family == provider.Claude && !slices.Contains(model.Thinking, disabled):
		// A model that thinks whatever is asked should at least show its thoughts.
		return []string{betweenTools, adaptive}
	case wish.Off:
		return []string{disabled, betweenTools}
	case wish.Budget > 0:
		return []string{budgeted, adaptive}
	}
	return []string{adaptive, budgeted}
}

func effortFor(model provider.Model, wish provider.Effort, thinking ThinkingConfig, optional *wire.Optional) provider.Effort {
	if thinking.Type == disabled || thinking.Type == betweenTools {
		if i := slices.Index(model.Efforts, model.MaxEffortUnthinking); i >= 0 {
			model.Efforts = model.Efforts[:i+1]
		}
	}
	return optional.Effort(model, wish, "effort", "output_config", "reasoning_effort", "thinking")
}
