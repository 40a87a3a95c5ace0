//go:build unix

package search_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/tools/search"
)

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
