package provider

import (
	"regexp"
	"strconv"
	"sync"
)

// A wording is a fault that only its text tells from others of its status. The
// pattern's groups may be named tokens, window, output (the max_tokens that was
// asked for) and most (the model's maximum).
type wording struct {
	kind    ErrorKind
	pattern *regexp.Regexp
}

// The first wording that matches wins.
var wordings = sync.OnceValue(func() []wording {
	of := func(kind ErrorKind, pattern string) wording {
		return wording{kind, regexp.MustCompile("(?is)" + pattern)}
	}
	return []wording{
		of(Overflow, `prompt is too long: (?P<tokens>\d+) tokens > (?P<window>\d+)`),
		of(Overflow, `exceeds? context limit: (?P<tokens>\d+) \+ (?P<output>\d+) > (?P<window>\d+)`),
		of(Overflow, `maximum context length is (?P<window>\d+) tokens.*\((?P<tokens>\d+) in the messages, (?P<output>\d+) in the completion`),
		of(Overflow, `maximum context length is (?P<window>\d+) tokens(.*resulted in (?P<tokens>\d+))?`),
		of(Overflow, `(prompt|input) is too long|context_length_exceeded|exceeds? the (available )?context|than the context length`),
		of(InvalidRequest, `max_tokens: \d+ > (?P<most>\d+)`),
		of(Billing, `credit balance is too low|reached your specified [a-z ]*usage limits`),
		of(BadSignature, "invalid `?(signature|data)`? in `?(redacted_)?thinking|thinking`? blocks .*cannot be modified"),
		of(CallMismatch, "tool_use`? ids (were found without|must be unique)|unexpected (or repeated )?`?tool_use_id|tool_use must have a single result"),
		of(BadImage, `\.(image|pdf|document)\.source|image (exceeds|dimensions|does not match)|pdf (specified|pages)`),
		of(BadImage, `(not process|invalid|unsupported) (image|pdf)|too much media|too many images`),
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
		if number("output") > 0 && e.Tokens > 0 {
			e.MaxTokens = max(e.Window-e.Tokens, 0)
		}
		return
	}
}
