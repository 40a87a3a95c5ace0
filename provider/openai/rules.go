package openai

import (
	"errors"
	"regexp"
	"sync"

	"github.com/skiff/skiff/provider"
)

// rules is a set of ways in which a request must be written for one model on one
// server. They change its form, and never what it says.
type rules uint

const (
	noImages rules = 1 << iota
	noPDFs
	customTools  // a tool with a grammar is a custom tool, whose input is not JSON
	shortCallIDs // no longer than OpenAI takes
	alwaysThinks

	// The rest concern Chat.
	maxCompletionTokens // in place of max_tokens
	mistralCallIDs      // of exactly nine letters and digits
	replyAfterResults   // the user may not speak right after a tool
	needsReasoning      // on every reply of the past, even one that had none
	noReasoning         // on any reply of the past
	takesThinkingBlocks // as LiteLLM sends them
	needsSignature      // on the first call of every reply of the past
	noEmptyText         // beside the calls of a reply
)

const mistralRules = mistralCallIDs | replyAfterResults

func (r rules) has(rule rules) bool { return r&rule != 0 }

// rulesFor returns the rules that are known before a request: the server's, those
// that come with the model, and those that the server has named.
func (p *Provider) rulesFor(model provider.Model) rules {
	r := p.quirks.rules | p.learnt.Get(model.ID)
	if model.NoImages {
		r |= noImages
	}
	if p.protocol == Responses && p.server == Generic {
		r &^= noPDFs
	}
	switch model.Family {
	case provider.Claude:
		r = r&^noPDFs | takesThinkingBlocks | noEmptyText
	case provider.Gemini:
		// LiteLLM keeps Gemini's signature in the id of a call.
		r = r&^shortCallIDs | noEmptyText
	case "": // a gateway's alias may stand for Claude
		r |= takesThinkingBlocks
	}
	if p.server != OpenRouter && mistralName().MatchString(model.ID) {
		r |= mistralRules
	}
	return r
}

// Mistral's tokenizer checks the rules, on whatever server it runs.
var mistralName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(mi|code|dev|mini|magi)stral|[mp]ixtral`) })

// A ruleError matches the errors by which servers say that a request broke some rules.
type ruleError struct {
	rules   rules
	pattern *regexp.Regexp
}

var ruleErrors = sync.OnceValue(func() []ruleError {
	of := func(r rules, pattern string) ruleError { return ruleError{r, regexp.MustCompile("(?i)" + pattern)} }
	const (
		pastReasoning = `(messages|assistant).{0,80}\b(reasoning(_content|_details)?|thinking_blocks)\b`
		refused       = `(unsupported|not permitted|not allowed|extra_forbidden|unknown (name|parameter|field))`
	)
	return []ruleError{
		of(mistralRules, `with a length of 9|alphanumeric strings with length 9|role 'user' after role 'tool'|roles must alternate`),
		of(maxCompletionTokens, `use 'max_completion_tokens' instead`),
		of(needsReasoning, `reasoning_content\W* (is missing|in the thinking mode must be passed back)|missing \W?reasoning_content`),
		of(noReasoning, pastReasoning+`.{0,40}`+refused+`|`+refused+`.{0,40}`+pastReasoning),
		of(needsSignature, `missing a \W?thought_signature`),
		of(noEmptyText, `text content (is empty|blocks must be non-empty)|text field in the contentblock .* is blank|empty text parameter`),
		of(alwaysThinks, `reasoning is mandatory`),
	}
})

// rulesBroken returns the rules that err says were broken.
func rulesBroken(err error) (r rules) {
	// A server that checks them in the model's template may give any status.
	if e, ok := errors.AsType[*provider.Error](err); ok && e.Err == nil {
		for _, d := range ruleErrors() {
			if d.pattern.MatchString(e.Detail) {
				r |= d.rules
			}
		}
	}
	return r
}
