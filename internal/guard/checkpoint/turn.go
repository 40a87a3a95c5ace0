package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/skiff/skiff/message"
)

const outsideGit = "changes to files that a command did not name: they are covered only in a git repository"

// A Turn records the changes of one turn's calls. It is safe for concurrent use.
type Turn struct {
	store *Store
	key   string
	rec   *record // nil until something may change
	err   error   // what went wrong after a call had returned
}

// Begin starts a turn, whose id must be new. It does no work, as a turn that only
// reads needs none.
func (s *Store) Begin(id string) *Turn { return &Turn{store: s, key: turnKey(id)} }

// A Reach is what a call may change. Paths are absolute.
type Reach struct {
	// Named are the paths that it is known to change, each with all below it.
	Named []string
	// Late are those of them that it may change only after it has run a program or waited.
	Late []string
	// Anything means that it may change other files too.
	Anything bool
	// Waits means that it sleeps, or waits for a process.
	Waits bool
	// Command means that it is no file tool.
	Command bool
	// Unasked means that the sandbox or a judge may have let it run, in the place of the user.
	Unasked bool
	// Counted means that only children of this process do its work, and are waited for.
	Counted bool
}

// A Call is one call of a turn, from before it runs until its changes are recorded.
type Call struct {
	turn  *Turn
	reach Reach
	open  *openCall // It is nil while nothing is watched.
	scans bool      // It never changes, so it is read without the lock.
	ended time.Time // It is guarded by Store.mu.
}

// Before returns once the present state of all that a call may change is safe. A turn
// takes calls after [Turn.Report] too, since work in the background outlives it.
func (t *Turn) Before(ctx context.Context, reach Reach) (*Call, error) {
	s := t.store
	c := &Call{turn: t, reach: reach}
	asked := time.Now()
	err := s.locked(ctx, func() error {
		err := s.shared(ctx, func() error { return c.start(ctx, asked) })
		if err == nil {
			c.scans = c.open != nil && c.open.tree != nil
			s.running = append(s.running, c)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// start saves what the call may change. A scan that ended after asked is recent enough.
func (c *Call) start(ctx context.Context, asked time.Time) error {
	t := c.turn
	s := t.store
	root, inGit := s.root()
	if t.rec == nil {
		t.rec = &record{Began: time.Now(), Root: rawPath(root)}
	}
	if !inGit && len(c.reach.Named) == 0 && slices.Contains(t.rec.LeftOut, outsideGit) {
		return nil // Nothing can be watched, and the record says so already.
	}
	open := &openCall{Since: time.Now(), Command: c.reach.Command, Anything: c.reach.Anything, Named: resolve(c.reach.Named)}
	open.Resumed = slices.Contains(s.running, c)
	open.waits = c.reach.Waits
	open.unasked = c.reach.Unasked
	open.late = resolve(c.reach.Late)
	complete, err := s.saveNamed(ctx, open)
	if err != nil {
		return err
	}
	switch {
	case !c.reach.Anything && (complete || !c.reach.Command):
	case !inGit:
		t.rec.leaveOut(outsideGit)
	default:
		err = s.scanBefore(ctx, root, open, asked)
	}
	if cause, ok := errors.AsType[scanError](err); ok {
		t.rec.leaveOut("changes to files that a command did not name: " + cause.Error())
	} else if err != nil {
		return err
	}
	// The counts show who made a change, so they are of no use where none can be found.
	if (open.Anything || open.waits) && (open.tree != nil || len(open.Named) > 0) {
		open.writes = s.opts.Writes(root)
		open.counted = c.reach.Counted
	}
	open.Began = time.Now()
	t.rec.Calls = append(t.rec.Calls, open)
	if err := s.save(t.key, t.rec); err != nil {
		t.rec.forget(open)
		return err
	}
	if open.Command && !open.Resumed {
		open.watch = startWatch(open.Named, s.opts.Brief)
	}
	c.open = open
	return nil
}

// End says that the call has returned. It does not wait for a scan, which goes on while
// the model thinks. It does nothing the second time, or for a nil call.
func (c *Call) End() {
	if c == nil {
		return
	}
	s := c.turn.store
	s.mu.Lock()
	if c.ended.IsZero() {
		c.ended = time.Now()
		s.ended = append(s.ended, c)
	}
	s.mu.Unlock()
	settle := func() { _ = s.locked(context.Background(), func() error { return nil }) }
	if c.scans {
		s.settling.Go(settle)
	} else {
		settle()
	}
}

// settle records the changes of the calls that have ended.
func (s *Store) settle(ctx context.Context) {
	s.mu.Lock()
	ended := s.ended
	s.ended = nil
	s.mu.Unlock()
	for _, c := range ended {
		s.running = slices.DeleteFunc(s.running, func(other *Call) bool { return other == c })
		c.turn.err = cmp.Or(c.turn.err, c.finish(ctx, c.ended))
	}
}

func (c *Call) finish(ctx context.Context, end time.Time) error {
	t := c.turn
	open := c.open
	if open == nil {
		return nil
	}
	c.open = nil
	return t.store.shared(ctx, func() error {
		if err := t.store.finish(ctx, t.key, t.rec, open, end); err != nil {
			return err
		}
		return t.store.save(t.key, t.rec)
	})
}

// catchUp records what the calls that still run have changed so far. With resume, it
// goes on watching them.
func (s *Store) catchUp(ctx context.Context, resume bool) (err error) {
	for _, c := range s.running {
		if c.open != nil {
			c.open.counted = false // What a child wrote is counted only once it has ended.
		}
		asked := time.Now()
		err = errors.Join(err, c.finish(ctx, asked))
		if resume {
			err = errors.Join(err, s.shared(ctx, func() error { return c.start(ctx, asked) }))
		}
	}
	return err
}

// Report returns what the turn has changed so far.
func (t *Turn) Report(ctx context.Context) (changes message.Changes, err error) {
	s := t.store
	err = s.locked(ctx, func() error {
		if t.rec == nil {
			return nil
		}
		err := errors.Join(t.err, s.catchUp(ctx, true))
		t.err = nil
		changes = s.report(t.rec)
		return err
	})
	return changes, err
}
