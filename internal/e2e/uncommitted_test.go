package e2e_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func TestUncommitted(t *testing.T) {
	model := modeltest.New()
	defer model.Close()
	opts := skiff.Options{Dir: t.TempDir(), Env: append(model.Env(), "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"))}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `git init -q
		echo a >changed; echo b >gone; echo c >same; echo ignored >.gitignore
		git add .; git -c user.name=a -c user.email=a@example.com commit -qm first
		echo z >changed; rm gone; echo n >new; echo i >ignored`)
	cmd.Dir, cmd.Env = opts.Dir, opts.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	session, err := skiff.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	got, err := session.Uncommitted(t.Context())
	want := message.Changes{Files: []message.FileChange{
		{Path: "changed", Added: 1, Removed: 1}, {Path: "gone", Removed: 1, Deleted: true}, {Path: "new", Added: 1, Created: true},
	}}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(message.FileChange{}, "Diff")); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
