package editor

import (
	"maps"
	"slices"
)

// history is the earlier drafts, and the place that Up and Down have reached.
type history struct {
	file    historyFile // empty if history is not saved
	entries []entry     // the newest last
	back    int         // how far Up has gone; 0 is the draft itself
	edited  map[int]entry
}

type historyLoaded struct {
	entries []entry
	err     error
}

func (e *Editor) historyLoaded(msg historyLoaded) {
	if msg.err != nil {
		e.notice = "history is not loaded: " + msg.err.Error()
	}
	h := &e.history
	older := slices.DeleteFunc(msg.entries, func(old entry) bool { return slices.ContainsFunc(h.entries, old.equal) })
	h.entries = append(older, h.entries...)
	if e.search != nil {
		e.search.setEntries(h.entries)
	}
}

func (e *Editor) save(draft entry) {
	if e.history.file == "" || draft.blank() || e.opts.Private != nil && e.opts.Private(draft.String()) {
		return
	}
	if err := e.history.file.add(draft); err != nil {
		e.notice = "history is not saved: " + err.Error()
	}
}

func (h *history) add(e entry) {
	if !e.blank() {
		h.entries = append(slices.DeleteFunc(h.entries, e.equal), e)
		h.entries = slices.Delete(h.entries, 0, max(0, len(h.entries)-maxEntries))
	}
}

// saved returns the entry at a place, as it was before any edit.
func (h *history) saved(back int) entry {
	if back == 0 {
		return entry{}
	}
	return h.entries[len(h.entries)-back]
}

// browse loads an older or a newer entry, and keeps the edits to this one.
func (h *history) browse(b *buffer, by int) {
	to := h.back + by
	if to < 0 || to > len(h.entries) {
		return
	}
	if current := b.entry(); !current.equal(h.saved(h.back)) {
		if h.edited == nil {
			h.edited = map[int]entry{}
		}
		h.edited[h.back] = current
	}
	next, ok := h.edited[to]
	if !ok {
		next = h.saved(to)
	}
	delete(h.edited, to)
	h.back = to
	b.load(next)
}

// leave ends browsing. The current draft becomes the newest entry, after
// whatever was typed and left behind on the way to it.
func (h *history) leave(current entry) {
	for _, back := range slices.Backward(slices.Sorted(maps.Keys(h.edited))) {
		h.add(h.edited[back])
	}
	h.add(current)
	h.back = 0
	h.edited = nil
}
