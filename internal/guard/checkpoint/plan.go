package checkpoint

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/message"
)

// Preview returns what undoing the turns, given oldest first, would do now: a
// file that they created is Deleted.
func (s *Store) Preview(ctx context.Context, ids []string) (message.Changes, error) {
	var preview message.Changes
	err := s.shared(ctx, func() error {
		p, err := s.plan(ctx, ids)
		if err != nil {
			return err
		}
		preview.LeftOut = p.leftOut
		name := s.shortener()
		budget := maxAllDiffs
		for _, step := range p.sorted() {
			if !step.listed() {
				continue
			}
			_, now := inspect(string(step.Path))
			then, _ := s.content(step.After)
			step.Added, step.Removed = countLines(now, then)
			file := step.report(name)
			file.Edited = p.edited[step.Path]
			file.Diff = unified(file.Path, now, then, min(budget, maxFileDiff))
			budget -= len(file.Diff)
			preview.Files = append(preview.Files, file)
		}
		return ctx.Err()
	})
	return preview, err
}

// A plan undoes some turns. Each step leads from the present to the past.
type plan struct {
	steps   map[rawPath]change
	edited  map[rawPath]bool // changed by something other than the turns
	omitted omissions
	leftOut []string
}

func (p *plan) sorted() []change {
	steps := slices.Collect(maps.Values(p.steps))
	sortChanges(steps)
	return steps
}

func (p *plan) drop(path rawPath, why reason) {
	delete(p.steps, path)
	p.omitted.add(why, string(path))
}

func (s *Store) plan(ctx context.Context, ids []string) (*plan, error) {
	p := &plan{steps: map[rawPath]change{}, edited: map[rawPath]bool{}, omitted: omissions{}}
	for _, id := range ids {
		rec, err := s.load(turnKey(id))
		if err == nil && rec.Open {
			err = s.finishOpenTurn(ctx, turnKey(id), rec)
		}
		if err != nil {
			return nil, err
		}
		p.reverse(rec)
	}
	for path, step := range p.steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		now, _ := inspect(string(path))
		p.edited[path] = p.edited[path] || !now.equal(step.Before)
		step.Before = now
		p.steps[path] = step
		if _, ok := s.content(step.After); !ok {
			p.drop(path, lost)
		} else if now.Skip != "" { // it could not be brought back
			p.drop(path, now.Skip)
		}
	}
	p.separateSpellings()
	maps.DeleteFunc(p.steps, func(_ rawPath, step change) bool { return step.Before.equal(step.After) })
	p.keepOccupiedFolders()
	p.addParents()
	p.leftOut = append(p.leftOut, p.omitted.lines(s.shortener())...)
	return p, nil
}

// reverse adds the opposite of a turn that is newer than those before.
func (p *plan) reverse(rec *record) {
	for _, c := range rec.Changes {
		step, ok := p.steps[c.Path]
		if !ok {
			step = change{Path: c.Path, After: c.Before, ByShell: true}
		}
		if rec.Open && c.ByShell || ok && !step.Before.equal(c.Before) {
			p.edited[c.Path] = true
		}
		step.Before = c.After
		step.ByShell = step.ByShell && c.ByShell
		p.steps[c.Path] = step
	}
	for _, line := range rec.LeftOut {
		if !slices.Contains(p.leftOut, line) {
			p.leftOut = append(p.leftOut, line)
		}
	}
}

// separateSpellings undoes a change of letter case where the file system ignores
// case: the old name seems to be there, but goes when the new one is removed.
func (p *plan) separateSpellings() {
	removed := map[string]rawPath{}
	for path, step := range p.steps {
		if step.After.Kind == nothing {
			removed[strings.ToLower(string(path))] = path
		}
	}
	for path, step := range p.steps {
		counterpart, ok := removed[strings.ToLower(string(path))]
		if ok && step.After.Kind != nothing && stampOf(string(counterpart)) == stampOf(string(path)) {
			step.Before = state{}
			p.steps[path] = step
		}
	}
}

// keepOccupiedFolders spares each folder that holds something which stays.
func (p *plan) keepOccupiedFolders() {
	for _, step := range slices.Backward(p.sorted()) {
		if step.Before.Kind != folder || step.After.Kind == folder {
			continue
		}
		children, err := os.ReadDir(string(step.Path))
		occupied := slices.ContainsFunc(children, func(child os.DirEntry) bool {
			inner, ok := p.steps[rawPath(filepath.Join(string(step.Path), child.Name()))]
			return !ok || inner.After.Kind != nothing
		})
		switch {
		case err == nil && !occupied:
		case step.After.Kind == nothing:
			delete(p.steps, step.Path)
		default:
			p.drop(step.Path, blocked)
		}
	}
}

// addParents sees that whatever is brought back has a real folder to lie in.
func (p *plan) addParents() {
	for _, step := range p.sorted() {
		if step.After.Kind != nothing && !p.provideFolder(filepath.Dir(string(step.Path))) {
			p.drop(step.Path, blocked)
		}
	}
}

func (p *plan) provideFolder(dir string) bool {
	if step, ok := p.steps[rawPath(dir)]; ok {
		return step.After.Kind == folder
	}
	if now, _ := inspect(dir); now.Kind != nothing {
		return now.Kind == folder
	}
	if dir == filepath.Dir(dir) || !p.provideFolder(filepath.Dir(dir)) {
		return false
	}
	p.steps[rawPath(dir)] = change{Path: rawPath(dir), After: state{Kind: folder, Mode: 0o755}}
	return true
}
