package render

import (
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/front/tui/styled"
	"github.com/skiff/skiff/message"
)

const (
	thinking = styled.Faint + ";" + styled.Italic
	// maxPeek is how many bytes of a long text are looked at to draw a few rows of it.
	maxPeek = 2000
)

// A draftBlock is the text or thinking of a reply that is streaming.
type draftBlock struct {
	kind message.BlockType
	text []byte
}

func (p *Printer) draftContent() (content message.Content) {
	for _, b := range p.draft {
		if len(b.text) > 0 {
			content = append(content, message.Block{Type: b.kind, Text: string(b.text)})
		}
	}
	return content
}

// isLogged reports whether the last reply is the whole of a draft, as when it ended
// while the log was being read.
func isLogged(draft message.Content, messages []message.Message) bool {
	for _, m := range slices.Backward(messages) {
		if _, said := m.Input(); said || m.Kind == message.Assistant {
			return !said && slices.ContainsFunc(m.Content, func(b message.Block) bool {
				return strings.HasPrefix(b.Text, draft[len(draft)-1].Text)
			})
		}
	}
	return false
}

// Delta writes the next step of a streamed reply. A label, if there is one, describes
// the call that is streaming.
func (p *Printer) Delta(d *message.Delta, label *message.Label) {
	switch d.Type {
	case message.ReplyStart:
		p.forgetReply()
		p.streamed = true
	case message.BlockStart:
		p.endText()
		p.thought = ""
		p.block = d.Block.Type
		if p.block == message.ToolUseBlock {
			p.calls = append(p.calls, &call{id: d.Block.CallID, label: message.DefaultLabel(d.Block.Name, nil)})
		} else {
			p.draft = append(p.draft, draftBlock{kind: p.block})
		}
	case message.BlockText:
		p.appendText(d.Text)
	case message.BlockEnd:
		p.endText()
		p.block = ""
		if d.Block != nil && d.Block.Type == message.ToolUseBlock {
			p.expect(*d.Block, message.DefaultLabel(d.Block.Name, d.Block.Input))
		}
	case message.ReplyEnd:
	}
	if label != nil && len(p.calls) > 0 {
		p.calls[len(p.calls)-1].label = *label
	}
}

func (p *Printer) appendText(text string) {
	if p.block == message.TextBlock || p.block == message.ThinkingBlock {
		open := &p.draft[len(p.draft)-1]
		open.text = append(open.text, text...)
	}
	switch {
	case p.block == message.TextBlock:
		p.addProse(p.stream.Write(text))
	case p.block == message.ThinkingBlock:
		p.thought += text
		if len(p.thought) > 2*maxPeek {
			p.thought = plain.Tail(p.thought, maxPeek)
		}
	case p.block == message.ToolUseBlock && len(p.calls) > 0:
		p.calls[len(p.calls)-1].received += len(text)
	}
}

func (p *Printer) addProse(lines []string) {
	switch {
	case len(lines) == 0:
		return
	case p.opening:
		p.start(prose, lines...)
	default:
		p.add(prose, lines...)
	}
	p.opening = false
	p.printed = true
}

func (p *Printer) endText() {
	p.addProse(p.stream.Close())
	p.opening = true
}

// Withdraw forgets the reply that is streaming.
func (p *Printer) Withdraw() {
	p.stream.Close()
	if p.printed {
		p.Note("the reply above broke off, and was discarded")
	}
	p.forgetReply()
	p.calls = nil
}

func (p *Printer) forgetReply() {
	p.streamed = false
	p.printed = false
	p.thought = ""
	p.block = ""
	p.draft = nil
}

// reply writes what the deltas have not, and drops the calls that were never whole.
func (p *Printer) reply(m message.Message, now time.Time) {
	p.endText()
	for _, b := range m.Content {
		switch {
		case b.Type == message.ToolUseBlock:
			p.expect(b, m.Label(b))
		case b.Type == message.TextBlock && !p.streamed:
			p.Markdown(b.Text)
		case b.Type == message.ThinkingBlock && p.full:
			p.start(prose, p.wrap(thinking, "", strings.TrimSpace(b.Text))...)
		}
	}
	p.calls = slices.DeleteFunc(p.calls, func(c *call) bool { return c.received > 0 })
	p.forgetReply()
	p.StartNextCall(now)
}
