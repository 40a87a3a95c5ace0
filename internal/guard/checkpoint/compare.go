package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// finish replaces an open call of a record with the changes that it made until end.
func (s *Store) finish(ctx context.Context, key string, rec *record, call *openCall, end time.Time) error {
	c := comparison{call: call, root: string(rec.Root), seen: map[rawPath]bool{}, omitted: omissions{}}
	call.stopWatch()
	if call.writes.Others != nil {
		c.writes = s.opts.Writes(c.root)
	}
	c.compareNamed(s)
	if before := call.tree; before != nil {
		after, err := s.scan(ctx, c.root)
		if cause, ok := errors.AsType[scanError](err); ok {
			after = &tree{Head: before.Head} // Known files can still be looked at, one by one.
			rec.leaveOut("files that a command created: " + cause.Error())
		} else if err != nil {
			return err
		}
		c.compareTrees(before, after)
		if before.Head != after.Head {
			rec.leaveOut(fmt.Sprintf("git's own state: HEAD moved from %s to %s, and is not moved back",
				shortCommit(before.Head), shortCommit(after.Head)))
		}
	}
	for _, d := range c.unsaved {
		c.add(d.before, d.after)
	}
	if err := s.fetch(ctx, c.root, c.found); err != nil {
		return err
	}
	c.dropLost(s)
	c.spareOnlyCopies()
	changes := s.attribute(key, rec, &c, end)
	for i := range changes {
		s.measure(&changes[i])
	}
	s.dropPrivate(call, changes)
	rec.Changes = append(rec.Changes, changes...)
	rec.leaveOut(c.omitted.lines(s.shortener())...)
	rec.forget(call)
	if call.Anything {
		rec.LastCommand = end
	}
	return nil
}

// measure counts the lines of a change. It saves the later content of a text, with which
// the change can be told from those that others make afterwards.
func (s *Store) measure(c *change) {
	old, _ := s.content(c.Before)
	now, data := inspect(string(c.Path))
	c.Added, c.Removed = countLines(old, data)
	if now.equal(c.After) && c.Before.Kind == file && isSmallText(data) && !c.Uncertain {
		_ = s.saveContent(now, data) // Without it, the user is asked about the whole file.
	}
}

func shortCommit(id string) string {
	if id == "" {
		return "no commit"
	}
	return fmt.Sprintf("%.7s", id)
}

// A difference is one path before and after a call.
type difference struct{ before, after snapshot }

// A comparison gathers the differences that a call left. It keeps the first for each path.
type comparison struct {
	call  *openCall
	root  string
	seen  map[rawPath]bool
	found []difference
	// unsaved are named paths of which no copy was made. A scan may know more of them.
	unsaved []difference
	omitted omissions
	// destroyed means that content is gone of which there is no copy.
	destroyed bool
	writes    Writes // as the call ended
}

func (c *comparison) add(before, after snapshot) {
	if c.seen[before.Path] {
		return
	}
	c.seen[before.Path] = true
	if after.State.isUnread() {
		after = snapshotOf(after.Path)
	}
	was, is := before.State, after.State
	switch {
	case was.Skip == excluded || is.Skip == excluded:
	case was.Skip != "":
		c.destroyed = c.destroyed || is.Kind == nothing && was.Skip != special
		// What a folder holds may have changed, whatever its stamp says.
		if was.Kind == folder || before.Stamp != after.Stamp {
			c.omitted.addSnapshot(was.Skip, before)
		}
	case is.Skip != "" && was.Kind == nothing:
		c.omitted.addSnapshot(is.Skip, after)
	case !was.equal(is):
		c.found = append(c.found, difference{before, after})
	}
}

// compareTrees adds the differences between two scans. A file that only became ignored, or
// stopped being so, does not count as deleted or created.
func (c *comparison) compareTrees(before, after *tree) {
	for old, now := range before.pairs(after) {
		switch {
		case old == nil:
			if before.covers(now.Name) && !now.isPlaceholder() {
				created := now.snapshot(c.root)
				c.add(snapshot{Path: created.Path}, created)
			}
		case now != nil && now.State.Skip == ignored && old.isCopied() && !old.Fresh && old.Stamp == now.Stamp:
			// An ignored file was saved, and has not changed.
		case now == nil || now.State.Skip != "" && old.State.Skip == "":
			was := old.snapshot(c.root)
			is := snapshot{Path: was.Path}
			if !after.covers(old.Name) {
				is = snapshotOf(was.Path)
			}
			if is.State.Kind != nothing || !old.isPlaceholder() {
				c.add(was, is)
			}
		case old.State.Blob != "" && old.State.Blob == now.State.Blob && old.State.Mode == now.State.Mode && old.Stamp.Size == now.Stamp.Size:
			// It was only touched, or only one of the scans read it.
		case old.State != now.State || old.State.Skip != "":
			c.add(old.snapshot(c.root), now.snapshot(c.root))
		}
	}
}

// dropLost leaves out the files whose earlier content is not in the store.
func (c *comparison) dropLost(s *Store) {
	kept := c.found[:0]
	for _, d := range c.found {
		if !d.before.State.isUnread() && s.holds(d.before.State) {
			kept = append(kept, d)
			continue
		}
		c.omitted.addSnapshot(lost, d.before)
		c.destroyed = true
	}
	c.found = kept
}

// spareOnlyCopies leaves out the files that may hold the only copy of something older than
// the call: those that were moved in from where nothing was saved, and, if the call destroyed
// such a file, all that it created.
func (c *comparison) spareOnlyCopies() {
	sums := map[string]bool{}
	inodes := map[uint64]bool{}
	for _, d := range c.found {
		sums[d.before.State.Sum] = true
		inodes[d.before.Stamp.Inode] = true
	}
	kept := c.found[:0]
	for _, d := range c.found {
		after := d.after
		isForeign := c.call.Command && after.State.Kind == file && !sums[after.State.Sum]
		movedIn := isForeign && !inodes[after.Stamp.Inode] && birthOf(string(after.Path)).Before(c.call.Since.Add(-after.Stamp.tick()))
		if movedIn || isForeign && c.destroyed && d.before.State.Kind == nothing {
			c.omitted.addSnapshot(onlyCopy, after)
		} else {
			kept = append(kept, d)
		}
	}
	c.found = kept
}
