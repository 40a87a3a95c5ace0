package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
)

// A scanError is a fault of the repository, not of the store: a turn goes on
// without covering its commands.
type scanError struct{ error }

// scan returns the repository as it is now, with all its content safe. It reads
// only the files that have changed since last.
func (s *Store) scan(ctx context.Context, root string, last *tree) (*tree, error) {
	var (
		head string
		wg   sync.WaitGroup
	)
	wg.Go(func() { head = git.Head(ctx, s.opts.Env, root) })
	current := last.current(root)
	wg.Wait()
	if current && head == last.Head {
		return last, ctx.Err()
	}

	sc := scanner{store: s, root: root, last: last, next: &tree{Head: head, Entries: make([]entry, 0, len(last.Entries)*17/16)}}
	if head != "" {
		// Without the blobs, files are copied.
		wg.Go(func() { sc.blobs, _ = git.Tree(ctx, s.opts.Env, root, head) })
	}
	err := sc.findSkips(ctx)
	wg.Wait()
	if err == nil {
		err = sc.walk(ctx, ".", true)
	}
	if err != nil {
		return nil, cmp.Or[error](ctx.Err(), scanError{err})
	}
	if err := sc.capture(ctx); err != nil {
		return nil, err
	}
	slices.SortFunc(sc.next.Entries, func(a, b entry) int { return strings.Compare(a.Name, b.Name) })
	if err := sc.next.encode(); err != nil {
		return nil, err
	}
	return sc.next, s.write(s.path(latestFile), sc.next.encoded)
}

type scanner struct {
	store      *Store
	root       string
	last, next *tree
	blobs      map[string]string // HEAD's, by name
	skips      map[string]reason
	unread     []int        // of next.Entries
	copied     atomic.Int64 // bytes of next that the store holds
}

func (sc *scanner) findSkips(ctx context.Context) error {
	opts := sc.store.opts
	names, err := git.IgnoredNames(ctx, opts.Env, sc.root)
	sc.skips = map[string]reason{}
	for name := range names {
		sc.skips[name] = ignored
	}
	sc.skips[".git"] = excluded
	for _, dir := range append([]string{opts.Store}, opts.Exclude...) {
		if name, ok := fspath.Below(fspath.Real(dir), sc.root); ok && name != "" {
			sc.skips[name] = excluded
		}
	}
	return err
}

// walk lists name and all below it, and notes which files must be read.
func (sc *scanner) walk(ctx context.Context, name string, isDir bool) error {
	if len(sc.next.Entries) >= MaxFiles {
		return fmt.Errorf("the repository has over %d files that git does not ignore", MaxFiles)
	}
	e := entry{Name: name}
	e.Stamp = stampOf(e.path(sc.root))
	e.Fresh = e.Stamp.fresh()

	var children []fs.DirEntry
	switch skip := sc.skips[name]; {
	case skip != "" && isDir:
		e.State = state{Kind: folder, Skip: skip}
	case skip != "":
		e.State = state{Kind: file, Skip: skip}
	case isDir:
		e.State, children = sc.list(e)
	default:
		if !sc.reuse(&e) {
			sc.unread = append(sc.unread, len(sc.next.Entries))
		}
	}
	sc.next.Entries = append(sc.next.Entries, e)
	for _, child := range children {
		if err := sc.walk(ctx, path.Join(name, child.Name()), child.IsDir()); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (sc *scanner) list(dir entry) (state, []fs.DirEntry) {
	where := dir.path(sc.root)
	st, _ := read(where)
	children, err := os.ReadDir(where)
	// The sandbox's other folders stay in the tree, since real files can turn up in them.
	children = slices.DeleteFunc(children, func(c fs.DirEntry) bool {
		return (c.Name() == ".git" || !c.IsDir() && !c.Type().IsRegular()) && fspath.IsPlaceholder(filepath.Join(where, c.Name()))
	})
	switch {
	case err != nil || st.Kind != folder:
		return state{Kind: folder, Skip: unreadable}, nil
	case dir.Name != "." && slices.ContainsFunc(children, func(c fs.DirEntry) bool { return c.Name() == ".git" }):
		return state{Kind: folder, Skip: nested}, nil
	}
	return st, children
}

// reuse takes a file's state from the last scan, if that still holds. A blob
// that has left HEAD does not, since git may collect it.
func (sc *scanner) reuse(e *entry) bool {
	old, ok := sc.last.find(e.Name)
	if !ok || old.Fresh || old.Stamp != e.Stamp || old.State.Skip != "" {
		return false
	}
	if sc.last.Head != sc.next.Head && old.State.Blob != sc.blobs[e.Name] {
		return false
	}
	e.State = old.State
	if e.State.Blob == "" {
		sc.copied.Add(onDisk(e.Stamp.Size))
	}
	return true
}

// capture reads the unread files, the smallest first in case room runs out.
func (sc *scanner) capture(ctx context.Context) error {
	entries := sc.next.Entries
	slices.SortFunc(sc.unread, func(a, b int) int { return cmp.Compare(entries[a].Stamp.Size, entries[b].Stamp.Size) })
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	inParallel(len(sc.unread), func(i int) bool {
		if err := sc.captureFile(&entries[sc.unread[i]]); err != nil {
			fail(err)
		}
		return ctx.Err() == nil
	})
	return context.Cause(ctx)
}

func (sc *scanner) captureFile(e *entry) error {
	budget := sc.store.opts.Limit / 2
	blob := sc.blobs[e.Name]
	if blob == "" && sc.copied.Load() > budget {
		e.State = state{Kind: file, Skip: noRoom}
		return nil
	}
	var data []byte
	e.State, data = read(e.path(sc.root))
	switch {
	case e.State.Sum == "":
	case inBlob(blob, data):
		e.State.Blob = blob
	case sc.copied.Add(onDisk(int64(len(data)))) > budget:
		e.State = state{Kind: file, Skip: noRoom}
	default:
		return sc.store.saveContent(e.State, data)
	}
	return nil
}
