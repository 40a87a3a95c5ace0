package checkpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skiff/skiff/message"
)

// Restore undoes the turns, given oldest first, and returns what it did. Before
// it touches anything it stores itself as a turn with the new id as, which can
// be undone like any other. Past that point it ignores ctx, and a file that
// fails does not stop the rest.
func (s *Store) Restore(ctx context.Context, ids []string, as string) (message.Changes, error) {
	key := turnKey(as)
	if _, err := os.Stat(s.path(turnsDir, key)); err == nil {
		return message.Changes{}, fmt.Errorf("checkpoint %q exists already; a restore needs a new id", as)
	}
	var done message.Changes
	err := s.shared(ctx, func() error {
		rec, err := s.prepare(ctx, ids)
		if err != nil {
			return err
		}
		if err := s.save(key, rec); err != nil {
			return err
		}
		if failed, cause := s.apply(rec.Changes); cause != nil {
			err = fmt.Errorf("%d of %d changes could not be undone; nothing is lost, so mend the cause and rewind again: %w",
				len(failed), len(rec.Changes), cause)
			rec.Changes = withoutFailures(rec.Changes, failed)
			err = errors.Join(err, s.save(key, rec))
		}
		done = s.report(rec)
		return err
	})
	if err == nil { // otherwise the turns are still needed
		s.evict()
	}
	return done, err
}

// prepare returns the record of a restore, with all that it overwrites safe.
func (s *Store) prepare(ctx context.Context, ids []string) (*record, error) {
	p, err := s.plan(ctx, ids)
	if err != nil {
		return nil, err
	}
	root, _ := s.root()
	rec := &record{Began: time.Now(), Root: rawPath(root), Changes: p.sorted(), LeftOut: p.leftOut}
	for i, step := range rec.Changes {
		var data []byte
		if step.Before.Kind != nothing {
			var now state
			now, data = inspect(string(step.Path))
			if !now.equal(step.Before) {
				return nil, fmt.Errorf("%s is still being changed; stop what writes to it and rewind again", step.Path)
			}
		}
		if err := errors.Join(ctx.Err(), s.saveContent(step.Before, data)); err != nil {
			return nil, err
		}
		then, _ := s.content(step.After)
		rec.Changes[i].Added, rec.Changes[i].Removed = countLines(data, then)
	}
	return rec, nil
}

// withoutFailures returns the steps as they turned out.
func withoutFailures(steps []change, failed map[rawPath]bool) (done []change) {
	for _, step := range steps {
		if failed[step.Path] {
			step.After, _ = inspect(string(step.Path))
		}
		if !step.Before.equal(step.After) {
			done = append(done, step)
		}
	}
	return done
}

// apply removes from the bottom up, and then builds from the top down. Folders
// are writable meanwhile, and get their modes last.
func (s *Store) apply(steps []change) (failed map[rawPath]bool, firstErr error) {
	failed = map[rawPath]bool{}
	try := func(step change, do func(path string) error) {
		if failed[step.Path] {
			return
		}
		path := string(step.Path)
		err := fmt.Errorf("the folder of %s is missing, or has become a link", path)
		if hasRealFolder(path) {
			err = do(path)
		}
		if err != nil {
			failed[step.Path] = true
			firstErr = cmp.Or(firstErr, err)
		}
	}
	for _, step := range steps {
		if step.Before.Kind == folder && step.Before.Mode&0o700 != 0o700 {
			try(step, func(path string) error { return os.Chmod(path, step.Before.Mode|0o700) })
		}
	}
	for _, step := range slices.Backward(steps) {
		// One file or link replaces another in a single step.
		if from, to := step.Before, step.After; from.Kind != nothing && from.Kind != to.Kind && (!from.listed() || !to.listed()) {
			try(step, os.Remove)
		}
	}
	for _, step := range steps {
		if step.After.listed() {
			try(step, func(path string) error { return s.restoreFile(path, step.After) })
		} else if step.After.Kind == folder && step.Before.Kind != folder {
			try(step, func(path string) error { return os.Mkdir(path, 0o700) })
		}
	}
	for _, step := range slices.Backward(steps) {
		if step.After.Kind == folder {
			try(step, func(path string) error { return os.Chmod(path, step.After.Mode) })
		}
	}
	return failed, firstErr
}

// restoreFile puts a file or link at path by renaming, so that it is never half
// written and nothing is written through a link.
func (s *Store) restoreFile(path string, st state) error {
	data, ok := s.content(st)
	if !ok {
		return fmt.Errorf("%s: %s", path, lost)
	}
	temp := filepath.Join(filepath.Dir(path), ".skiff-"+rand.Text())
	defer os.Remove(temp)
	var err error
	if st.Kind == link {
		err = os.Symlink(string(data), temp)
	} else if err = os.WriteFile(temp, data, 0o600); err == nil {
		copyOwner(temp, path)
		err = os.Chmod(temp, st.Mode)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return fmt.Errorf("restore %s: %w", path, err)
	}
	return nil
}
