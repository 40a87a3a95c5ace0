package openai

import (
	"github.com/skiff/skiff/internal/model/claudewire"
	"github.com/skiff/skiff/provider"
)

// chatReasoning holds the fields by which servers are told how hard to think.
type chatReasoning struct {
	Effort provider.Effort `json:"reasoning_effort,omitempty"`
	// Thinking is Claude's and DeepSeek's. LiteLLM lets the later of the two fields win.
	Thinking claudewire.ThinkingConfig `json:"thinking,omitzero"`
	Routed   routedReasoning           `json:"reasoning,omitzero"`
	Template templateOptions           `json:"chat_template_kwargs,omitzero"`
}

// routedReasoning is OpenRouter's.
type routedReasoning struct {
	Enabled bool `json:"enabled,omitempty"`
	Budget  int  `json:"max_tokens,omitempty"`
}

// templateOptions are for the builds of llama.cpp that ignore reasoning_effort.
type templateOptions struct {
	Effort   provider.Effort `json:"reasoning_effort,omitempty"`
	Thinking *bool           `json:"enable_thinking,omitempty"`
}

const effortField = "reasoning_effort"

func (e *encoder) chatReasoning() (r chatReasoning) {
	isClaude := e.req.Model.Family == provider.Claude
	switch {
	case isClaude && e.server == OpenRouter:
		return e.routedClaudeReasoning()
	case isClaude:
		r.Thinking, r.Effort = claudewire.Reasoning(e.req, e.optional)
		return r
	case e.server == DeepSeek && e.req.Thinking.Off:
		if e.optional.Allow("thinking") {
			r.Thinking.Type = "disabled"
		}
		return r
	}
	r.Effort = e.effort(effortField)
	switch {
	case e.server != LlamaCpp:
	case r.Effort == effortNone:
		r.Template.Thinking = new(false)
	default:
		r.Template.Effort = r.Effort
	}
	return r
}

// routedClaudeReasoning turns thinking on, which OpenRouter leaves off for Claude. It
// takes either a level or a budget.
func (e *encoder) routedClaudeReasoning() (r chatReasoning) {
	if len(e.req.Model.Thinking) == 0 {
		if len(e.req.Model.Efforts) > 0 && !e.req.Thinking.Off {
			r.Effort = e.effort(effortField)
		}
		return r
	}
	thinking, _ := claudewire.Reasoning(e.req, nil)
	switch {
	case e.req.Thinking.Off, e.req.Effort != "" && e.req.Thinking.Budget == 0:
		r.Effort = e.effort(effortField)
	case e.optional.Allow("reasoning"):
		r.Routed = routedReasoning{Enabled: true, Budget: thinking.Budget}
	}
	return r
}
