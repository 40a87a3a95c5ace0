package window

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

const (
	// A stub costs about 40 tokens, so a smaller result than this stays.
	leastStubbedTokens = 100
	// A string in a call's input is bulky from this many bytes on.
	bulkyInput  = 1000
	keptOfInput = 200
	// A reply that says more than this is worth keeping for its words.
	maxSnippedText = 200
)

// Pruning says which of the layers that need no model may act.
type Pruning struct{ Snip, Microcompact bool }

// Prune plans to snip and stub what is older than the newest tail tokens. With
// a tail of 0 it leaves the last exchange whole.
func (w *Window) Prune(layers Pruning, tail int) transcript.Edit {
	return w.prune(layers, 0, w.tailStart(tail))
}

func (w *Window) prune(layers Pruning, from, to int) (edit transcript.Edit) {
	if to == 0 {
		return edit
	}
	edit.Tail = w.entries[to].id
	// A snip in the part that earlier edits settled would cost its place in the cache.
	settled := w.replyIndex(w.tail)
	for i := from; i < to; i++ {
		switch e := &w.entries[i]; {
		case layers.Snip && e.part == Replies && i >= settled && w.isSuperseded(i):
			edit.Snips = append(edit.Snips, e.id)
			i = w.exchangeEnd(i) - 1
		case !layers.Microcompact || e.stubbed || e.id == "":
		case e.part == Replies:
			edit.Stubs = append(edit.Stubs, e.inputStubs()...)
		case e.part == Results && e.tokens >= leastStubbedTokens && !slices.ContainsFunc(w.entries[to:], e.isReferencedBy):
			edit.Stubs = append(edit.Stubs, e.resultStub())
		}
	}
	return edit
}

// isSuperseded reports whether later calls have told all that the exchange at i did.
func (w *Window) isSuperseded(i int) bool {
	end := w.exchangeEnd(i)
	reply := w.entries[i].message.Content
	if end == i+1 || len(reply.Text()) > maxSnippedText || slices.ContainsFunc(reply, message.Block.IsServerSide) || w.entries[i-1].part == Replies {
		return false
	}
	for _, old := range w.entries[i+1 : end] {
		if old.read() == nil && !old.setsTodos || !slices.ContainsFunc(w.entries[end:], old.isSupersededBy) {
			return false
		}
	}
	return true
}

// isReferencedBy reports whether a later read of the same text only points back to e.
func (e *entry) isReferencedBy(later entry) bool {
	shown := e.read()
	return shown != nil && later.file != nil && *later.file == message.FileEffect{Path: shown.Path, Hash: shown.Hash}
}

func (e *entry) isSupersededBy(later entry) bool {
	if old, again := e.read(), later.read(); old != nil && again != nil {
		return old.Path == again.Path && again.FirstLine <= old.FirstLine && again.LastLine >= old.LastLine
	}
	return e.setsTodos && later.setsTodos
}

func (e *entry) resultStub() transcript.Stub {
	return transcript.Stub{ID: e.id, Call: e.message.Content[0].CallID, Text: "[Result cleared to save room. " + recallHint(e.id) + "]"}
}

func (e *entry) inputStubs() (stubs []transcript.Stub) {
	for _, call := range e.message.Content.Calls() {
		var fields map[string]json.RawMessage
		if len(call.Input) < bulkyInput || json.Unmarshal(call.Input, &fields) != nil {
			continue
		}
		for name, value := range fields {
			var text string
			if len(value) >= bulkyInput && json.Unmarshal(value, &text) == nil {
				fields[name], _ = json.Marshal(plain.Head(text, keptOfInput) + "[The rest was sent, and later cleared here. " + recallHint(e.id) + "]")
			}
		}
		if input, _ := json.Marshal(fields); len(input) < len(call.Input) {
			stubs = append(stubs, transcript.Stub{ID: e.id, Call: call.CallID, Input: input})
		}
	}
	return stubs
}

func recallHint(id string) string { return "Recall id: " + transcript.ShortID(id) }

// Shed is the last resort. It adds to an edit stubs for the largest results and
// messages that are left, however new, until the window holds under limit tokens.
func (w *Window) Shed(edit transcript.Edit, limit int) transcript.Edit {
	after := w.Clone()
	after.edit(edit)
	largest := slices.DeleteFunc(after.entries, func(e entry) bool {
		return e.id == "" || e.tokens < limit/50 || e.part != Results && e.part != Words && e.part != Notices
	})
	slices.SortStableFunc(largest, func(a, b entry) int { return cmp.Compare(b.tokens, a.tokens) })
	edit.Stubs = slices.Clip(edit.Stubs)
	for _, e := range largest {
		if after.Tokens() < limit {
			break
		}
		stub := e.resultStub()
		if e.part != Results {
			stub.Text = headAndTail(e.message.Content.Text(), min(limit/10, e.tokens), e.id)
		}
		edit.Stubs = append(edit.Stubs, stub)
		after.stub(&e, stub)
	}
	return edit
}

// headAndTail returns about limit bytes of a record's text, from its start and its end.
func headAndTail(text string, limit int, id string) string {
	note := fmt.Sprintf("\n[Part of this message is left out to fit the context. %s]\n", recallHint(id))
	if len(text) <= limit {
		return text + note
	}
	return plain.Head(text, limit/2) + note + plain.Tail(text, limit/2)
}

// DropMedia plans to put a note in the place of every image and document, or of
// those before the last exchange. The edit has no stubs if there is none.
func (w *Window) DropMedia(keepNewest bool) (edit transcript.Edit) {
	entries := w.entries
	if keepNewest {
		entries = entries[:w.tailStart(0)]
	}
	for _, e := range entries {
		content, call := e.message.Content, ""
		if e.part == Results {
			content, call = content[0].Content, content[0].CallID
		}
		if slices.ContainsFunc(content, func(b message.Block) bool { return b.Source != nil }) {
			text := content.Text() + "\n[An image or document was removed here, because the service refused the request that held it. If it matters, try reading it again on its own.]"
			edit.Stubs = append(edit.Stubs, transcript.Stub{ID: e.id, Call: call, Text: strings.TrimLeft(text, "\n")})
		}
	}
	return edit
}
