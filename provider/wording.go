package provider

import (
	"regexp"
	"strconv"
	"sync"
)

// A wording is a fault that only its text tells from others of its status. The
// pattern's groups may be named tokens, window, output (the max_tokens that was
// asked for), total (the sum of tokens and output) and most (the model's maximum).
type wording struct {
	kind    ErrorKind
	pattern *regexp.Regexp
	remedy  string // if that of the kind would mislead
}

// The first wording that matches wins.
var wordings = sync.OnceValue(func() []wording {
	of := func(kind ErrorKind, pattern string) wording {
		return wording{kind: kind, pattern: regexp.MustCompile("(?is)" + pattern)}
	}
	fix := func(pattern, remedy string) wording {
		w := of(InvalidRequest, pattern)
		w.remedy = remedy
		return w
	}
	const limit = `maximum context length is (?P<window>\d+) tokens`
	return []wording{
		of(Overflow, `prompt is too long: (?P<tokens>\d+) tokens > (?P<window>\d+)`),
		of(Overflow, `exceeds? context limit: (?P<tokens>\d+) \+ (?P<output>\d+) > (?P<window>\d+)`),
		of(Overflow, limit+`.*\((?P<tokens>\d+) in the messages, (?P<output>\d+) in the completion`),
		of(Overflow, limit+`.*requested about (?P<total>\d+) tokens(.*\b(?P<output>\d+) in the output)?`),
		of(Overflow, limit+`.*requested (?P<output>\d+) output tokens and your prompt contains (?P<tokens>\d+) input tokens`),
		of(Overflow, `is too large: (?P<output>\d+).*`+limit+`.*request has (?P<tokens>\d+)`),
		of(Overflow, limit+`(.*(resulted in|request has) (?P<tokens>\d+))?`),
		of(Overflow, `exceed the configured limit of (?P<window>\d+) tokens(.*resulted in (?P<tokens>\d+))?`),
		of(Overflow, `greater than max_model_len\D*(?P<window>\d+)`),
		of(Overflow, `\((?P<tokens>\d+) tokens\) (exceeds the available|is larger than the max) context size \((?P<window>\d+)`),
		of(Overflow, `n_keep: (?P<tokens>\d+) ?>= n_ctx: (?P<window>\d+)`),
		of(Overflow, `keep the first (?P<tokens>\d+) tokens.*context length of only (?P<window>\d+)`),
		of(Overflow, `input token count (\((?P<tokens>\d+)\) )?exceeds the maximum( number of tokens allowed \(?(?P<window>\d+))?`),
		of(Overflow, `(prompt|input) is too long|context_length_exceeded|exceeds? the (available )?context|than the context length`),
		of(Overflow, `exceed_context_size_error|context size has been exceeded`),
		of(InvalidRequest, `(max_tokens: \d+ > |is too large: \d+. This model supports at most |range of max_tokens is \[1, )(?P<most>\d+)`),
		fix(`requires --jinja`, "start llama-server with --jinja, so that it can call tools"),
		fix(`requires --(enable-auto-tool-choice|tool-call-parser)`, "start vLLM with --enable-auto-tool-choice and --tool-call-parser"),
		fix(`function tools with reasoning_effort are not supported|only supported in v1/responses`, "use this model over Responses, as openai/MODEL"),
		fix(`(not|endpoints found that) support (tool|function)(s| use| call)|(tools|(tool|function) (use|calling))\W* (is|are) not (supported|enabled)`,
			"skiff works through tools: choose a model that can call them"),
		of(Authentication, `API key not valid|pass a valid API key`),
		of(Billing, `credit balance is too low|reached your specified [a-z ]*usage limits`),
		of(BadSignature, "invalid `?(signature|data)`? in `?(redacted_)?thinking|thinking`? blocks .*cannot be modified"),
		of(BadSignature, `invalid_encrypted_content|encrypted content .*could not be|thought.signature|'reasoning' was provided without`),
		of(CallMismatch, `no tool (output|call) found for|must be followed by tool messages`),
		of(CallMismatch, "tool_use`? ids (were found without|must be unique)|unexpected (or repeated )?`?tool_use_id|tool_use must have a single result"),
		of(BadImage, `\.(image|pdf|document)\.source|image (exceeds|dimensions|does not match)|pdf (specified|pages)`),
		of(BadImage, `(not process|invalid|unsupported) (image|pdf)|too much media|too many images`),
		of(BadImage, `(not|endpoints found that) support (image|vision|multimodal|file input)|no (image|vision) support|not a multimodal model`),
		of(BadImage, `(images?|image input|vision|input_file)\W* (is|are) not supported|required for image input|failed to load image`),
		of(BadImage, `unknown variant .image_url|image_url is only supported|tool call should be .input text`),
		of(Refusal, `content filtering policy|content_filter|content_policy_violation`),
	}
})

// readWording narrows e's kind, and fills in the numbers that text gives.
func (e *Error) readWording(text string) {
	for _, w := range wordings() {
		match := w.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		number := func(name string) int {
			if i := w.pattern.SubexpIndex(name); i >= 0 {
				if n, err := strconv.ParseInt(match[i], 10, 32); err == nil {
					return int(n)
				}
			}
			return 0
		}
		e.Kind, e.Tokens, e.Window, e.MaxTokens = w.kind, number("tokens"), number("window"), number("most")
		e.Remedy = w.remedy
		if total := number("total"); total > 0 {
			e.Tokens = max(total-number("output"), 0)
		}
		if number("output") > 0 && e.Tokens > 0 {
			e.MaxTokens = max(e.Window-e.Tokens, 0)
		}
		return
	}
}
