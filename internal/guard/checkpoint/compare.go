package checkpoint

import (
	"context"
	"errors"
	"fmt"
)

// finishOpenTurn works out the changes of a turn that never ended, as far as anyone can.
func (s *Store) finishOpenTurn(ctx context.Context, key string, rec *record) error {
	var before *tree
	if rec.Scanned {
		before = readTree(s.path(treesDir, key))
		if len(before.Entries) == 0 {
			before = nil
			rec.LeftOut = append(rec.LeftOut, "changes made by commands: the checkpoint is damaged")
		}
	}
	rec.LeftOut = append(rec.LeftOut, "a turn was cut short: changes made since then cannot be told from its own")
	return s.compare(ctx, rec, before)
}

// compare replaces the changes of an open record with what differs now, and
// makes their earlier content safe. before is nil if there was no scan.
func (s *Store) compare(ctx context.Context, rec *record, before *tree) error {
	c := comparison{root: string(rec.Root), seen: map[rawPath]bool{}, omitted: omissions{}}
	for _, written := range rec.Changes {
		written.After, _ = inspect(string(written.Path))
		c.add(written)
	}
	if before != nil {
		after, err := s.scan(ctx, c.root, before.reread(s.path(latestFile)))
		if cause, ok := errors.AsType[scanError](err); ok {
			after = &tree{Head: before.Head} // known files can still be looked at, one by one
			rec.LeftOut = append(rec.LeftOut, "files that commands created: "+cause.Error())
		} else if err != nil {
			return err
		}
		c.addTrees(before, after)
		if before.Head != after.Head {
			rec.LeftOut = append(rec.LeftOut, fmt.Sprintf("git's own state: HEAD moved from %s to %s, and is not moved back",
				shortCommit(before.Head), shortCommit(after.Head)))
		}
	}
	if err := s.fetch(ctx, c.root, c.changes); err != nil {
		return err
	}
	rec.Changes = nil
	for _, ch := range c.changes {
		old, ok := s.content(ch.Before)
		if !ok {
			c.omitted.add(lost, string(ch.Path))
			continue
		}
		_, now := inspect(string(ch.Path))
		ch.Added, ch.Removed = countLines(old, now)
		ch.Before.Blob, ch.After.Blob = "", ""
		rec.Changes = append(rec.Changes, ch)
	}
	sortChanges(rec.Changes)
	rec.LeftOut = append(rec.LeftOut, c.omitted.lines(s.shortener())...)
	return ctx.Err()
}

func shortCommit(id string) string {
	if id == "" {
		return "no commit"
	}
	return fmt.Sprintf("%.7s", id)
}

// A comparison gathers changes. It keeps only the first for each path.
type comparison struct {
	root    string
	seen    map[rawPath]bool
	changes []change
	omitted omissions
}

func (c *comparison) add(ch change) {
	if c.seen[ch.Path] {
		return
	}
	c.seen[ch.Path] = true
	switch {
	case ch.Before.Skip != "":
		c.omitted.add(ch.Before.Skip, string(ch.Path))
	case ch.After.Skip != "" && ch.Before.Kind == nothing:
		c.omitted.add(ch.After.Skip, string(ch.Path))
	case !ch.Before.equal(ch.After):
		c.changes = append(c.changes, ch)
	}
}

// addTrees adds the differences between two scans. A file that only became ignored, or
// stopped being so, does not count as deleted or created.
func (c *comparison) addTrees(before, after *tree) {
	for _, e := range before.Entries {
		if e.State.Skip != "" {
			c.addSkipped(e, after)
			continue
		}
		now, known := after.lookup(e.Name)
		if !known {
			now, _ = inspect(e.path(c.root))
		}
		if !now.equal(e.State) && (now.Kind != nothing || !e.isPlaceholder()) {
			c.add(change{Path: rawPath(e.path(c.root)), Before: e.State, After: now, ByShell: true})
		}
	}
	for _, e := range after.Entries {
		old, known := before.lookup(e.Name)
		switch {
		case !known || old.Kind != nothing || e.isPlaceholder():
		case e.State.Skip != "":
			c.addSkipped(e, before)
		default:
			c.add(change{Path: rawPath(e.path(c.root)), After: e.State, ByShell: true})
		}
	}
}

// addSkipped notes what a scan left out, unless the other scan shows it unchanged. A
// folder is always noted, since its content is not known.
func (c *comparison) addSkipped(e entry, other *tree) {
	path := e.path(c.root)
	if e.State.Skip == excluded || c.seen[rawPath(path)] {
		return
	}
	if e.State.Kind == folder {
		c.omitted.add(e.State.Skip, path+"/")
	} else if counterpart, _ := other.find(e.Name); counterpart.Stamp != e.Stamp {
		c.omitted.add(e.State.Skip, path)
	}
}
