package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A record is what is stored of a turn.
type record struct {
	Began time.Time `json:"began"`
	Root  rawPath   `json:"root"`
	// Open means that the turn has not ended. Changes then holds only the
	// earlier state of what Edit and Write were given.
	Open    bool     `json:"open,omitempty"`
	Scanned bool     `json:"scanned,omitempty"` // an open turn has a tree
	Changes []change `json:"changes,omitempty"`
	LeftOut []string `json:"left_out,omitempty"`
}

type change struct {
	Path    rawPath `json:"path"`
	Before  state   `json:"before,omitzero"`
	After   state   `json:"after,omitzero"`
	Added   int     `json:"added,omitempty"`
	Removed int     `json:"removed,omitempty"`
	ByShell bool    `json:"by_shell,omitempty"`
}

// sortChanges puts each folder before what it holds.
func sortChanges(changes []change) {
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(string(a.Path), string(b.Path)) })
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

func turnKey(id string) string { return sum([]byte(id)) }

func (s *Store) save(key string, rec *record) error {
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	return s.write(s.path(turnsDir, key), data)
}

// load returns a turn's record. If there is none it is empty, and if it is no
// longer of use it says only that.
func (s *Store) load(key string) (*record, error) {
	var rec record
	data, err := os.ReadFile(s.path(turnsDir, key))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("read a checkpoint: %w", err)
	case len(data) == 0:
		rec.LeftOut = []string{"a turn's files: its checkpoint is gone, to keep within the disk limit"}
	case json.Unmarshal(data, &rec) != nil:
		rec = record{LeftOut: []string{"a turn's files: its checkpoint is damaged"}}
	}
	return &rec, nil
}
