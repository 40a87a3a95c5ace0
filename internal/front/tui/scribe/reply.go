package scribe

import (
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/front/tui/look"
	"github.com/skiff/skiff/message"
)

const (
	thinking = look.Faint + ";" + look.Italic
	// maxPeek is how much of a streaming call's input, or of thinking, is kept to show.
	maxPeek = 2000
)

// A draftBlock is the text or thinking of a reply that is streaming.
type draftBlock struct {
	kind message.BlockType
	text []byte
}

func (s *Scribe) draftContent() (content message.Content) {
	for _, b := range s.draft {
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

// Delta writes the next step of a streamed reply.
func (s *Scribe) Delta(d *message.Delta) {
	switch d.Type {
	case message.ReplyStart:
		s.forgetReply()
		s.streamed = true
	case message.BlockStart:
		s.endText()
		s.thought, s.block = "", d.Block.Type
		if s.block == message.ToolUseBlock {
			s.calls = append(s.calls, &call{id: d.Block.CallID, name: d.Block.Name})
		} else {
			s.draft = append(s.draft, draftBlock{kind: s.block})
		}
	case message.BlockText:
		s.more(d.Text)
	case message.BlockEnd:
		s.endText()
		s.block = ""
		if d.Block != nil && d.Block.Type == message.ToolUseBlock {
			s.expect(*d.Block)
		}
	case message.ReplyEnd:
	}
}

func (s *Scribe) more(text string) {
	if s.block == message.TextBlock || s.block == message.ThinkingBlock {
		open := &s.draft[len(s.draft)-1]
		open.text = append(open.text, text...)
	}
	switch {
	case s.block == message.TextBlock:
		s.addProse(s.stream.Write(text))
	case s.block == message.ThinkingBlock:
		s.thought += text
		if over := len(s.thought) - maxPeek; over > maxPeek {
			s.thought = strings.ToValidUTF8(s.thought[over:], "")
		}
	case s.block == message.ToolUseBlock && len(s.calls) > 0:
		c := s.calls[len(s.calls)-1]
		c.received += len(text)
		if len(c.input) < maxPeek {
			c.input += text
		}
	}
}

func (s *Scribe) addProse(lines []string) {
	switch {
	case len(lines) == 0:
		return
	case s.opening:
		s.start(prose, lines...)
	default:
		s.add(prose, lines...)
	}
	s.opening, s.printed = false, true
}

func (s *Scribe) endText() {
	s.addProse(s.stream.Close())
	s.opening = true
}

// Withdraw forgets the reply that is streaming.
func (s *Scribe) Withdraw() {
	s.stream.Close()
	if s.printed {
		s.Note("the reply above broke off, and was discarded")
	}
	s.forgetReply()
	s.calls = nil
}

func (s *Scribe) forgetReply() {
	s.streamed = false
	s.printed = false
	s.thought = ""
	s.block = ""
	s.draft = nil
}

// reply writes what the deltas have not, and drops the calls that were never whole.
func (s *Scribe) reply(m message.Message, now time.Time) {
	s.endText()
	for _, b := range m.Content {
		switch {
		case b.Type == message.ToolUseBlock:
			s.expect(b)
		case b.Type == message.TextBlock && !s.streamed:
			s.Markdown(b.Text)
		case b.Type == message.ThinkingBlock && s.full:
			s.start(prose, s.wrap(thinking, "", strings.TrimSpace(b.Text))...)
		}
	}
	s.calls = slices.DeleteFunc(s.calls, func(c *call) bool { return c.received > 0 })
	s.forgetReply()
	s.Proceed(now)
}
