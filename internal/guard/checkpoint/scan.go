package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"os"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
)

// maxOverlay is how many entries may differ from the stored tree before a new one is stored.
const maxOverlay = 256

// A scanError is a fault of the repository, not of the store: a call goes on with only
// the files that it names covered.
type scanError struct{ error }

// scans is what a store remembers of its scans.
type scans struct {
	root         string
	last         *tree
	began, ended time.Time // of the last
	base         *tree     // the one that is stored
	baseSum      string
	ignored      tree // the ignored files that were last saved
}

// scanBefore gives a call the repository as it is now, in a form that outlives a kill.
// A scan that ended after asked serves, so that commands in a row share one.
func (s *Store) scanBefore(ctx context.Context, root string, call *openCall, asked time.Time) error {
	if s.scans.root != root || s.scans.ended.Before(asked) {
		if _, err := s.scan(ctx, root); err != nil {
			return err
		}
	}
	last := s.scans.last
	var overlay *tree
	if s.scans.baseSum != "" && fspath.Exists(s.path(objectsDir, s.scans.baseSum)) {
		overlay = s.scans.base.overlay(last)
	}
	if overlay == nil || len(overlay.Entries) > maxOverlay {
		if err := s.saveBase(last); err != nil {
			return scanError{err}
		}
		overlay = &tree{Head: last.Head}
	}
	if s.scans.began.Before(call.Since) {
		call.Since = s.scans.began
	}
	if call.unasked {
		last = last.with(s.saveIgnored(ctx, last))
		overlay = s.scans.base.overlay(last)
	}
	call.tree = last
	call.Base = s.scans.baseSum
	call.Overlay = overlay.encode()
	return nil
}

func (s *Store) saveBase(t *tree) error {
	data := t.encode()
	stored := state{Sum: sum(data)}
	if err := s.saveContent(stored, data); err != nil {
		return err
	}
	s.scans.base = t
	s.scans.baseSum = stored.Sum
	return s.write(s.path(baseFile), []byte(stored.Sum))
}

// scan returns the repository as it is now, with all its content safe. It reads only the
// files and folders that have changed since the last scan.
func (s *Store) scan(ctx context.Context, root string) (*tree, error) {
	began := time.Now()
	sc := &scanner{store: s, root: root, found: map[string]*entry{}, seed: maphash.MakeSeed()}
	var wg sync.WaitGroup
	wg.Go(func() { sc.head = git.Head(ctx, s.opts.Env, root) })
	if s.scans.root != root {
		baseSum, _ := os.ReadFile(s.path(baseFile))
		base := readTree(s.path(objectsDir, string(baseSum)))
		s.scans = scans{root: root, last: base, base: base, baseSum: string(baseSum)}
	}
	sc.last = s.scans.last
	stale := sc.findStale(ctx)
	wg.Wait()

	err := sc.list(ctx, stale)
	if err == nil && len(sc.known.Entries)+len(sc.found) > MaxFiles {
		err = errTooManyFiles()
	}
	if err != nil {
		return nil, cmp.Or[error](ctx.Err(), scanError{err})
	}
	overlay := &tree{Head: sc.head, Entries: make([]entry, 0, len(sc.found))}
	if err := sc.capture(ctx); err != nil {
		return nil, err
	}
	for _, e := range sc.found {
		overlay.Entries = append(overlay.Entries, *e)
	}
	slices.SortFunc(overlay.Entries, byName)
	if sc.known == sc.last { // Open calls may hold it.
		sc.known = sc.last.with(overlay)
	} else {
		sc.known.apply(overlay)
	}
	s.scans.last = sc.known
	s.scans.began = began
	s.scans.ended = time.Now()
	return s.scans.last, nil
}

func errTooManyFiles() error {
	return fmt.Errorf("the repository has over %d files that git does not ignore", MaxFiles)
}

type scanner struct {
	store *Store
	root  string
	head  string
	last  *tree
	// known is last or, if all must be listed anew, what git's index has.
	known *tree
	// found holds what differs from known. An entry of no kind is gone.
	found map[string]*entry
	seed  maphash.Seed
}

// findStale returns the entries of the last scan that may no longer hold.
func (sc *scanner) findStale(ctx context.Context) (stale []*entry) {
	var mu sync.Mutex
	stamps := openStamper(sc.root)
	defer stamps.close()
	inParallel(len(sc.last.Entries), func(i int) bool {
		e := &sc.last.Entries[i]
		if e.State.Skip != excluded && !sc.stillHolds(e, stamps.of(e.Name)) {
			mu.Lock()
			stale = append(stale, e)
			mu.Unlock()
		}
		return i%1024 != 0 || ctx.Err() == nil
	})
	slices.SortFunc(stale, func(a, b *entry) int { return byName(*a, *b) })
	return stale
}

// stillHolds also looks for the entry's copy, which may have been evicted, or made
// before a rule denied the file.
func (sc *scanner) stillHolds(e *entry, now stamp) bool {
	if e.Fresh || e.Stamp != now {
		return false
	}
	switch {
	case e.State.Skip == noRoom && e.Tracked: // There may be room by now.
		return false
	case !e.isCopied() && e.State.Skip != denied:
		return true
	}
	return sc.store.holds(e.State) && sc.store.opts.Denied(e.path(sc.root)) == (e.State.Skip == denied)
}

// list finds all that differs from the last scan. It lists the whole repository anew when
// what is tracked or ignored may have changed.
func (sc *scanner) list(ctx context.Context, stale []*entry) error {
	sc.known = sc.last
	if len(sc.last.Entries) > 0 && sc.head == sc.last.Head {
		if err := sc.update(ctx, stale); err != nil || !sc.rulesChanged() {
			return cmp.Or(err, ctx.Err())
		}
	}
	return sc.listAnew(ctx, stale)
}

// rulesChanged reports whether a .gitignore is not what it was.
func (sc *scanner) rulesChanged() bool {
	for name, e := range sc.found {
		if path.Base(name) != ".gitignore" {
			continue
		}
		old, _ := sc.last.find(name)
		now, _ := read(e.path(sc.root))
		if old.Stamp != e.Stamp || old.State.Sum != "" && old.State.Sum != now.Sum {
			return true
		}
	}
	return false
}
