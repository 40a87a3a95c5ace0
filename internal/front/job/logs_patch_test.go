package job_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/front/job"
)

func TestLogsShowAPatchsDiffAndTheInputOfAnUnlabelledCall(t *testing.T) {
	const rows = `{"type":"assistant","uuid":"1","message":{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"apply_patch","input":{"input":"*** Begin Patch\n*** Update File: a\n-x\n+y\n*** End Patch"}}]},"skiff":{"labels":{"c":{"tool":"apply_patch","kind":"edit","verb":"patch","paths":["/project/a"]}}}}
{"type":"user","uuid":"2","parentUuid":"1","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"Applied the patch."}]},"skiff":{"effects":{"files":[{"path":"/a","diff":"@@ -1,1 +1,1 @@\n-x\n+y\n"}]}}}
{"type":"assistant","uuid":"3","parentUuid":"2","message":{"role":"assistant","content":[{"type":"tool_use","id":"old","name":"Bash","input":{"command":"ls"}}]}}
`
	sample, err := os.ReadFile("../../e2e/testdata/format-1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	header, _, _ := strings.Cut(string(sample), "\n")
	path := filepath.Join(t.TempDir(), "log.jsonl")
	if err := os.WriteFile(path, []byte(header+"\n"+rows), 0o600); err != nil {
		t.Fatal(err)
	}
	var j job.Job
	j.Transcript = path
	j.Dir = "/project"
	var out strings.Builder
	_, err = j.Print(&out, false, func() {})
	if want := "• apply_patch a\n  Applied the patch.\n  /a\n  @@ -1,1 +1,1 @@\n  -x\n  +y\n• Bash {\"command\":\"ls\"}\n"; out.String() != want || err != nil {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}
