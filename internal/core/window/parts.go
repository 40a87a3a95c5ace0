package window

import (
	"cmp"
	"slices"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

// A Part is a kind of thing that takes room in the window, named for people.
type Part string

// The parts.
const (
	SystemPrompt Part = "system prompt"
	Tools        Part = "tool definitions"
	Instructions Part = "instruction files"
	Summary      Part = "summary, with instruction files"
	Words        Part = "your messages"
	Notices      Part = "notices and attached files"
	Replies      Part = "the model's replies"
	Results      Part = "tool results"
)

func partOf(r transcript.Record) Part {
	switch {
	case r.Briefing != nil:
		return Instructions
	case r.Kind == message.User && !r.Meta:
		return Words
	}
	return Notices
}

// A Share is the room that one part takes.
type Share struct {
	Part   Part
	Tokens int
}

// Shares returns an estimate of what fills the window, the largest part first.
func (w *Window) Shares() []Share {
	var shares []Share
	add := func(part Part, tokens int) {
		if i := slices.IndexFunc(shares, func(s Share) bool { return s.Part == part }); i >= 0 {
			shares[i].Tokens += tokens
		} else if tokens > 0 {
			shares = append(shares, Share{part, tokens})
		}
	}
	if w.prefix != nil {
		add(SystemPrompt, prefixTokens(&transcript.Prefix{System: w.prefix.System}))
		add(Tools, prefixTokens(&transcript.Prefix{Tools: w.prefix.Tools}))
	}
	for _, e := range w.entries {
		add(e.part, e.tokens)
	}
	for i := range shares {
		shares[i].Tokens = w.meter.scale(shares[i].Tokens)
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return shares
}

// LargestResults returns the n results that take most room, each named for its call.
func (w *Window) LargestResults(n int) (largest []Share) {
	labels := map[string]message.Label{}
	for _, e := range w.entries {
		for _, call := range e.message.Content.Calls() {
			labels[call.CallID] = message.Message{Labels: e.labels}.Label(call)
		}
		if e.part == Results && e.tokens >= leastStubbedTokens {
			label := labels[e.message.Content[0].CallID]
			largest = append(largest, Share{Part(label.Short(40)), w.meter.scale(e.tokens)})
		}
	}
	slices.SortStableFunc(largest, func(a, b Share) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return largest[:min(n, len(largest))]
}
