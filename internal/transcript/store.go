package transcript

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	extension     = ".jsonl"
	outputFolder  = "tool-results"
	maxFolderName = 200
)

// A Store is where the transcripts of one working folder are kept.
type Store struct {
	Home string // skiff's own folder
	Dir  string // the working folder
}

func (s Store) projects() string { return filepath.Join(s.Home, "projects") }

func (s Store) folder() string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, s.Dir)
	if len(name) > maxFolderName {
		sum := sha256.Sum256([]byte(s.Dir))
		name = name[:maxFolderName] + "-" + hex.EncodeToString(sum[:6])
	}
	return filepath.Join(s.projects(), name)
}

// Path returns the file for a new conversation.
func (s Store) Path(id string) string { return filepath.Join(s.folder(), id+extension) }

// CacheDir returns the folder for the build caches of sandboxed commands.
func (s Store) CacheDir() string { return filepath.Join(s.Home, "cache", filepath.Base(s.folder())) }

// CheckpointDir returns the folder for the checkpoints of the project in s.Dir.
func (s Store) CheckpointDir() string {
	return filepath.Join(s.Home, "checkpoints", filepath.Base(s.folder()))
}

// ID returns the id of the conversation whose transcript is at path.
func ID(path string) string { return strings.TrimSuffix(filepath.Base(path), extension) }

// OutputDir returns the folder for the long output of the conversation whose
// transcript is at path.
func OutputDir(path string) string {
	return filepath.Join(strings.TrimSuffix(path, extension), outputFolder)
}

// IsOutput reports whether file lies in the [OutputDir] of the transcript at
// path or of a neighbour, such as the one that it was forked from.
func IsOutput(path, file string) bool {
	rel, err := filepath.Rel(filepath.Dir(path), file)
	parts := strings.Split(filepath.ToSlash(rel), "/")
	return err == nil && filepath.IsLocal(rel) && len(parts) >= 2 && parts[1] == outputFolder
}

// ByID finds a conversation of any working folder.
func (s Store) ByID(id string) (path string, ok bool) {
	if !filepath.IsLocal(id) || filepath.Base(id) != id {
		return "", false
	}
	if path := s.Path(id); isFile(path) {
		return path, true
	}
	folders, _ := os.ReadDir(s.projects())
	for _, folder := range folders {
		if path := filepath.Join(s.projects(), folder.Name(), id+extension); isFile(path) {
			return path, true
		}
	}
	return "", false
}

// Latest finds the conversation of this folder that was written last.
func (s Store) Latest() (path string, ok bool) {
	return s.newest(func(string) bool { return true })
}

// ByName finds the latest conversation of this folder that has the given name,
// in any letter case.
func (s Store) ByName(name string) (path string, ok bool) {
	return s.newest(func(path string) bool { return strings.EqualFold(Describe(path).Name, name) })
}

type storedFile struct {
	path    string
	written time.Time
}

func newestFirst(folders ...string) (files []storedFile) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && filepath.Ext(entry.Name()) == extension {
				files = append(files, storedFile{filepath.Join(folder, entry.Name()), info.ModTime()})
			}
		}
	}
	slices.SortStableFunc(files, func(a, b storedFile) int { return b.written.Compare(a.written) })
	return files
}

func (s Store) newest(matches func(path string) bool) (string, bool) {
	for _, c := range newestFirst(s.folder()) {
		if s.owns(c.path) && matches(c.path) {
			return c.path, true
		}
	}
	return "", false
}

// owns tells apart working folders that share a store, as a/b and a-b do.
func (s Store) owns(path string) (owned bool) {
	eachLine(path, func(line []byte) bool {
		var first row
		if json.Unmarshal(line, &first) != nil {
			return true
		}
		owned = first.Cwd == string([]rune(s.Dir)) // as JSON spells it
		return false
	})
	return owned
}

// eachLine serves searches, to which an unreadable file is one with no lines.
func eachLine(path string, yield func([]byte) bool) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	for lines := scanRows(file); lines.Scan(); {
		if !yield(lines.Bytes()) {
			return
		}
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
