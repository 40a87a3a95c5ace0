package project

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/safefile"
	"github.com/skiff/skiff/internal/core/transcript"
)

const (
	maxComparedBytes = 1 << 20
	shortCommit      = 7
	// clockTick is how far a file system's clock may lag.
	clockTick = 20 * time.Millisecond
)

// byConversation finds a folder that moved before it had an entry, of which only the
// transcripts tell. It must have been there when the last conversation began, have been
// renamed since, and hold what that conversation saw.
func (r *registry) byConversation(here *entry) *entry {
	root, inGit := git.Root(here.Dir)
	if !inGit {
		root = here.Dir
	}
	stat := statFolder(root)
	if stat.renamed.IsZero() || stat.born.IsZero() {
		return nil
	}
	var found []*entry
	for _, e := range r.entries {
		if e.ID != "" || !strings.HasSuffix(e.Dir, strings.TrimPrefix(here.Dir, root)) || fspath.Exists(e.Dir) {
			continue
		}
		path, ok := transcript.Store{Home: r.index.Home, Dir: e.Dir, Key: e.Key, Claims: e.Claims}.Latest()
		if ok && saw(path, e.Dir, here.Dir, stat) {
			found = append(found, e)
		}
	}
	if len(found) != 1 {
		return nil
	}
	return r.move(found[0], here)
}

// renamedSibling returns the folder beside dir in which some conversations were really
// held, if the one at dir was made after them all. Otherwise it returns "".
func renamedSibling(dir string, transcripts []string) string {
	born := statFolder(dir).born
	for _, path := range transcripts {
		if info, err := os.Stat(path); err != nil || info.ModTime().After(born) {
			return ""
		}
	}
	siblings, _ := os.ReadDir(filepath.Dir(dir)) // What cannot be read is not searched.
	for _, sibling := range siblings[:min(len(siblings), maxSearched)] {
		path := filepath.Join(filepath.Dir(dir), sibling.Name())
		stat := statFolder(path)
		if sibling.IsDir() && path != dir && !stat.renamed.IsZero() && !stat.born.After(born) && saw(transcripts[0], dir, path, stat) {
			return path
		}
	}
	return ""
}

// saw reports whether the conversation at path, held in old, was about the folder in dir.
func saw(path, old, dir string, stat folderStat) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	inTime := true
	var system string
	hashes := map[string]string{}
	_, err = transcript.Read(file, func(r transcript.Record) bool {
		inTime = !r.Time.Before(stat.born.Truncate(time.Millisecond)) && r.Time.Before(stat.renamed.Add(clockTick))
		if r.Prefix != nil {
			system = strings.Join(r.Prefix.System, "\n")
		}
		for _, f := range r.Effects.AllFiles() {
			if rel, ok := fspath.Below(f.Path, old); ok && f.Hash != "" {
				hashes[rel] = f.Hash
			}
		}
		return inTime
	})
	if err != nil || !inTime {
		return false
	}
	if match.ContainsAny(system, checkedOut(dir)...) {
		return true
	}
	kept := 0
	for rel, hash := range hashes {
		text, _ := safefile.Head(filepath.Join(dir, rel), maxComparedBytes)
		if sum := sha256.Sum256([]byte(text)); text != "" && hex.EncodeToString(sum[:]) == hash {
			kept++
		}
	}
	return 2*kept > len(hashes)
}

// checkedOut returns the short names of the commits that dir's checkout has been on. The
// system prompt lists the latest commits.
func checkedOut(dir string) (commits []string) {
	root, ok := git.Root(dir)
	if !ok {
		return nil
	}
	log, _ := safefile.Head(filepath.Join(git.Dir(root), "logs", "HEAD"), 16*maxComparedBytes)
	for line := range strings.Lines(log) {
		if fields := strings.Fields(line); len(fields) > 1 && len(fields[1]) > shortCommit {
			commits = append(commits, fields[1][:shortCommit])
		}
	}
	return commits
}
