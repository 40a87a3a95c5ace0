//go:build unix

package checkpoint_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/guard/checkpoint"
)

// BenchmarkLargeRepository sets checkpoints of 100,000 files beside git status. No command
// should wait for over 1.5 times as long.
func BenchmarkLargeRepository(b *testing.B) {
	p := newProject(b, "")
	for i := range 100_000 {
		dir := p.path(fmt.Sprintf("pkg%d/part%d", i/500, i/20))
		p.check(os.MkdirAll(dir, 0o755))
		p.check(os.WriteFile(fmt.Sprintf("%s/file%d.go", dir, i), []byte(strings.Repeat(fmt.Sprintln("line of", i), 100)), 0o644))
	}
	time.Sleep(time.Second) // or git must read the files that are as new as its index
	p.sh(commit + "git status")
	p.turn("warm", ":")

	// round runs a command that changes a file. What follows it is done while the model thinks.
	unasked := false
	round := func(b *testing.B, store *checkpoint.Store, command string) time.Duration {
		start := time.Now()
		turn := store.Begin(rand.Text())
		reach := p.reach(command)
		reach.Unasked = unasked
		call := p.before(turn, reach)
		p.check(os.WriteFile(p.path("changed"), []byte(rand.Text()), 0o644))
		call.End()
		delay := time.Since(start)
		p.must(turn.Report(b.Context()))
		return delay
	}
	p.Writes = nil
	store := p.store()
	round(b, store, "make")
	// beside times a job and git status by turns, and compares the quickest run of each, which
	// other work on the machine disturbed least. The job returns how long it made the user wait.
	beside := func(name string, job func(*testing.B) time.Duration) {
		b.Run(name, func(b *testing.B) {
			var ours, gits []time.Duration
			for b.Loop() {
				cmd, err := p.Env.Command(b.Context(), p.Dir, "git", "status")
				p.check(err)
				start := time.Now()
				p.check(cmd.Run())
				gits = append(gits, time.Since(start))
				ours = append(ours, job(b))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Min(ours).Seconds()*1000, "delay-ms")
			b.ReportMetric(slices.Min(gits).Seconds()*1000, "git-status-ms")
			b.ReportMetric(slices.Min(ours).Seconds()/slices.Min(gits).Seconds(), "times-git")
		})
	}
	beside("TurnThatReads", func(b *testing.B) time.Duration {
		start := time.Now()
		p.must(store.Begin("reads").Report(b.Context()))
		return time.Since(start)
	})
	beside("CommandThatNamesItsFiles", func(b *testing.B) time.Duration { return round(b, store, "echo x > changed") })
	beside("AnyCommand", func(b *testing.B) time.Duration { return round(b, store, "make") })
	beside("EndOfATurn", func(b *testing.B) time.Duration {
		turn := store.Begin(rand.Text())
		call := p.before(turn, p.reach("make"))
		p.check(os.WriteFile(p.path("changed"), []byte(rand.Text()), 0o644))
		start := time.Now()
		call.End()
		p.must(turn.Report(b.Context()))
		return time.Since(start)
	})
	beside("FirstOfAProcess", func(b *testing.B) time.Duration { return round(b, p.store(), "make") })
	beside("FirstAfterACommit", func(b *testing.B) time.Duration {
		p.sh("git -c gc.auto=0 -c maintenance.auto=false commit -qm more --allow-empty")
		return round(b, p.store(), "make")
	})
	beside("FirstAfterNewIgnoreRules", func(b *testing.B) time.Duration {
		p.check(os.WriteFile(p.path(".gitignore"), []byte(rand.Text()), 0o644))
		return round(b, p.store(), "make")
	})
	firstOfAProject := func(b *testing.B) time.Duration {
		p.Store = b.TempDir()
		return round(b, p.store(), "make")
	}
	beside("FirstOfAProject", firstOfAProject)
	p.sh("git repack -adq; echo '* text=auto' >.gitattributes")
	beside("FirstOfAProjectThatConvertsLineEndings", firstOfAProject)

	p.sh("echo '*.log' >.gitignore; for i in $(seq 300); do echo $i >$i.log; done")
	unasked = true
	store = p.store()
	round(b, store, "make")
	beside("UnaskedCommandBesideIgnoredFiles", func(b *testing.B) time.Duration { return round(b, store, "make") })
}
