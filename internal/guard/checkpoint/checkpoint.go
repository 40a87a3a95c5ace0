// Package checkpoint records what each turn does to files, and undoes it.
//
// A file that Edit or Write will touch is copied first. Before a turn's first
// command the whole repository is scanned: a file that equals its blob in HEAD
// is only noted, and any other is copied. When the turn ends, the earlier
// content of whatever changed is fetched from git, and the rest is forgotten.
//
// A store is laid out as follows, where TURN and SUM are the SHA-256 of a
// turn's id and of a file's content:
//
//	v1/turns/TURN   a record in JSON, or empty once it has been evicted
//	v1/trees/TURN   the scan, in gob, of a turn that has not ended
//	v1/latest       the newest scan, which spares the next from reading files
//	v1/objects/SUM  a file's bytes, or a link's target
//	v1/lock         held shared by all work, and alone by eviction
package checkpoint

import (
	"cmp"
	"context"
	"path/filepath"
	"sync/atomic"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/message"
)

const (
	// DefaultLimit is the most that a project's checkpoints take on disk.
	DefaultLimit = 1 << 30
	// MaxFileSize is the size of the largest file that is covered.
	MaxFileSize = 10 << 20
	// MaxFiles is the size of the largest repository in which commands are covered.
	MaxFiles = 500_000
)

// Options say what a [Store] covers and where it lives. Paths are absolute.
type Options struct {
	Dir   string // the working folder; its repository, if any, is covered whole
	Store string // made on demand; several processes may share it
	Env   environ.Env
	Limit int64 // bytes on disk; 0 means DefaultLimit

	// Exclude names folders that are never scanned, even if they lie in the
	// repository. Store is always one.
	Exclude []string
}

// A Store holds the checkpoints of one project. It is safe for concurrent use.
type Store struct {
	opts Options
	// bytesUntilCheck is how many more bytes may be written before the limit is checked.
	bytesUntilCheck atomic.Int64
}

// New returns a store. It does no I/O.
func New(opts Options) *Store {
	opts.Limit = cmp.Or(opts.Limit, DefaultLimit)
	return &Store{opts: opts}
}

// Changes returns what [Turn.End] or [Store.Restore] returned for a turn. For
// one that never ended it returns all that has changed since it began.
func (s *Store) Changes(ctx context.Context, id string) (message.Changes, error) {
	rec, err := s.load(turnKey(id))
	if err == nil && rec.Open {
		err = s.shared(ctx, func() error { return s.finishOpenTurn(ctx, turnKey(id), rec) })
	}
	if err != nil {
		return message.Changes{}, err
	}
	return s.report(rec), nil
}

// root returns the real path of the repository, or else of the working folder.
func (s *Store) root() (root string, inGit bool) {
	dir := fspath.Real(s.opts.Dir)
	root, inGit = git.Root(dir)
	return cmp.Or(root, dir), inGit
}

// shortener returns a function that shortens a path in the project for the user.
func (s *Store) shortener() func(path string) string {
	dir := fspath.Real(s.opts.Dir)
	root, _ := s.root()
	return func(path string) string {
		if _, ok := fspath.Below(path, root); ok {
			path, _ = filepath.Rel(dir, path)
		}
		return path
	}
}
