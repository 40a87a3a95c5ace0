package openai

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/provider"
)

// effortNone turns reasoning off.
const effortNone provider.Effort = "none"

// effort returns the level to send in the named field, or "" for none.
func (e *encoder) effort(field string) provider.Effort {
	aliases := []string{"effort", "reasoning", "reasoningEffort", "thinking", "think"}
	model := e.req.Model
	if len(model.Efforts) == 0 {
		model.Efforts = e.likelyEfforts()
	}
	switch {
	case len(model.Efforts) == 0:
		return ""
	case !e.req.Thinking.Off:
		return e.optional.Effort(model, e.req.Effort, field, aliases...)
	case e.takesNone() && e.optional.Allow(field+" none", append(aliases, field, "none")...):
		return effortNone
	}
	return e.optional.Effort(model, provider.EffortLow, field, aliases...)
}

// likelyEfforts returns the levels to try with a model that has none on record. A
// server that lacks one says so, and is then sent the next.
func (e *encoder) likelyEfforts() []provider.Effort {
	usual := []provider.Effort{provider.EffortLow, provider.EffortMedium, provider.EffortHigh}
	switch model := e.req.Model; {
	case !mayReason(model.ID), e.server == Ollama: // Ollama says which of its models think
		return nil
	case e.server == Gemini, e.server == LlamaCpp, e.server == LMStudio:
		// A template would pass a level that it does not know to the model as it is.
		return usual
	}
	return append(usual, provider.EffortXHigh, provider.EffortMax)
}

func (e *encoder) takesNone() bool {
	switch model := e.req.Model; {
	case e.rules.has(alwaysThinks), strings.Contains(model.ID, "gpt-oss"):
		return false
	case model.Family == provider.GPT, e.server == OpenAI:
		return model.EffortNone
	case model.Family == provider.Gemini, e.server == Gemini:
		return strings.Contains(model.ID, "2.5-flash") // the later ones always think
	}
	return true
}

// mayReason is false for the models that reject any mention of reasoning.
func mayReason(id string) bool {
	return !slices.ContainsFunc([]string{"gpt-3", "gpt-4", "chatgpt-", "-chat-latest"}, func(s string) bool { return strings.Contains(id, s) })
}
