package memory_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/extend/memory"
)

func TestRank(t *testing.T) {
	docs := []memory.Doc{
		{Title: "package-manager Install dependencies with pnpm", Body: "Never npm in this project."},
		{Title: "release How to publish", Body: "Tag the commit in this project, then write the changelog."},
		{Title: "database Migrations", Body: "Queries in this project go through sqlc."},
		{Title: "Übersetzung", Body: "The project's 数据库 is in Tokyo."},
	}
	for query, matches := range map[string]string{
		"add a DEPENDENCY on left-pad":               "0",
		"please fix the tagging and the changelogs":  "1",
		"is that query slow since the migration ran": "2",
		"write the changelog for the release":        "1 close",
		"übersetzung":                                "3",
		"连接数据库失败了吗":                                  "3",
		"commit the project":                         "", // one word in a body, and one that all have
		"what is this for":                           "",
		"":                                           "",
	} {
		var got []string
		for _, m := range memory.Rank(query, docs) {
			if got = append(got, fmt.Sprint(m.Index)); m.Close {
				got = append(got, "close")
			}
		}
		if strings.Join(got, " ") != matches {
			t.Errorf("%q found %q, want %q", query, got, matches)
		}
	}
}

// BenchmarkRank1000 compares all of a prefetch, its own reading included, with
// only reading the files.
func BenchmarkRank1000(b *testing.B) {
	f, random := newFixture(b), rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 4, 5000)
	words := func(count int) (text string) {
		for range count {
			letters := rand.New(rand.NewPCG(zipf.Uint64(), 0))
			for range 2 + letters.IntN(7) {
				text += string(rune('a' + letters.IntN(26)))
			}
			text += " "
		}
		return text
	}
	for i := range 1000 {
		f.write(fmt.Sprintf("note-%d.md", i), fmt.Sprintf("---\nname: \"note-%d\"\ndescription: %q\n---\n\n%s\n", i, words(10), words(80)))
	}
	query := words(30)
	var reading, ranking time.Duration
	for b.Loop() {
		began := time.Now()
		entries, _ := os.ReadDir(f.Dir)
		for _, entry := range entries {
			if _, err := os.ReadFile(filepath.Join(f.Dir, entry.Name())); err != nil {
				b.Fatal(err)
			}
		}
		read := time.Now()
		if len(memory.Rank(query, memory.Docs(f.Notes()))) == 0 {
			b.Fatal("found nothing")
		}
		reading, ranking = reading+read.Sub(began), ranking+time.Since(read)
	}
	b.ReportMetric(float64(ranking)/float64(b.N), "ns/op")
	b.ReportMetric(float64(ranking)/float64(reading), "x-reading")
}
