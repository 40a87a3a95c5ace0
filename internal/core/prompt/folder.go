package prompt

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
)

// maxEntries bounds the cost of a crowded folder.
const maxEntries = 4096

// A folder finds files by name, in any letter case.
type folder struct {
	path    string
	entries []fs.DirEntry
}

func openFolder(path string) folder {
	entries, _ := readDir(path) // find falls back on the exact name
	return folder{path, entries}
}

// find returns the path of the entry called name, or "". The exact name wins.
func (f folder) find(name string) string {
	if f.path == "" {
		return ""
	}
	path := filepath.Join(f.path, name)
	if fspath.Exists(path) {
		return path
	}
	for _, entry := range f.entries {
		if strings.EqualFold(entry.Name(), name) {
			return filepath.Join(f.path, entry.Name())
		}
	}
	return ""
}

// readDir is [os.ReadDir] for at most maxEntries.
func readDir(path string) ([]fs.DirEntry, error) {
	// Opening a FIFO would wait for a writer.
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(maxEntries)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}
