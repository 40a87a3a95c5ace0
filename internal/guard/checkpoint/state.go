package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
)

// A reason says why something is left out. The words are shown, and stored.
type reason string

const (
	excluded   reason = "excluded" // never shown
	ignored    reason = "ignored by git"
	nested     reason = "nested repository"
	tooLarge   reason = "too large to save"
	tooMuch    reason = "too much to save first"
	bulk       reason = "too many untracked files"
	denied     reason = "denied by a Read rule, so not copied"
	onlyCopy   reason = "left in place, as it may hold the only copy of something"
	staged     reason = "git's index still differs; git restore --staged resets it"
	noRoom     reason = "no room to save it"
	unreadable reason = "unreadable"
	special    reason = "not a regular file"
	lost       reason = "its earlier content is no longer stored"
	blocked    reason = "something else is now in the way"
	journaled  reason = "part of a SQLite database that is open, or cannot go back whole"
)

// A state is what lies at a path. The zero state is nothing. It is part of a [tree].
type state struct {
	Kind kind        `json:"kind,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	Sum  string      `json:"sum,omitempty"`  // of a file's bytes or a link's target
	Blob string      `json:"blob,omitempty"` // set if git, not the store, holds them
	Skip reason      `json:"skip,omitempty"` // set if the content is not known
}

type kind string

const (
	nothing kind = ""
	file    kind = "file"
	link    kind = "link"
	folder  kind = "folder"
)

func (s state) equal(other state) bool {
	s.Blob = other.Blob
	return s == other
}

// isUnread reports whether only git's index says what a file holds.
func (s state) isUnread() bool { return s.Blob != "" && s.Sum == "" }

// listed reports whether a report names it. Reports leave folders out.
func (s state) listed() bool { return s.Kind == file || s.Kind == link }

func sum(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}

// inspect returns the state and content of path. A path behind a linked folder counts as absent.
func inspect(path string) (state, []byte) {
	if fspath.Exists(path) && !hasRealFolder(path) {
		return state{}, nil
	}
	return read(path)
}

// hasRealFolder reports whether the folder of path exists, and no link leads to it.
func hasRealFolder(path string) bool {
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return err == nil && dir == filepath.Dir(path)
}

// read is [inspect] for a path whose folder is known to be real.
func read(path string) (state, []byte) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		return state{}, nil
	}
	if err != nil {
		return state{Kind: file, Skip: unreadable}, nil
	}
	mode := info.Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
	switch {
	case info.IsDir():
		return state{Kind: folder, Mode: mode}, nil
	case info.Mode()&fs.ModeSymlink != 0:
		if target, err := os.Readlink(path); err == nil {
			return state{Kind: link, Sum: sum([]byte(target))}, []byte(target)
		}
	case !info.Mode().IsRegular():
		return state{Kind: file, Skip: special}, nil
	case info.Size() > MaxFileSize:
		return state{Kind: file, Skip: tooLarge}, nil
	default:
		if data, err := readFile(path, info.Size()); err == nil {
			return state{Kind: file, Mode: mode, Sum: sum(data)}, data
		}
	}
	return state{Kind: file, Skip: unreadable}, nil
}

// readFile reads at most size bytes, and does not wait if a pipe has taken the
// file's place.
func readFile(path string, size int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, err
}

// A stamp changes whenever a file does, unless it is still [stamp.fresh].
type stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

// coarsestTick is the resolution of the times of the crudest file systems.
const coarsestTick = 2 * time.Second

// tick returns by how much the file system's clock may lag.
func (s stamp) tick() time.Duration {
	if s.Changed%int64(10*time.Millisecond) == 0 {
		return coarsestTick
	}
	return 20 * time.Millisecond
}

// fresh reports whether the file system's clock may not have ticked since.
func (s stamp) fresh() bool { return s.freshAt(time.Now()) }

func (s stamp) freshAt(t time.Time) bool { return t.UnixNano()-s.Changed < int64(s.tick()) }
