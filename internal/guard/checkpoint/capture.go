package checkpoint

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
)

const (
	// MaxUntrackedSize is the size of the largest untracked file that a scan copies.
	MaxUntrackedSize = 10 << 20
	// MaxUntrackedTotal is the size of all of them.
	MaxUntrackedTotal = 32 << 20
)

// capture gives the files that a scan found their states, and makes their content safe.
// Tracked files come first, and the smallest of each sort, in case room runs out.
func (sc *scanner) capture(ctx context.Context) error {
	var tracked, untracked []*entry
	trackedRoom := sc.store.opts.Limit / 4
	untrackedRoom := min(MaxUntrackedTotal, sc.store.opts.Limit/8)
	count := func(e *entry) {
		if e.Tracked {
			trackedRoom -= onDisk(e.Stamp.Size)
		} else {
			untrackedRoom -= onDisk(e.Stamp.Size)
		}
	}
	for i := range sc.known.Entries {
		if e := &sc.known.Entries[i]; e.isCopied() && sc.found[e.Name] == nil {
			count(e)
		}
	}
	for _, e := range sc.found {
		switch {
		case e.State != state{Kind: file}:
		case sc.reuse(e):
			if e.isCopied() {
				count(e)
			}
		case e.Tracked:
			tracked = append(tracked, e)
		default:
			untracked = append(untracked, e)
		}
	}
	if err := sc.captureAll(ctx, tracked, trackedRoom); err != nil {
		return err
	}
	return sc.captureAll(ctx, untracked, untrackedRoom)
}

// reuse takes a file's state from the last scan, if that still holds. A blob
// that has left HEAD does not, since git may collect it.
func (sc *scanner) reuse(e *entry) bool {
	old, ok := sc.last.find(e.Name)
	if !ok || old.State.Skip != "" || !sc.stillHolds(&old, e.Stamp) {
		return false
	}
	if sc.last.Head != sc.head && old.State.Blob != sc.blobOf(e) {
		return false
	}
	e.State = old.State
	return true
}

// blobOf returns the blob in HEAD that a file may equal, or "".
func (sc *scanner) blobOf(e *entry) string {
	known, _ := sc.known.find(e.Name)
	return known.State.Blob
}

func (sc *scanner) captureAll(ctx context.Context, files []*entry, bytes int64) error {
	slices.SortFunc(files, bySize)
	var room atomic.Int64
	room.Store(bytes)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	inParallel(len(files), func(i int) bool {
		err := sc.captureFile(files[i], &room)
		if errors.Is(err, errNoRoom) {
			files[i].State = state{Kind: file, Skip: noRoom}
		} else if err != nil {
			fail(err)
		}
		return ctx.Err() == nil
	})
	return context.Cause(ctx)
}

func (sc *scanner) captureFile(e *entry, room *atomic.Int64) error {
	blob := sc.blobOf(e)
	size := max(onDisk(e.Stamp.Size), onDisk(1))
	switch {
	case !e.Tracked && e.Stamp.Size > MaxUntrackedSize:
		e.State.Skip = tooLarge
		return nil
	case blob == "" && room.Load() < size:
		return errNoRoom
	}
	var data []byte
	path := e.path(sc.root)
	e.State, data = read(path)
	switch {
	case e.State.Sum == "":
	case inBlob(blob, data):
		e.State.Blob = blob
	case sc.store.opts.Denied(path):
		e.State = state{Kind: file, Skip: denied}
	case room.Add(-size) < 0:
		return errNoRoom
	default:
		return sc.store.saveContent(e.State, data)
	}
	return nil
}
