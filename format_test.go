package skiff_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

var sampleTo = flag.String("sample", "", "write a transcript in the current format to this file, and its request beside it")

// sentBy resumes a transcript, and returns what the model is sent of it.
func sentBy(t *testing.T, log string) string {
	t.Helper()
	p := newProject(t)
	p.write(p.transcript(), log)
	p.Resume = someID
	u := p.run("go on", say("ok")).completed()
	if warnings := u.warnings(); warnings != "" || u.Totals.LinesAdded != 1 {
		t.Errorf("warnings %q; totals %+v", warnings, u.Totals)
	}
	messages := u.last().Messages
	sent, _ := json.MarshalIndent(messages[:len(messages)-1], "", " ") // the last holds today's news
	return string(sent) + "\n"
}

// Released samples never change: add one for each new format.
func TestStoredConversationsOpenWhole(t *testing.T) {
	samples, _ := filepath.Glob("testdata/format-*.jsonl")
	if len(samples) == 0 {
		t.Fatal("no samples")
	}
	for _, sample := range samples {
		log, _ := os.ReadFile(sample)
		want, _ := os.ReadFile(strings.TrimSuffix(sample, ".jsonl") + ".request.json")
		if diff := cmp.Diff(string(want), sentBy(t, string(log))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", sample, diff)
		}
	}
}

func TestWriteSample(t *testing.T) {
	if *sampleTo == "" {
		t.Skip("needs -sample")
	}
	p := newProject(t)
	p.SessionID, p.Name, p.Model, p.SystemPrompt = someID, "sample", "sonnet", new("Be brief.")
	p.withWindow(8000)
	p.write("CLAUDE.md", "Use tabs.")
	p.write("a.png", smallPNG())
	opening := blocks(
		call("TodoWrite", `{"todos":[{"content":"Test it","status":"pending"}]}`),
		call("Write", input{"file_path": "a.txt", "content": "text\n"}), call("Bash", `{"broken`),
	)
	script := append([]modeltest.Step{overloaded, opening}, job(9, 350, 350, blocks(read("a.png")))...)
	if u := p.run("Leave db/ alone.", script...).completed(); u.used(message.Collapse)+u.used(message.Autocompact) == 0 {
		t.Fatal("the sample has no summary")
	}
	data, _ := os.ReadFile(p.transcript())
	log := strings.ReplaceAll(string(data), p.Dir, "/project")
	for name, text := range map[string]string{*sampleTo: log, strings.TrimSuffix(*sampleTo, ".jsonl") + ".request.json": sentBy(t, log)} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
