package checkpoint

import (
	"bytes"
	"encoding/gob"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A tree is the state of a whole repository at one time. Gob stores it by the
// names of its fields, at every depth, so none may be renamed.
type tree struct {
	Head    string
	Entries []entry // sorted by name

	encoded []byte
}

type entry struct {
	Name  string // from the root, with slashes
	State state
	Stamp stamp
	Fresh bool // The file changed too recently for its stamp to be trusted.
}

func (e entry) path(root string) string { return filepath.Join(root, filepath.FromSlash(e.Name)) }

// isPlaceholder reports whether e is a folder that the sandbox made at a protected
// name. Removing one would lift a running command's guard.
func (e entry) isPlaceholder() bool {
	return e.State.Kind == folder && e.State.Mode&os.ModeSticky != 0 && strings.Contains("/"+e.Name, "/.")
}

func (t *tree) find(name string) (entry, bool) {
	i, ok := slices.BinarySearchFunc(t.Entries, name, func(e entry, name string) int { return strings.Compare(e.Name, name) })
	if !ok {
		return entry{}, false
	}
	return t.Entries[i], true
}

// lookup returns what lay at name, and false if the scan left that out.
func (t *tree) lookup(name string) (state, bool) {
	if e, ok := t.find(name); ok {
		return e.State, e.State.Skip == ""
	}
	for name != "." {
		name = path.Dir(name)
		if e, ok := t.find(name); ok {
			return state{}, e.State.Skip == ""
		}
	}
	return state{}, false
}

// current reports whether nothing has changed. A new file changes its folder.
func (t *tree) current(root string) bool {
	var stale atomic.Bool
	inParallel(len(t.Entries), func(i int) bool {
		e := &t.Entries[i]
		if e.State.Skip != excluded && (e.Fresh || stampOf(root+"/"+e.Name) != e.Stamp) {
			stale.Store(true)
		}
		return !stale.Load()
	})
	return len(t.Entries) > 0 && !stale.Load()
}

func (t *tree) encode() error {
	var buf bytes.Buffer
	err := gob.NewEncoder(&buf).Encode(t)
	t.encoded = buf.Bytes()
	return err
}

// readTree returns an empty tree if the file is missing or damaged.
func readTree(path string) *tree { return new(tree).reread(path) }

// reread is [readTree] for a file that is likely to hold t, which needs no decoding.
func (t *tree) reread(path string) *tree {
	data, err := os.ReadFile(path)
	if bytes.Equal(data, t.encoded) {
		return t
	}
	t = &tree{encoded: data}
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(t) != nil {
		return &tree{}
	}
	return t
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
