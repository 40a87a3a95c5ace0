//go:build unix

package checkpoint_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// disturb changes the project at random. Names are few, so that they collide
// and change kind; an operation that makes no sense simply fails.
func (p *project) disturb(r *rand.Rand, before func(writes []string, command bool)) {
	pick := func() string {
		path := p.Dir
		for range 1 + r.IntN(3) {
			path = filepath.Join(path, string(rune('a'+r.IntN(3))))
		}
		return path
	}
	path, op := pick(), r.IntN(9)
	if op < 2 {
		before([]string{path}, false)
	} else {
		before(nil, true)
	}
	switch op {
	case 0, 1, 2, 3:
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, fmt.Append(nil, r.IntN(10), []string{"", "\n", "\r\n", "\x00"}[r.IntN(4)]), 0o644)
	case 4:
		_ = os.RemoveAll(path)
	case 5:
		_ = os.Chmod(path, 0o700|fs.FileMode(r.IntN(0o100)))
	case 6:
		_ = os.Rename(path, pick())
	case 7:
		_ = os.Symlink(pick(), path)
	case 8:
		_ = os.MkdirAll(path, 0o750)
	}
}

func TestRestoreGivesTheEarlierTreeAndItsUndoTheLater(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p, r := newProject(t, ""), rand.New(rand.NewPCG(seed, 1))
			for i := range 20 {
				if p.disturb(r, func([]string, bool) {}); i == 15 {
					p.sh(commit)
				}
			}
			var (
				ids   []string
				trees []map[string]string
			)
			for i := range 4 {
				ids, trees = append(ids, fmt.Sprint(i)), append(trees, p.files(p.Dir))
				turn := p.store().Begin(ids[i])
				for range r.IntN(12) {
					p.disturb(r, func(writes []string, command bool) { p.check(turn.Before(t.Context(), writes, command)) })
				}
				p.must(turn.End(t.Context()))
				if r.IntN(4) == 0 {
					p.sh(commit)
				}
			}
			later := p.files(p.Dir)
			for i := range ids {
				for _, file := range p.preview(ids[i:]...).Files {
					if file.Edited {
						t.Errorf("nobody edited %s", file.Path)
					}
				}
				p.restore("undo"+ids[i], ids[i:]...)
				p.equal(trees[i], p.files(p.Dir))
				p.restore("redo"+ids[i], "undo"+ids[i])
				p.equal(later, p.files(p.Dir))
			}
		})
	}
}
