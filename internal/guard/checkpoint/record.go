package checkpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
)

// A record is what is stored of a turn or a restore.
type record struct {
	Began time.Time `json:"began"`
	// Root is where the project lay. Paths below it follow the project when it moves.
	Root    rawPath  `json:"root"`
	Changes []change `json:"changes,omitempty"` // in the order in which they were made
	LeftOut []string `json:"left_out,omitempty"`
	// Calls are those whose changes are not yet recorded.
	Calls []*openCall `json:"calls,omitempty"`
	// LastCommand is when the last call ended that could have changed any file.
	LastCommand time.Time `json:"last_command,omitzero"`
	Restore     bool      `json:"restore,omitempty"`

	// Open and Scanned are set in a turn that the first release never ended. See upgrade.
	Open    bool `json:"open,omitempty"`
	Scanned bool `json:"scanned,omitempty"`
}

type change struct {
	Path    rawPath   `json:"path"`
	Before  state     `json:"before,omitzero"`
	After   state     `json:"after,omitzero"`
	At      time.Time `json:"at,omitzero"`
	Added   int       `json:"added,omitempty"`
	Removed int       `json:"removed,omitempty"`
	ByShell bool      `json:"by_shell,omitempty"`
	// Uncertain means that somebody else may have made the change.
	Uncertain bool `json:"uncertain,omitempty"`
	// Replaced means that the path names another file than before, whose other names
	// must not be written through.
	Replaced bool `json:"replaced,omitempty"`
}

// An openCall holds all that is needed to find a call's changes, after a kill too.
type openCall struct {
	Since    time.Time `json:"since"` // when skiff began to look at the files
	Began    time.Time `json:"began"` // when the call could start
	Command  bool      `json:"command,omitempty"`
	Anything bool      `json:"anything,omitempty"`
	// Resumed means that the call was running already, in the background.
	Resumed bool       `json:"resumed,omitempty"`
	Named   []rawPath  `json:"named,omitempty"`
	Files   []snapshot `json:"files,omitempty"` // at and below Named
	// Base is the sum of a stored tree, and Overlay the encoded tree of what differs from it.
	Base    string `json:"base,omitempty"`
	Overlay []byte `json:"overlay,omitempty"`

	tree    *tree
	writes  Writes // as it began
	counted bool
	waits   bool
	unasked bool
	late    []rawPath
	watch   *watch
	seen    map[rawPath]firstChange // by the watch
	// private holds the sums of denied files that were copied for this call alone.
	private []string
}

// A snapshot is what lay at a path when it was looked at.
type snapshot struct {
	Path  rawPath `json:"path"`
	State state   `json:"state,omitzero"`
	Stamp stamp   `json:"stamp,omitzero"`
}

func (r *record) leaveOut(lines ...string) {
	for _, line := range lines {
		if !slices.Contains(r.LeftOut, line) {
			r.LeftOut = append(r.LeftOut, line)
		}
	}
}

func (r *record) forget(call *openCall) {
	r.Calls = slices.DeleteFunc(r.Calls, func(other *openCall) bool { return other == call })
}

// moveTo makes the record that of the same project at another root.
func (r *record) moveTo(root string) {
	move := func(path *rawPath) {
		if name, ok := fspath.Below(string(*path), string(r.Root)); ok {
			*path = rawPath(filepath.Join(root, name))
		}
	}
	for i := range r.Changes {
		move(&r.Changes[i].Path)
	}
	for _, call := range r.Calls {
		for i := range call.Named {
			move(&call.Named[i])
		}
		for i := range call.Files {
			move(&call.Files[i].Path)
		}
	}
	r.Root = rawPath(root)
}

// A rawPath is stored with Go's escapes, as JSON would spoil one that is not UTF-8.
type rawPath string

func (p rawPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (p *rawPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = rawPath(path)
	return err
}

// within reports whether p lies at or below one of some paths.
func (p rawPath) within(paths []rawPath) bool {
	return slices.ContainsFunc(paths, func(dir rawPath) bool { return fspath.Within(string(p), string(dir)) })
}

func turnKey(id string) string { return sum([]byte(id)) }

func (s *Store) save(key string, rec *record) error {
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	return s.write(s.path(turnsDir, key), data)
}

// read returns a turn's record. If there is none it is empty, and if it is no
// longer of use it says only that.
func (s *Store) read(key string) (*record, error) {
	var rec record
	data, err := os.ReadFile(s.path(turnsDir, key))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("read a checkpoint: %w", err)
	case len(data) == 0:
		rec.LeftOut = []string{"a turn's files: its checkpoint is gone, for its age or to keep within the disk limit"}
	case json.Unmarshal(data, &rec) != nil || slices.Contains(rec.Calls, nil):
		rec = record{LeftOut: []string{"a turn's files: its checkpoint is damaged"}}
	}
	return &rec, nil
}

// load is read for the project as it lies now.
func (s *Store) load(key string) (*record, error) {
	rec, err := s.read(key)
	if err != nil {
		return nil, err
	}
	if root, _ := s.root(); rec.Root != "" && string(rec.Root) != root {
		rec.moveTo(root)
	}
	if rec.Open {
		rec.upgrade()
	}
	return rec, nil
}

// upgrade makes one open call of a turn that the first release left open. Its Changes
// hold only the earlier state of what Edit and Write were given.
func (r *record) upgrade() {
	call := &openCall{Since: r.Began, Began: r.Began, Anything: r.Scanned}
	for _, c := range r.Changes {
		call.Files = append(call.Files, snapshot{Path: c.Path, State: c.Before})
	}
	r.Calls = []*openCall{call}
	r.Changes = nil
}

// loadFinished is load, with the changes of the calls that a kill cut short worked out
// once and for all.
func (s *Store) loadFinished(ctx context.Context, key string) (*record, error) {
	rec, err := s.load(key)
	isRunning := slices.ContainsFunc(s.running, func(c *Call) bool { return c.turn.key == key })
	if err != nil || len(rec.Calls) == 0 || isRunning {
		return rec, err
	}
	return rec, s.shared(ctx, func() error {
		for _, call := range slices.Clone(rec.Calls) {
			// Nobody knows when the call ended, so only its first moments count as its own.
			end := time.Now()
			if !rec.Open && end.Sub(call.Began) > s.opts.Brief {
				end = call.Began.Add(s.opts.Brief)
			}
			switch {
			case rec.Open:
				call.tree = readTree(s.path(treesDir, key))
			case call.Base != "":
				call.tree = readTree(s.path(objectsDir, call.Base)).with(decodeTree(string(call.Overlay)))
			}
			if call.tree != nil && len(call.tree.Entries) == 0 {
				call.tree = nil
				if call.Anything {
					rec.leaveOut("changes made by a command: the checkpoint is damaged")
				}
			}
			if err := s.finish(ctx, key, rec, call, end); err != nil {
				return err
			}
		}
		rec.Open = false
		rec.Scanned = false
		if err := s.save(key, rec); err != nil {
			return err
		}
		os.Remove(s.path(treesDir, key))
		return nil
	})
}
