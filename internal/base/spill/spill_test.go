package spill_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/base/racetest"
	"github.com/skiff/skiff/internal/base/spill"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTextThatFitsMakesNoFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	if got := spill.Cap("12345", 5, filepath.Join(dir, "a")); got != "12345" {
		t.Errorf("got %q", got)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was made")
	}
}

func TestLongTextKeepsWholeLinesAndAPrivateFile(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "line %04d\n", i)
	}
	path := filepath.Join(t.TempDir(), "out", "a.txt")
	got := spill.Cap(text.String(), 1000, path)
	for _, want := range []string{"line 0000\n", "line 0999\n", path, "10000 bytes, 1000 lines", "Read"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
	for line := range strings.Lines(got) {
		if line[0] != '[' && len(line) != len("line 0000\n") {
			t.Errorf("split line %q", line)
		}
	}
	for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", name, info, err, want)
		}
	}
}

func TestAFileThatCannotBeWrittenIsAdmitted(t *testing.T) {
	got := spill.Cap("first"+strings.Repeat(".", 1000)+"last", 300, filepath.Join(os.DevNull, "a"))
	if !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") || !strings.Contains(got, "could not be saved") {
		t.Errorf("got %q", got)
	}
}

func TestAnyTextFitsAndStreamsAlike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	path := filepath.Join(t.TempDir(), "a")
	for range racetest.Rounds(1000) {
		var b strings.Builder
		pieces := []string{"🦊", "a", "é", "山", "\n"}[:1+random.IntN(5)]
		for range random.IntN(600) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		text, limit := b.String(), random.IntN(800)
		got := spill.Cap(text, limit, path)
		if len(got) > limit || !utf8.ValidString(got) {
			t.Fatalf("Cap(%q, %d) = %q", text, limit, got)
		}

		w := spill.NewWriter(path, limit+random.IntN(2)*random.IntN(300))
		for rest := []byte(text); len(rest) > 0; {
			n, _ := w.Write(rest[:1+random.IntN(len(rest))])
			rest = rest[n:]
		}
		if streamed := w.Finish(limit); streamed != got {
			t.Fatalf("streamed %q, want %q", streamed, got)
		}
		if len(text) > limit && read(t, w.Path()) != text {
			t.Fatalf("the file of %q differs", text)
		}
	}
}

func TestTheFileOfAStreamIsCapped(t *testing.T) {
	racetest.SkipBulk(t)
	path := filepath.Join(t.TempDir(), "a")
	w := spill.NewWriter(path, 1000)
	chunk := []byte(strings.Repeat("山", 1<<18))
	for range 100 {
		_, _ = w.Write(chunk)
	}
	_, _ = w.Write([]byte("END"))
	if got := w.Finish(1000); !strings.Contains(got, "first 64 MB") || !strings.HasSuffix(got, "END") {
		t.Errorf("got %q", got)
	}
	if file := read(t, path); len(file) > spill.MaxFile+1100 || !strings.HasSuffix(file, "END") || !utf8.ValidString(file) {
		t.Errorf("the file has %d bytes and ends %q", len(file), file[len(file)-20:])
	}
}
