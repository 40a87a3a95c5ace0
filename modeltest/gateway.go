package modeltest

import (
	"encoding/json"
	"slices"

	"github.com/skiff/skiff/provider"
)

// checkGateway refuses what LiteLLM refuses when it passes OpenAI's protocols on to
// another vendor's model.
func (p *openaiPrompt) checkGateway(model provider.Model) *refusal {
	unsupported := func(vendor, field string) *refusal {
		return invalid("", "litellm.UnsupportedParamsError: %s does not support parameters: ['%s'], for model=%s.", vendor, field, p.Model)
	}
	isClaude := model.Family == provider.Claude
	switch {
	case !isClaude && model.Family != provider.DeepSeek && present(p.Thinking):
		return unsupported("openai", "thinking")
	case !isClaude:
	case p.CacheKey != "":
		return unsupported("anthropic", "prompt_cache_key")
	case (p.effort == provider.EffortXHigh || p.effort == provider.EffortMax) && !slices.Contains(model.Efforts, p.effort):
		return invalid("", "litellm.BadRequestError: effort='%s' is not supported by this model. Got model: %s", p.effort, p.Model)
	}
	return nil
}

// checkMarkers refuses a cache marker inside a result, as Claude does behind a gateway.
func checkMarkers(result json.RawMessage) *refusal {
	var parts []struct {
		Marker json.RawMessage `json:"cache_control"`
	}
	_ = json.Unmarshal(result, &parts) // a string has none
	for i, part := range parts {
		if present(part.Marker) {
			return invalid("", "cache_control may not be specified within `tool_result.content`.").in("content.%d", i)
		}
	}
	return nil
}
