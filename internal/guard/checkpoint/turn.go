package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/message"
)

// A Turn records the changes of one turn. It is safe for concurrent use.
type Turn struct {
	store *Store
	key   string
	busy  chan struct{} // a lock that a context can stop waiting for

	rec            *record // nil until something may change
	inGit          bool
	tree           *tree // from before the first command
	coversCommands bool
	covered        map[string]bool // the paths in rec
	ended          bool
}

// Begin starts a turn, whose id must be new. It does no work: a turn that only
// reads needs none, and an earlier scan could miss the user's last edits.
func (s *Store) Begin(id string) *Turn {
	return &Turn{store: s, key: turnKey(id), busy: make(chan struct{}, 1), covered: map[string]bool{}}
}

func (t *Turn) lock(ctx context.Context) error {
	select {
	case t.busy <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Turn) unlock() { <-t.busy }

// Before returns once the present state of what a call may change is safe: the
// absolute paths in writes and, for a command, the repository. After End it
// does nothing.
func (t *Turn) Before(ctx context.Context, writes []string, command bool) error {
	if err := t.lock(ctx); err != nil {
		return err
	}
	defer t.unlock()
	var paths []string
	for _, path := range writes {
		path = fspath.Real(path)
		if !t.covered[path] {
			paths = append(paths, path)
		}
	}
	command = command && !t.coversCommands
	if t.ended || len(paths) == 0 && !command {
		return nil
	}
	if t.rec == nil {
		root, inGit := t.store.root()
		t.rec = &record{Began: time.Now(), Root: rawPath(root), Open: true}
		t.inGit = inGit
	}
	return t.store.shared(ctx, func() error { return t.cover(ctx, paths, command) })
}

// cover counts nothing as covered unless it has all been saved.
func (t *Turn) cover(ctx context.Context, paths []string, command bool) error {
	rec := *t.rec
	for _, path := range paths {
		if err := t.coverFile(&rec, path); err != nil {
			return err
		}
	}
	var scanned *tree
	if command {
		var err error
		if scanned, err = t.coverCommands(ctx, &rec); err != nil {
			return err
		}
	}
	if err := t.store.save(t.key, &rec); err != nil {
		return err
	}
	for _, c := range rec.Changes[len(t.rec.Changes):] {
		t.covered[string(c.Path)] = true
	}
	t.rec = &rec
	if command {
		t.tree = scanned
		t.coversCommands = true
	}
	return nil
}

// coverFile adds a file to rec, with the folders that writing it would make.
func (t *Turn) coverFile(rec *record, path string) error {
	before, data := t.stateBeforeTurn(path)
	rec.Changes = append(rec.Changes, change{Path: rawPath(path), Before: before})
	for dir := range fspath.Upward(filepath.Dir(path)) {
		if fspath.Exists(dir) {
			break
		}
		before, _ := t.stateBeforeTurn(dir)
		rec.Changes = append(rec.Changes, change{Path: rawPath(dir), Before: before})
	}
	if data == nil {
		return nil
	}
	return t.store.saveContent(before, data)
}

// stateBeforeTurn returns the state of path before the turn, which a command may have
// changed already, and its content unless that is safe.
func (t *Turn) stateBeforeTurn(path string) (state, []byte) {
	if name, ok := fspath.Below(path, string(t.rec.Root)); ok && t.tree != nil {
		if st, known := t.tree.lookup(name); known {
			return st, nil
		}
	}
	return inspect(path)
}

func (t *Turn) coverCommands(ctx context.Context, rec *record) (*tree, error) {
	if !t.inGit {
		rec.LeftOut = []string{"changes made by commands: outside a git repository, only the file tools are covered"}
		return nil, nil
	}
	s := t.store
	scanned, err := s.scan(ctx, string(rec.Root), readTree(s.path(latestFile)))
	if cause, ok := errors.AsType[scanError](err); ok {
		rec.LeftOut = []string{"changes made by commands: " + cause.Error()}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	rec.Scanned = true
	return scanned, s.write(s.path(treesDir, t.key), scanned.encoded)
}

// End returns what the turn changed. If it fails, as it does when ctx has
// ended, the turn stays as if it had been killed, and End may be called again.
func (t *Turn) End(ctx context.Context) (message.Changes, error) {
	if err := t.lock(ctx); err != nil {
		return message.Changes{}, err
	}
	defer t.unlock()
	s := t.store
	if t.rec == nil {
		t.ended = true
		return message.Changes{}, nil
	}
	if !t.ended {
		rec := *t.rec
		rec.LeftOut = slices.Clone(rec.LeftOut)
		err := s.shared(ctx, func() error {
			if err := s.compare(ctx, &rec, t.tree); err != nil {
				return err
			}
			rec.Open = false
			rec.Scanned = false
			return s.save(t.key, &rec)
		})
		if err != nil {
			return message.Changes{}, err
		}
		t.rec = &rec
		t.tree = nil
		t.ended = true
		os.Remove(s.path(treesDir, t.key))
		s.evict()
	}
	return s.report(t.rec), nil
}
