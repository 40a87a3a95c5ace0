package transcript_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
)

func FuzzReadClaude(f *testing.F) {
	sample, err := os.ReadFile("../../e2e/testdata/claude-code.jsonl")
	check(f, err)
	f.Add(sample)
	f.Add([]byte(`{"type":"user","uuid":"a","parentUuid":"a","isCompactSummary":true,"message":{"content":"x"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		ids := map[string]bool{}
		_, _ = transcript.ReadClaude(bytes.NewReader(data), int64(len(data)), func(r transcript.Record) {
			if _, err := json.Marshal(r); err != nil || r.ID == "" || !r.Imported || r.Reply != nil {
				t.Fatalf("%+v: %v", r, err)
			}
			if first := len(ids) == 0; first != (r.OriginalSize > 0) || r.Edit != nil && !ids[r.Edit.Summary.Before] {
				t.Fatalf("out of place: %+v", r)
			}
			ids[r.ID] = true
		})
	})
}

// writeClaude writes a conversation of Claude Code's with 10 kB a turn, and a title at its end.
func writeClaude(t testing.TB, path, dir string, turns int) {
	var file bytes.Buffer
	for i := range turns {
		fmt.Fprintf(&file, `{"type":"user","uuid":"u%d","parentUuid":"a%d","cwd":%q,"message":{"content":"Prompt %[1]d"}}`+"\n", i, i-1, dir)
		fmt.Fprintf(&file, `{"type":"assistant","uuid":"a%d","parentUuid":"u%[1]d","message":{"id":"m%[1]d","content":%q}}`+"\n", i, strings.Repeat("word ", 2000))
	}
	file.WriteString(`{"type":"ai-title","aiTitle":"Title"}`)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func TestClaudeCodesFoldersAreFound(t *testing.T) {
	long := strings.Repeat("x", 199)
	for dir, folder := range map[string]string{"/a/b": "-a-b", "/é/😀": "-----", "/" + long + "y": "-" + long + "-theirs"} {
		store := transcript.Store{Home: t.TempDir(), Dir: dir, Claude: true}
		writeClaude(t, filepath.Join(store.Home, "projects", folder, "id.jsonl"), dir, 30)
		writeClaude(t, filepath.Join(store.Home, "projects", folder, "neighbour.jsonl"), "/a-b", 1)
		list := store.List(false, 10)
		same(t, len(list), 1)
		same(t, list[0], transcript.Listing{ID: "id", Dir: dir, Title: "Title", Prompt: "Prompt 0", Imported: true, Modified: list[0].Modified})
	}
}

func TestUsageToolsSeeAWholeBillAndTheSameIDsInEveryCopy(t *testing.T) {
	pass := message.Pass{Usage: message.Usage{Input: 5}}
	note := transcript.Note(transcript.TopicAside, transcript.State{})
	note.Reply = &message.Reply{Usage: pass.Usage, Passes: []message.Pass{pass, pass}, Duration: 7}
	first := transcript.New(filepath.Join(t.TempDir(), "a.jsonl"), transcript.Identity{ID: "a"})
	fork := transcript.New(filepath.Join(t.TempDir(), "b.jsonl"), transcript.Identity{ID: "b"})
	check(t, first.Append(note))
	_, err := fork.CopyFrom(first.Path(), func(r transcript.Record) { same(t, r.Reply, note.Reply) })
	check(t, err)

	var rows [2]struct {
		RequestID string
		Message   struct {
			ID    string
			Usage message.Usage
		}
	}
	for i, log := range []*transcript.Log{first, fork} {
		check(t, log.Close())
		data, err := os.ReadFile(log.Path())
		check(t, err)
		check(t, json.Unmarshal(bytes.Split(data, []byte("\n"))[1], &rows[i]))
	}
	if r := rows[0]; r != rows[1] || r.RequestID == "" || r.Message.ID == "" || r.Message.Usage.Input != 10 {
		t.Errorf("the rows are %+v", rows)
	}
}

func BenchmarkClaude(b *testing.B) {
	store := transcript.Store{Home: b.TempDir(), Dir: "/p", Claude: true}
	writeClaude(b, store.Path("0"), store.Dir, 10_000)
	for i := 1; i < 200; i++ {
		check(b, os.Link(store.Path("0"), store.Path(fmt.Sprint(i))))
	}
	b.Run("list 200 of 100 MB", func(b *testing.B) {
		for b.Loop() {
			same(b, len(store.List(false, 200)), 200)
		}
	})
	b.Run("import 100 MB", func(b *testing.B) {
		for b.Loop() {
			log := transcript.Scratch(b.TempDir(), transcript.Identity{})
			_, err := log.Import(store.Path("0"), true, func(transcript.Record) {})
			check(b, err)
			check(b, log.Close())
		}
	})
}
