package window

// Said returns the user's own words in order, the newest that fit in room bytes.
func (w *Window) Said(room int) []string { return w.wordsBefore(len(w.entries), room) }
