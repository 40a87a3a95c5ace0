//go:build linux || darwin

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

// startAfter is start, in a shell that first runs a command.
func (p project) startAfter(command string, args ...string) *process {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	p.t.Cleanup(cancel)
	run := &process{Cmd: exec.CommandContext(ctx, "sh", append([]string{"-c", command + ` && exec skiff "$@"`, "sh"}, args...)...)}
	run.Dir, run.Env = p.dir, append(append(isolated(p.dir), "TMPDIR="+p.dir), p.model.Env()...)
	run.Stdout, run.Stderr = &run.stdout, &run.stderr
	check(p.t, run.Start())
	return run
}

func TestARejectedKeyIsRefreshedThreeTimes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ goodFrom, runs, code int }{{2, 2, 0}, {4, 4, 0}, {5, 4, 1}} {
		t.Run(fmt.Sprint("good from run ", c.goodFrom), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, modeltest.Use("Glob", `{"pattern": "*"}`), modeltest.Say("Hello."))
			runs := filepath.Join(p.dir, "runs")
			helper := fmt.Sprintf(`echo >>'%s'; if [ $(wc -l <'%[1]s') -ge %d ]; then echo %s; else echo stale-key; fi`, runs, c.goodFrom, modeltest.Key)
			run := p.startAfter("unset ANTHROPIC_API_KEY", "-p", "hi", "--settings", fmt.Sprintf(`{"apiKeyHelper": %q}`, helper))
			run.exits(t, c.code)
			if lines, _ := os.ReadFile(runs); len(lines) != c.runs {
				t.Errorf("apiKeyHelper ran %d times, want %d", len(lines), c.runs)
			}
			said := run.stdout.String() + run.stderr.String()
			if c.code != 0 && (len(p.model.Requests()) != c.runs || !strings.Contains(said, "apiKeyHelper")) || strings.Contains(said, "stale-key") {
				t.Errorf("after %d requests skiff said %q", len(p.model.Requests()), said)
			}
		})
	}
}

func TestTheDiskFillsInATurn(t *testing.T) {
	t.Parallel()
	// The limit is 128 KB at most. Whichever is bulky is where the log ends.
	const limit = "ulimit -f 128"
	bulk := strings.Repeat("x", 20_000)
	for name, step := range map[string]struct{ text, output string }{"in a reply": {bulk, "x"}, "in a result": {"x", bulk}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, modeltest.Forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
				if strings.Contains(r.Text(), "ROOM AGAIN") {
					return modeltest.Say("Back again.")
				}
				mark := func(call string) message.Block {
					return modeltest.Call("Bash", map[string]string{"command": fmt.Sprintf("echo %s-%d. >>ran; cat output", call, len(r.Messages))})
				}
				return modeltest.Blocks(message.Text(step.text), mark("first"), mark("second"))
			})))
			check(t, os.WriteFile(filepath.Join(p.dir, "output"), []byte(step.output), 0o600))

			run := p.startAfter(limit, "-p", "work", "--allowedTools", "Bash", "--max-turns", "20", "--output-format", "json")
			run.exits(t, 1)
			said := run.stdout.String()
			if run.result(t).Reason != "log_failed" || !strings.Contains(said, "file too large") || !strings.Contains(said, "--continue") {
				t.Errorf("want the cause and the remedy, got %s", said)
			}
			before := p.model.Requests()
			if len(before) < 2 {
				t.Fatalf("the disk was full after %d requests", len(before))
			}

			p.start(nil, "-p", "ROOM AGAIN", "--continue", "--allowedTools", "Bash").exits(t, 0)
			resumed := p.model.Requests()[len(before)]
			if !strings.HasPrefix(resumed.Text(), before[len(before)-1].Text()) {
				t.Error("the resumed conversation lacks some of what the model had seen")
			}
			ran, err := os.ReadFile(filepath.Join(p.dir, "ran"))
			check(t, err)
			marks := strings.Fields(string(ran))
			if i := slices.IndexFunc(marks, func(mark string) bool { return !strings.Contains(resumed.Text(), mark) }); i >= 0 {
				t.Errorf("%s ran, and is not in the log", marks[i])
			}
			// Only the call whose result met the full disk may lack it.
			if results := successes(resumed); len(marks) < results || len(marks) > results+1 {
				t.Errorf("%d calls ran, and %d results are in the log", len(marks), results)
			}
		})
	}
}

func successes(r *modeltest.Request) (n int) {
	for _, m := range r.Messages {
		for _, b := range m.Content {
			if b.Type == message.ToolResultBlock && !b.IsError {
				n++
			}
		}
	}
	return n
}
