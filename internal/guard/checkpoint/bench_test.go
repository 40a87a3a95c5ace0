//go:build unix

package checkpoint_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/guard/checkpoint"
)

// BenchmarkLargeRepository sets checkpoints of 20,000 files beside git status.
// Unchanged should take at most twice as long as GitStatus.
func BenchmarkLargeRepository(b *testing.B) {
	p := newProject(b, "")
	for i := range 20_000 {
		dir := p.path(fmt.Sprintf("pkg%d/part%d", i/500, i/20))
		p.check(os.MkdirAll(dir, 0o755))
		p.check(os.WriteFile(fmt.Sprintf("%s/file%d.go", dir, i), []byte(strings.Repeat(fmt.Sprintln("line of", i), 100)), 0o644))
	}
	time.Sleep(time.Second) // or git must read the files that are as new as its index
	p.sh(commit + "git gc -q; git status")
	p.turn("warm", ":")

	begin := func() *checkpoint.Turn {
		turn := p.store().Begin(rand.Text())
		p.check(turn.Before(b.Context(), nil, true))
		return turn
	}
	b.Run("GitStatus", func(b *testing.B) {
		for b.Loop() {
			cmd, err := p.Env.Command(b.Context(), p.Dir, "git", "status")
			p.check(err)
			p.check(cmd.Run())
		}
	})
	b.Run("Unchanged", func(b *testing.B) {
		for b.Loop() {
			turn := begin()
			b.StopTimer()
			p.must(turn.End(b.Context()))
			b.StartTimer()
		}
	})
	b.Run("TurnWithOneChange", func(b *testing.B) {
		for b.Loop() {
			turn := begin()
			p.check(os.WriteFile(p.path("changed"), []byte(rand.Text()), 0o644))
			p.must(turn.End(b.Context()))
		}
	})
	b.Run("First", func(b *testing.B) {
		for b.Loop() {
			p.Store = b.TempDir()
			begin()
		}
		b.ReportMetric(float64(p.storeSize()), "stored-bytes")
	})
	b.Run("TurnThatReads", func(b *testing.B) {
		for b.Loop() {
			p.must(p.store().Begin("reads").End(b.Context()))
		}
	})
}
