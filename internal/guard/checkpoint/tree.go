package checkpoint

import (
	"cmp"
	"iter"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A tree is the state of a whole repository at one time, and never changes. Its first
// stored form has the names of its fields, at every depth, so none may be renamed.
type tree struct {
	Head    string
	Entries []entry // sorted by name
}

type entry struct {
	Name  string // from the root, with slashes
	State state
	Stamp stamp
	Fresh bool // The file changed too recently for its stamp to be trusted.
	// Tracked means that git tracks the file, or one below the folder.
	Tracked bool
}

func byName(a, b entry) int { return strings.Compare(a.Name, b.Name) }

func bySize(a, b *entry) int { return cmp.Or(cmp.Compare(a.Stamp.Size, b.Stamp.Size), byName(*a, *b)) }

func (e *entry) path(root string) string { return filepath.Join(root, filepath.FromSlash(e.Name)) }

func (e *entry) snapshot(root string) snapshot {
	return snapshot{Path: rawPath(e.path(root)), State: e.State, Stamp: e.Stamp}
}

// isCopied reports whether the store, and not git, is to hold the content.
func (e *entry) isCopied() bool { return e.State.Sum != "" && e.State.Blob == "" }

// isPlaceholder reports whether e is a folder that the sandbox made at a protected
// name. Removing one would lift a running command's guard.
func (e *entry) isPlaceholder() bool {
	return e.State.Kind == folder && e.State.Mode&os.ModeSticky != 0 && strings.Contains("/"+e.Name, "/.")
}

func (t *tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.Entries, name, func(e entry, name string) int { return strings.Compare(e.Name, name) })
}

func (t *tree) find(name string) (entry, bool) {
	i, ok := t.search(name)
	if !ok {
		return entry{}, false
	}
	return t.Entries[i], true
}

// below returns the entries in a folder, at any depth.
func (t *tree) below(dir string) []entry {
	from, _ := t.search(dir + "/")
	to, _ := t.search(dir + string('/'+1))
	return t.Entries[from:to]
}

// covers reports whether the scan looked at name, whether or not anything lay there.
func (t *tree) covers(name string) bool {
	for ; ; name = path.Dir(name) {
		if e, ok := t.find(name); ok {
			return e.State.Skip == ""
		}
		if name == "." {
			return false
		}
	}
}

// pairs yields the entries of two trees name by name, with nil for one that is absent.
func (t *tree) pairs(other *tree) iter.Seq2[*entry, *entry] {
	return func(yield func(a, b *entry) bool) {
		left, right := t.Entries, other.Entries
		for len(left) > 0 || len(right) > 0 {
			var a, b *entry
			if len(left) > 0 && (len(right) == 0 || left[0].Name <= right[0].Name) {
				a = &left[0]
				left = left[1:]
			}
			if len(right) > 0 && (a == nil || a.Name == right[0].Name) {
				b = &right[0]
				right = right[1:]
			}
			if !yield(a, b) {
				return
			}
		}
	}
}

// overlay returns what [tree.with] needs to make next of t. An entry of no kind removes one.
func (t *tree) overlay(next *tree) *tree {
	overlay := &tree{Head: next.Head}
	for old, now := range t.pairs(next) {
		if now == nil {
			overlay.Entries = append(overlay.Entries, entry{Name: old.Name})
		} else if old == nil || *old != *now {
			overlay.Entries = append(overlay.Entries, *now)
		}
	}
	return overlay
}

func (t *tree) with(overlay *tree) *tree {
	if len(overlay.Entries) == 0 && overlay.Head == t.Head {
		return t
	}
	next := &tree{Entries: append(make([]entry, 0, len(t.Entries)+len(overlay.Entries)), t.Entries...)}
	next.apply(overlay)
	return next
}

// apply is [tree.with] in place, for a tree that is still being made.
func (t *tree) apply(overlay *tree) {
	t.Head = overlay.Head
	var added []entry
	for old, now := range t.pairs(overlay) {
		if old == nil {
			added = append(added, *now)
		} else if now != nil {
			*old = *now
		}
	}
	// Merging from the end moves each entry once.
	unmoved := &tree{Entries: t.Entries}
	t.Entries = append(t.Entries, added...)
	for i, e := range slices.Backward(added) {
		at, _ := unmoved.search(e.Name)
		copy(t.Entries[at+i+1:], unmoved.Entries[at:])
		t.Entries[at+i] = e
		unmoved.Entries = unmoved.Entries[:at]
	}
	t.Entries = slices.DeleteFunc(t.Entries, func(e entry) bool { return e.State.Kind == nothing })
}

// inParallel calls do with the numbers below n, in order but on several goroutines,
// each of which stops when do returns false.
func inParallel(n int, do func(i int) bool) {
	const batch, maxWorkers = 32, 8
	var (
		next atomic.Int64
		wg   sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		wg.Go(func() {
			for i := 0; ; i++ {
				if i%batch == 0 {
					i = int(next.Add(batch)) - batch
				}
				if i >= n || !do(i) {
					return
				}
			}
		})
	}
	wg.Wait()
}
