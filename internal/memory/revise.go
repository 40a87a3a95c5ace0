package memory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/renameio/v2/maybe"

	"github.com/skiff/skiff/internal/fspath"
	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/internal/textfile"
)

const (
	previousDir    = ".previous"
	overflowName   = "more-notes.md"
	maxDescription = 160
)

// ErrNoAnswer says that a model's reply could not be used.
var ErrNoAnswer = errors.New("the small model did not answer in JSON; try again, or set smallModel to another")

// A draft is a note as a model sees and writes it.
type draft struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Text        string `json:"text"`
	Written     string `json:"written,omitempty"` // the date, in what a model is shown
}

// An answer is what a model wants changed. Nothing in it is trusted.
type answer struct {
	Save   []draft  `json:"save"`
	Forget []string `json:"forget"`
}

// parseAnswer takes the first object in a reply, which may be fenced or explained.
func parseAnswer(reply string) (a answer, err error) {
	if start := strings.Index(reply, "{"); start < 0 || json.NewDecoder(strings.NewReader(reply[start:])).Decode(&a) != nil {
		return answer{}, ErrNoAnswer
	}
	return a, nil
}

// A Revision is a change to a store.
type Revision struct{ Saved, Forgotten []Note }

// String returns one line for the user, or "" if nothing changed.
func (r Revision) String() string {
	var parts []string
	for _, n := range r.Saved {
		parts = append(parts, fmt.Sprintf("saved %s (%s)", filepath.Base(n.Path), n.Description))
	}
	for _, n := range r.Forgotten {
		parts = append(parts, "dropped "+filepath.Base(n.Path))
	}
	return plain.Line(strings.Join(parts, "; "))
}

var goodName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_-]{0,59}$`) })

// vet returns the part of an answer that may be carried out. A model replaces or drops
// only notes that it was shown, and that nobody has changed since.
func (u Upkeep) vet(a answer, shown []Note) (r Revision) {
	current := u.notesIn(u.Dir)
	find := func(notes []Note, name string) int {
		return slices.IndexFunc(notes, func(n Note) bool { return strings.EqualFold(n.Name(), strings.TrimSuffix(name, ".md")) })
	}
	whole := !slices.ContainsFunc(shown, func(n Note) bool { return !slices.Contains(current, n) })
	for _, d := range a.Save {
		name := strings.Join(strings.Fields(strings.TrimSuffix(strings.ToLower(d.Name), ".md")), "-")
		note := Note{Path: filepath.Join(u.Dir, name+".md"), Text: strings.TrimSpace(plain.Text(d.Text))}
		note.Description = strings.TrimSpace(plain.Line(cmp.Or(d.Description, note.Text)))
		ok := note.Text != "" && !holdsSecret(d.Name+"\n"+note.Description+"\n"+note.Text, u.Env)
		note.Description = Clip(note.Description, maxDescription)
		if i := max(find(current, d.Name), find(current, name)); i < 0 {
			// A file that is there but is no note is hidden or damaged.
			ok = ok && goodName().MatchString(name) && !strings.EqualFold(name+".md", indexName) && !fspath.Exists(note.Path)
		} else if old := current[i]; old.Text == note.Text && old.Description == note.Description {
			continue
		} else if note.Path = old.Path; !slices.Contains(shown, old) {
			note.Text = strings.TrimSpace(old.Text + "\n\n" + note.Text)
		}
		if ok = ok && find(r.Saved, note.Name()) < 0; ok {
			r.Saved = append(r.Saved, note)
		}
		whole = whole && ok
	}
	if !whole { // what is to be dropped may have been merged into what was refused
		return r
	}
	for _, name := range a.Forget {
		saved := slices.ContainsFunc(a.Save, func(d draft) bool { return d.Name == name }) || find(r.Saved, name) >= 0
		if i := find(shown, name); i >= 0 && !saved && find(r.Forgotten, name) < 0 {
			r.Forgotten = append(r.Forgotten, shown[i])
		}
	}
	return r
}

// apply carries out a revision, and gives an entry to each of some further notes that
// lacks one. A crash midway leaves a note twice, never not at all.
func (s Store) apply(r Revision, listed []Note) error {
	index := filepath.Join(s.Dir, indexName)
	text, err := textfile.Read(index, maxFileKB)
	if err != nil && !textfile.Missing(err) {
		return fmt.Errorf("%s: %w", index, err)
	}
	var entries []string
	superseded := map[string]bool{}
	for _, n := range r.Saved {
		if err := s.replace(n.Path, n.markdown()); err != nil {
			return err
		}
		entries, superseded[filepath.Base(n.Path)] = append(entries, entryFor(n)), true
	}
	for _, n := range r.Forgotten {
		if err := s.keepPrevious(n.Path); err != nil {
			return err
		}
		if err := os.Remove(n.Path); err != nil {
			return err
		}
	}
	var unlisted []string
	for _, n := range listed {
		if !strings.Contains(text, filepath.Base(n.Path)+")") {
			unlisted = append(unlisted, entryFor(n))
		}
	}
	lines := splitLines(text)
	first := slices.IndexFunc(append(lines, ""), func(line string) bool { return !strings.HasPrefix(line, "#") })
	lines = slices.DeleteFunc(slices.Insert(lines, first, unlisted...), func(line string) bool {
		file := fileOf(line)
		return file != "" && (superseded[file] || !fspath.Exists(filepath.Join(s.Dir, file)))
	})
	lines, rest := shorten(append(lines, entries...))
	if len(rest) > 0 {
		path := filepath.Join(s.Dir, overflowName)
		earlier, _ := os.ReadFile(path)
		if err := s.replace(path, string(earlier)+strings.Join(rest, "\n")+"\n"); err != nil {
			return err
		}
	}
	if slices.Equal(lines, splitLines(text)) {
		return nil
	}
	return s.replace(index, strings.Join(lines, "\n")+"\n")
}

func (n Note) markdown() string {
	return fmt.Sprintf("---\nname: %q\ndescription: %q\n---\n\n%s\n", n.Name(), n.Description, n.Text) // YAML has Go's escapes
}

// replace writes a file whole or not at all, and keeps what it held.
func (s Store) replace(path, text string) error {
	if err := s.keepPrevious(path); err != nil {
		return err
	}
	return maybe.WriteFile(fspath.Real(path), []byte(text), 0o600)
}

func (s Store) keepPrevious(path string) error {
	data, err := os.ReadFile(path)
	if textfile.Missing(err) {
		return nil
	}
	if err := cmp.Or(err, os.MkdirAll(filepath.Join(s.Dir, previousDir), 0o700)); err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(s.Dir, previousDir, filepath.Base(path)), data, 0o600)
}
