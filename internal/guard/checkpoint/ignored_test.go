//go:build unix

package checkpoint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/guard/checkpoint"
)

// unasked runs a program that nobody was asked about, in a turn of a store.
func (p *project) unasked(turn *checkpoint.Turn, script string) *checkpoint.Call {
	p.Helper()
	call := p.before(turn, checkpoint.Reach{Anything: true, Command: true, Unasked: true})
	p.sh(script)
	return call
}

const ignoredFiles = `printf '.env\n*.db\n*.o\nout/\n' >.gitignore; mkdir app out; echo x >app/main` + commit +
	`echo KEY=1 >.env; echo rows >app/dev.db; echo same >same.db; echo built >out/a; `

func TestWhatAnUnaskedProgramDoesToIgnoredFilesIsUndone(t *testing.T) {
	p := newProject(t, ignoredFiles)
	before := p.files(p.Dir)
	turn := p.store().Begin("1")
	p.unasked(turn, "echo more >>app/dev.db").End()
	p.unasked(turn, "rm .env; : >app/dev.db").End()
	changes := p.must(turn.Report(p.Context()))
	p.equal([]string{".env", "app/dev.db"}, paths(changes.Files))
	p.equal([]string{"out/: ignored by git"}, changes.LeftOut)
	p.restore("undo", "1")
	p.equal(before, p.files(p.Dir))
}

func TestAnUnaskedProgramsIgnoredFilesOutliveAKill(t *testing.T) {
	p := newProject(t, ignoredFiles)
	p.unasked(p.store().Begin("1"), "rm .env")
	p.overwrite("undo", "1")
	p.equal("KEY=1\n", p.sh("cat .env"))
}

func TestIgnoredFilesPastTheLimitsOrDeniedAreOnlyReported(t *testing.T) {
	p := newProject(t, ignoredFiles+fmt.Sprintf("for i in $(seq %d); do echo a larger object >$i.o; done; echo the very largest of all >big.o", checkpoint.MaxIgnoredFiles))
	p.Denied = func(path string) bool { return strings.HasSuffix(path, ".env") }
	turn := p.store().Begin("1")
	p.unasked(turn, "rm .env app/dev.db big.o out/a").End()
	changes := p.must(turn.Report(p.Context()))
	p.equal([]string{"app/dev.db"}, paths(changes.Files))
	p.leftOut(changes, ".env", "big.o", "out/")
	p.equal("", p.sh("grep -rl KEY=1 "+p.Store+" || true"))
}
