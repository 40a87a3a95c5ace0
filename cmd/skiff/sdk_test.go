//go:build linux || darwin

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func TestRealNodeSDK(t *testing.T) {
	modules, dir := optIn(t, "SKIFF_TEST_NODE_MODULES"), t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/sdk")))
	check(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	driveWith(t, "node", filepath.Join(dir, "client.mjs"))
}

func TestRealPythonSDK(t *testing.T) {
	client, err := filepath.Abs("testdata/sdk/client.py")
	check(t, err)
	driveWith(t, optIn(t, "SKIFF_TEST_PYTHON"), client)
}

func optIn(t *testing.T, variable string) string {
	if os.Getenv(variable) == "" {
		t.Skip(variable + " is not set; see docs/automation.md")
	}
	return os.Getenv(variable)
}

// driveWith plays the model's part in each scenario of a client, which checks its own.
func driveWith(t *testing.T, interpreter, client string) {
	type script = []modeltest.Step
	say, use := modeltest.Say, modeltest.Use
	twoTurns := script{say("One."), say("Two.")}
	twoCalls := script{use("Bash", `{"command": "touch refused"}`), use("Bash", `{"command": "touch asked"}`), say("Done.")}
	skiff, err := exec.LookPath("skiff")
	check(t, err)

	for scenario, c := range map[string]struct {
		script script
		seen   string // by the model, in the end
	}{
		"query":      {script{modeltest.Blocks(modeltest.Think("Hm."), message.Text("Hello."))}, "hi"},
		"turns":      {twoTurns, "first prompt"},
		"permission": {twoCalls, "Not that one."},
		"hook":       {twoCalls, "Not that one."},
		"tool":       {script{use("mcp__calc__add", `{"a": 2, "b": 3}`), say("Five.")}, "sum 5"},
		"interrupt":  {script{use("Bash", `{"command": "tail -f /dev/null"}`), say("Back.")}, "The user interrupted"},
		"resume":     {twoTurns, "first prompt"},
		"schema":     {script{use("StructuredOutput", `{"n": 3}`)}, "count"},
		"rewind":     {script{use("Write", `{"file_path": "note", "content": "new\n"}`), say("Done.")}, "note"},
		"options":    {script{say("Hello.")}, "Rhyme."},
	} {
		t.Run(scenario, func(t *testing.T) {
			p := newProject(t, c.script...)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			run := exec.CommandContext(ctx, interpreter, client, skiff, scenario)
			run.Dir, run.Env, run.WaitDelay = p.dir, append(isolated(t.TempDir()), p.model.Env()...), time.Second
			if said, err := run.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, said)
			}
			requests := p.model.Requests()
			if len(requests) != len(c.script) || !strings.Contains(requests[len(requests)-1].Text(), c.seen) {
				t.Errorf("got %d requests; want %d, the last with %q", len(requests), len(c.script), c.seen)
			}
		})
	}
}
