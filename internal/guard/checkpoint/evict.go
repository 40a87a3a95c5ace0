package checkpoint

import (
	"maps"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// An open turn older than this is taken to be dead, and may be evicted.
const longestTurn = 24 * time.Hour

// onDisk rounds a size up to whole blocks.
func onDisk(size int64) int64 {
	const block = 4096
	return (size + block - 1) / block * block
}

// evict brings a store that is over its limit down to three quarters of it,
// oldest turns first. The newest turn and those that may be running stay. What
// fails, or finds the store in use, is tried again after a later turn.
func (s *Store) evict() {
	if s.bytesUntilCheck.Load() > 0 {
		return
	}
	lock := flock.New(s.path(lockFile))
	defer lock.Close()
	if ok, _ := lock.TryLock(); !ok {
		return
	}
	u := usage{store: s, turns: s.sizes(turnsDir), trees: s.sizes(treesDir), objects: s.sizes(objectsDir)}
	used := onDisk(stampOf(s.path(latestFile)).Size)
	u.kept = used
	for _, sizes := range []map[string]int64{u.turns, u.trees, u.objects} {
		for _, size := range sizes {
			used += size
		}
	}
	if used > s.opts.Limit {
		if !u.sweep() {
			return
		}
		used = u.kept
	}
	// Other processes write too, so check again long before the limit is reached.
	s.bytesUntilCheck.Store((s.opts.Limit - used) / 8)
}

func (s *Store) sizes(dir string) map[string]int64 {
	sizes := map[string]int64{}
	files, _ := os.ReadDir(s.path(dir))
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			sizes[file.Name()] = onDisk(info.Size())
		}
	}
	return sizes
}

// A usage holds, by name, the sizes of the files that nothing has claimed yet.
type usage struct {
	store                 *Store
	turns, trees, objects map[string]int64
	kept                  int64
}

// sweep lets turns claim their files, the newest first, and deletes the rest.
func (u *usage) sweep() (ok bool) {
	s := u.store
	records := map[string]*record{}
	for key, size := range u.turns {
		if size == 0 {
			continue
		}
		rec, err := s.load(key)
		if err != nil {
			return false
		}
		records[key] = rec
	}
	newestFirst := slices.SortedFunc(maps.Keys(records), func(a, b string) int { return records[b].Began.Compare(records[a].Began) })

	u.claim(readTree(s.path(latestFile)).sums())
	full := false
	for i, key := range newestFirst {
		rec := records[key]
		size, sums := u.needs(key, rec)
		full = full || u.kept+size+u.cost(sums) > s.opts.Limit/4*3
		if running := rec.Open && time.Since(rec.Began) < longestTurn; i == 0 || running || !full {
			u.kept += size
			u.claim(sums)
			if rec.Scanned {
				delete(u.trees, key)
			}
		} else if os.Truncate(s.path(turnsDir, key), 0) != nil {
			return false
		}
	}
	for key := range u.trees {
		os.Remove(s.path(treesDir, key))
	}
	for sum := range u.objects {
		os.Remove(s.path(objectsDir, sum))
	}
	return true
}

// needs returns the size of a turn's own files, and the objects that undo it.
func (u *usage) needs(key string, rec *record) (size int64, sums map[string]bool) {
	size = u.turns[key]
	sums = map[string]bool{}
	if rec.Scanned {
		size += u.trees[key]
		sums = readTree(u.store.path(treesDir, key)).sums()
	}
	for _, c := range rec.Changes {
		sums[c.Before.Sum] = true
	}
	return size, sums
}

func (u *usage) cost(sums map[string]bool) (size int64) {
	for sum := range sums {
		size += u.objects[sum]
	}
	return size
}

func (u *usage) claim(sums map[string]bool) {
	for sum := range sums {
		u.kept += u.objects[sum]
		delete(u.objects, sum)
	}
}

// sums returns the objects that a tree counts on the store to hold.
func (t *tree) sums() map[string]bool {
	sums := map[string]bool{}
	for _, e := range t.Entries {
		if e.State.Blob == "" {
			sums[e.State.Sum] = true
		}
	}
	return sums
}
