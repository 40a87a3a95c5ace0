//go:build unix

package search_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/tools/search"
)

// BenchmarkGrep searches 100,000 files, and reports its time as a multiple of
// plain rg's. The two take turns, so that a busy machine slows both.
func BenchmarkGrep(b *testing.B) {
	p := newProject(b, true, "rg", "git")
	filler := strings.Repeat("func common(a, b int) int { return a + b }\n", 60)
	for i := range 100_000 {
		text := filler
		if i%500 == 0 {
			text += "// rare\n"
		}
		p.Write(fmt.Sprintf("d%d/e%d/f%d.go", i/2000, i/50, i), text)
	}
	withRipgrep, without := p.Env, newProject(b, false, "git").Env
	for _, c := range []struct {
		name, pattern, mode, flag string
		env                       []string
	}{
		{"few files", "rare", "files_with_matches", "-l", withRipgrep},
		{"few lines", "rare", "content", "-n", withRipgrep},
		{"every file", "common", "files_with_matches", "-l", withRipgrep},
		{"without rg", "rare", "content", "-n", without},
	} {
		b.Run(c.name, func(b *testing.B) {
			p.Env = c.env
			input := json.RawMessage(fmt.Sprintf(`{"pattern":%q,"output_mode":%q}`, c.pattern, c.mode))
			var plain time.Duration
			for b.Loop() {
				if text := p.Run(search.Grep(), input).Content.Text(); !strings.Contains(text, ".go") {
					b.Fatal(text)
				}
				b.StopTimer()
				cmd, err := environ.Env(withRipgrep).Command(b.Context(), p.Dir, "rg", c.flag, c.pattern, ".")
				p.check(err)
				cmd.Stdout = io.Discard
				start := time.Now()
				p.check(cmd.Run())
				plain += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(plain), "x-rg")
		})
	}
}

// BenchmarkGrepLongLine should report the same speed for every length.
func BenchmarkGrepLongLine(b *testing.B) {
	for _, megabytes := range []int{1, 32} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			p := newProject(b, false)
			p.Write("long", strings.Repeat("x", megabytes<<20))
			b.SetBytes(int64(megabytes) << 20)
			for b.Loop() {
				p.want(search.Grep(), `{"pattern":"y","path":"long"}`, noMatches)
			}
		})
	}
}
