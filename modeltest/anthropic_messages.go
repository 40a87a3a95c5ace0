package modeltest

import (
	"maps"
	"slices"
	"strings"

	"github.com/skiff/skiff/message"
)

const (
	maxImages            = 600
	maxImagesSmallWindow = 100
	smallWindow          = 200_000
	// A request of more than manyImages has a lower limit for each one's side.
	manyImages        = 20
	maxManyImagesSide = 2000
)

func (p *prompt) checkRoles() *refusal {
	for i, b := range p.system {
		if b.Type != message.TextBlock {
			return invalid("type", "Input should be 'text'").in("system.%d", i)
		}
	}
	// A summary that the service wrote comes first, in the model's voice.
	if first := p.turns[0]; first.Role != message.User && first.blocks[0].Type != "compaction" {
		return invalid("messages", `first message must use the "user" role`)
	}
	for i, t := range p.turns {
		switch {
		case t.Role != message.System:
		case !p.model.systemMessages:
			return invalid("", "role 'system' is not supported on this model").in("messages.%d", i)
		case i == 0 || p.turns[i-1].Role == message.Assistant:
			return invalid("", "role 'system' must follow a 'user' message").in("messages.%d", i)
		}
	}
	return nil
}

// checkPairing wants the calls of each turn answered at the very start of the
// next. Neighbouring messages of one role are one turn.
func (p *prompt) checkPairing() *refusal {
	var (
		seen     = map[string]bool{}
		awaited  = map[string]bool{}
		calledIn int  // the message that made the last call
		replying bool // the turn that made the calls is over
	)
	unanswered := func() *refusal {
		return invalid("", "`tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
			"Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
			strings.Join(slices.Sorted(maps.Keys(awaited)), ", ")).in("messages.%d", calledIn)
	}
	for at, b := range p.blocks() {
		replying = replying || p.turns[at.message].Role != message.Assistant
		switch {
		case b.Type == message.ToolResultBlock && !awaited[b.CallID]:
			return at.invalid("unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
				"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", b.CallID)
		case b.Type == message.ToolResultBlock:
			delete(awaited, b.CallID)
		case replying && len(awaited) > 0:
			return unanswered()
		case b.Type == message.ToolUseBlock && seen[b.CallID]:
			return at.invalid("`tool_use` ids must be unique")
		case b.Type == message.ToolUseBlock:
			seen[b.CallID] = true
			awaited[b.CallID] = true
			calledIn = at.message
			replying = false
		}
	}
	if len(awaited) > 0 {
		return unanswered()
	}
	return nil
}

func (p *prompt) checkImages() *refusal {
	count := 0
	limit := maxImages
	if p.model.Window <= smallWindow {
		limit = maxImagesSmallWindow
	}
	for _, b := range p.blocks() {
		count += len(b.imageSides)
	}
	if count > limit {
		return invalid("", "too much media: %d images > %d", count, limit)
	}
	if count <= manyImages {
		return nil
	}
	for at, b := range p.blocks() {
		if len(b.imageSides) > 0 && slices.Max(b.imageSides) > maxManyImagesSide {
			return at.invalid("At least one of the image dimensions exceed max allowed size for many-image requests: %d pixels", maxManyImagesSide)
		}
	}
	return nil
}
