package checkpoint

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
)

// A plan undoes some turns. Each step leads from the present to the past.
type plan struct {
	steps map[rawPath]change
	// kept holds the steps that are not taken unless the user says so.
	kept     map[rawPath]change
	edited   map[rawPath]bool // changed by something other than the turns
	contents contents
	omitted  omissions
	leftOut  []string
}

func (p *plan) sorted() []change { return sorted(p.steps) }

func (p *plan) drop(path rawPath, why reason) {
	delete(p.steps, path)
	p.omitted.add(why, string(path))
}

// plan works out how to undo some turns. overwrite names files that go back whoever changed them.
func (s *Store) plan(ctx context.Context, ids, overwrite []string) (*plan, error) {
	if err := s.catchUp(ctx, true); err != nil {
		return nil, err
	}
	var all record
	for _, id := range ids {
		rec, err := s.loadFinished(ctx, turnKey(id))
		if err != nil {
			return nil, err
		}
		all.Changes = append(all.Changes, rec.Changes...)
		all.leaveOut(rec.LeftOut...)
	}
	// Work in the background adds to a turn after later ones have begun.
	slices.SortStableFunc(all.Changes, func(a, b change) int { return a.At.Compare(b.At) })
	histories := map[rawPath][]change{}
	for _, c := range all.Changes {
		histories[c.Path] = append(histories[c.Path], c)
	}
	forced := map[rawPath]bool{}
	for _, name := range overwrite {
		path := fspath.From(fspath.Real(s.opts.Dir), name)
		forced[rawPath(filepath.Clean(path))] = true
		dir, base := filepath.Split(path) // A client may know the project by a link to it.
		forced[rawPath(filepath.Join(fspath.Real(dir), base))] = true
	}

	p := &plan{steps: map[rawPath]change{}, kept: map[rawPath]change{}, edited: map[rawPath]bool{}, contents: contents{}, omitted: omissions{}}
	for path, history := range histories {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// Folders are not asked about, and follow the answer about files.
		isFolder := !slices.ContainsFunc(history, change.listed)
		p.reverse(s, history, forced[path] || isFolder && len(forced) > 0)
	}
	p.separateSpellings()
	maps.DeleteFunc(p.steps, func(_ rawPath, step change) bool { return step.Before.equal(step.After) })
	p.keepDatabasesWhole()
	p.keepOccupiedFolders()
	p.addParents()
	p.keepMovedFiles(histories)
	p.keepOccupiedFolders()
	p.noteIndex(ctx, s)
	p.leftOut = slices.Concat(all.LeftOut, p.omitted.lines(s.shortener()))
	return p, nil
}

// reverse adds the step that takes back one path's changes, given oldest first.
func (p *plan) reverse(s *Store, history []change, forced bool) {
	path := history[0].Path
	now, data := inspect(string(path))
	if now.Kind == file && isSmallText(data) {
		p.contents[now.Sum] = data
	}
	step := change{Path: path, Before: now, After: now, ByShell: true}
	for _, c := range slices.Backward(history) {
		step.ByShell = step.ByShell && c.ByShell
		step.Replaced = step.Replaced || c.Replaced && c.ByShell
		earlier, ok := s.undo(c, step.After, p.contents)
		step.Uncertain = step.Uncertain || c.Uncertain
		p.edited[path] = p.edited[path] || !ok
		step.After = earlier
	}
	if p.edited[path] {
		step.After = history[0].Before
	}
	_, isStored := p.contents.get(s, step.After)
	isDoubtful := p.edited[path] || step.Uncertain
	switch {
	case step.Before.equal(step.After):
		p.steps[path] = step // A change of letter case may yet tell them apart.
	case !isStored:
		p.drop(path, lost)
	case now.Skip != "": // It could not be brought back.
		p.drop(path, now.Skip)
	case isDoubtful && !forced:
		p.kept[path] = step
	default:
		p.steps[path] = step
	}
}

// keepMovedFiles spares a file that was moved, if it is not going back to where it came from.
func (p *plan) keepMovedFiles(histories map[rawPath][]change) {
	stranded := map[string]bool{}
	for path, history := range histories {
		origin := history[0].Before
		if _, ok := p.steps[path]; ok || origin.Kind != file || origin.Sum == sum(nil) {
			continue
		}
		if now, _ := inspect(string(path)); now.Sum != origin.Sum {
			stranded[origin.Sum] = true
		}
	}
	for _, step := range p.steps {
		delete(stranded, step.After.Sum)
	}
	for path, step := range p.steps {
		if step.After.Kind == nothing && stranded[step.Before.Sum] {
			p.drop(path, onlyCopy)
		}
	}
}

// noteIndex names the files that go back while git's index holds a change to them.
func (p *plan) noteIndex(ctx context.Context, s *Store) {
	root, inGit := s.root()
	if !inGit || len(p.steps) == 0 {
		return
	}
	index, err := git.Index(ctx, s.opts.Env, root)
	if err != nil {
		return
	}
	committed, _ := git.Tree(ctx, s.opts.Env, root, "HEAD") // There may be no commit.
	for path, step := range p.steps {
		name, ok := fspath.Below(string(path), root)
		if !ok || !step.listed() || index[name] == committed[name] {
			continue
		}
		data, _ := p.contents.get(s, step.After)
		if step.After.listed() && !inBlob(index[name], data) || !step.After.listed() && index[name] != "" {
			p.omitted.add(staged, string(path))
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
