// Package window projects a transcript onto the model's context window. It is
// the one place that makes a request valid, whatever the log holds.
package window

import (
	"slices"

	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Window is what the model sees of a conversation. It depends on nothing but
// the records applied to it, so replaying a log rebuilds it exactly. The zero
// value is empty.
type Window struct {
	prefix  *transcript.Prefix
	entries []*entry
	calls   calls
	meter   meter
}

// An entry is what the model sees of one record.
type entry struct {
	message *provider.Message
	tokens  int

	// origin is the provider of a reply with blocks that only it can read, and
	// portable is that reply without them.
	origin   string
	portable *provider.Message
}

// Apply takes the next record of the log.
func (w *Window) Apply(r transcript.Record) {
	if r.Prefix != nil {
		w.setPrefix(r.Prefix)
	}
	switch r.Kind {
	case message.Assistant:
		w.addReply(r)
	case message.User, message.Attachment:
		w.addUser(r)
	}
}

// Prefix returns the prefix in force, or nil before the first.
func (w *Window) Prefix() *transcript.Prefix { return w.prefix }

func (w *Window) setPrefix(prefix *transcript.Prefix) {
	w.meter.estimate += prefixTokens(prefix) - prefixTokens(w.prefix)
	w.prefix = prefix
	w.dropThinking()
}

// dropThinking follows any change to what the model has already seen, which
// breaks the signature of every later thinking block.
func (w *Window) dropThinking() {
	for _, e := range w.entries {
		if slices.ContainsFunc(e.message.Content, message.Block.IsThinking) {
			w.rewrite(e, slices.DeleteFunc(slices.Clone(e.message.Content), message.Block.IsThinking))
		}
	}
}

func (w *Window) addReply(r transcript.Record) {
	content := cleanReply(r.Content)
	if len(content) == 0 {
		return
	}
	w.answerOpenCalls()
	if len(w.entries) == 0 {
		w.add(message.User, message.Content{message.Text(lostStart)})
	}
	w.calls.open(content)
	if r.Reply != nil {
		w.meter.measure(r.Reply.Usage.Prompt())
	}
	e := w.add(message.Assistant, content)
	if r.Reply != nil {
		e.origin = r.Reply.Provider
	}
}

func (w *Window) addUser(r transcript.Record) {
	var words message.Content
	for _, block := range r.Content {
		if block.Type != message.ToolResultBlock {
			words = append(words, block)
		} else if id, ok := w.calls.close(block.CallID); ok {
			w.add(message.User, message.Content{cleanResult(id, block)})
		}
	}
	if words = cleanUser(words); len(words) > 0 {
		w.answerOpenCalls()
		w.add(message.User, words)
	}
}

func (w *Window) answerOpenCalls() {
	for _, result := range w.calls.missingResults() {
		w.add(message.User, message.Content{result})
	}
	w.calls.waiting = nil
}

func (w *Window) add(role message.Kind, content message.Content) *entry {
	e := &entry{message: &provider.Message{Role: role}}
	w.entries = append(w.entries, e)
	w.rewrite(e, content)
	return e
}

// rewrite gives e new content. The old message stays as it is, since a request
// in flight may hold it.
func (w *Window) rewrite(e *entry, content message.Content) {
	tokens := contentTokens(content)
	w.meter.estimate += tokens - e.tokens
	e.message, e.tokens, e.portable = &provider.Message{Role: e.message.Role, Content: content}, tokens, nil
}

// Tokens returns the size of the next request: the service's last count, and
// an estimate of what has changed since.
func (w *Window) Tokens() int { return w.meter.tokens() }
