//go:build unix

package job_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skiff/skiff/internal/front/job"
)

// The fixture is what the first release saved. Never rewrite it.
func TestAStoredJobIsFound(t *testing.T) {
	const id = "079d759c-6c6a-446b-b8ad-b77d0a8ce587"
	home := t.TempDir()
	folder := filepath.Join(home, "jobs", id)
	stored, err := os.ReadFile("testdata/job.json")
	check(t, err)
	record := strings.NewReplacer("$STORE", home, "$PROJECT", "/project").Replace(string(stored))
	check(t, os.MkdirAll(folder, 0o700))
	check(t, os.WriteFile(filepath.Join(folder, "job.json"), []byte(record), 0o600))
	check(t, os.WriteFile(filepath.Join(folder, "lock"), nil, 0o600))

	got, err := job.Store(home).Find("nightly")
	check(t, err)
	want := job.Job{
		Summary: job.Summary{
			ID: id, Name: "nightly", Dir: "/project/.claude/worktrees/fix", PID: 6003, State: job.Failed, CostUSD: 0.0072425,
			Started: time.Date(2026, 12, 26, 8, 6, 50, 900952288, time.UTC),
		},
		Prompt: "mend the build", Transcript: home + "/projects/folder/" + id + ".jsonl", Origin: "/project", Worktree: "fix",
		Failure: "billing_error (402): No credit; add credit to the account, or raise its spending limit",
		Ended:   time.Date(2026, 12, 26, 8, 6, 50, 931524013, time.UTC),
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(job.Job{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
