package checkpoint

import (
	"context"
	"slices"
)

// The limits on the ignored files that are saved for a program which runs unasked.
const (
	MaxIgnoredFiles = 250
	MaxIgnoredTotal = 16 << 20
)

// saveIgnored copies the smallest of a scan's ignored files, and returns their entries. People keep
// such things as .env and a local database beside their code, while ignored folders hold what tools made.
func (s *Store) saveIgnored(ctx context.Context, scanned *tree) *tree {
	var files []*entry
	for i := range scanned.Entries {
		if e := &scanned.Entries[i]; e.State == (state{Kind: file, Skip: ignored}) && e.Stamp.Size <= MaxUntrackedSize {
			files = append(files, e)
		}
	}
	slices.SortFunc(files, bySize)
	saved := &tree{Head: scanned.Head}
	room := min(MaxIgnoredTotal, s.opts.Limit/8)
	for _, e := range files[:min(len(files), MaxIgnoredFiles)] {
		room -= onDisk(e.Stamp.Size)
		if room < 0 || ctx.Err() != nil {
			break
		}
		if copied, ok := s.copyIgnored(*e); ok {
			saved.Entries = append(saved.Entries, copied)
		}
	}
	slices.SortFunc(saved.Entries, byName)
	s.scans.ignored = *saved
	return saved
}

// copyIgnored reads a file only if it has changed since the last time. One that it
// cannot copy is still reported if it changes.
func (s *Store) copyIgnored(e entry) (copied entry, ok bool) {
	path := e.path(s.scans.root)
	if s.opts.Denied(path) {
		return e, false
	}
	if last, ok := s.scans.ignored.find(e.Name); ok && !last.Fresh && last.Stamp == e.Stamp && s.holds(last.State) {
		return last, true
	}
	var data []byte
	e.State, data = read(path)
	return e, e.State.Sum != "" && s.saveContent(e.State, data) == nil
}
