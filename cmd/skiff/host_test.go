//go:build linux || darwin

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skiff/skiff/modeltest"
)

// A served process is one that the test drives as an SDK would.
type served struct {
	*process
	t     *testing.T
	in    io.WriteCloser
	out   io.Closer
	lines *bufio.Scanner
}

func (p project) serve(args ...string) *served {
	p.t.Helper()
	s := p.connect(append(args, "--output-format", "stream-json", "--verbose", "--input-format", "stream-json", "--permission-prompt-tool", "stdio")...)
	s.send(`{"type": "control_request", "request_id": "hello", "request": {"subtype": "initialize"}}`)
	return s
}

func (p project) connect(args ...string) *served {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), patience)
	p.t.Cleanup(cancel)
	run := &process{Cmd: exec.CommandContext(ctx, "skiff", args...)}
	run.Dir, run.Env, run.Stderr = p.dir, append(append(isolated(p.dir), "TMPDIR="+p.dir), p.model.Env()...), &run.stderr
	in, err := run.StdinPipe()
	check(p.t, err)
	out, err := run.StdoutPipe()
	check(p.t, err)
	check(p.t, run.Start())
	return &served{run, p.t, in, out, bufio.NewScanner(out)}
}

func (s *served) send(line string) {
	s.t.Helper()
	_, err := fmt.Fprintln(s.in, line)
	check(s.t, err)
}

// await reads up to a message of a type, and returns its request's id if it has one.
func (s *served) await(kind string) string {
	s.t.Helper()
	for s.lines.Scan() {
		var line struct {
			Type string
			ID   string `json:"request_id"`
		}
		if check(s.t, json.Unmarshal(s.lines.Bytes(), &line)); line.Type == kind {
			return line.ID
		}
	}
	s.t.Fatalf("no %s came: %v, %s", kind, s.Wait(), &s.stderr)
	return ""
}

func (s *served) allow() {
	s.t.Helper()
	s.send(fmt.Sprintf(`{"type": "control_response", "response": {"subtype": "success", "request_id": %q, "response": {"behavior": "allow"}}}`, s.await("control_request")))
}

const promptLine = `{"type": "user", "message": {"role": "user", "content": "work"}}`

func TestAQuestionSurvivesTheProcess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stop func(*served) error
		code int
	}{
		"kill -9":      {func(s *served) error { return s.Process.Kill() }, -1},
		"SIGTERM":      {func(s *served) error { return s.Process.Signal(syscall.SIGTERM) }, 143},
		"closed input": {func(s *served) error { return s.in.Close() }, 1},
	} {
		for attended, want := range map[bool]string{true: "1\n2\n", false: "1\n"} {
			t.Run(fmt.Sprint(name, ", attended ", attended), func(t *testing.T) {
				t.Parallel()
				p := newProject(t, modeltest.Blocks(
					modeltest.Call("Bash", `{"command": "echo 1 >>ran"}`), modeltest.Call("Bash", `{"command": "echo 2 >>ran"}`),
				), modeltest.Say("Done."))
				s := p.serve()
				s.send(promptLine)
				s.allow()
				s.await("control_request")
				check(t, c.stop(s))
				s.exits(t, c.code)

				if attended {
					s = p.serve("--continue")
					s.allow()
					s.await("result")
					check(t, s.in.Close())
					s.exits(t, 0)
				} else {
					p.start(nil, "-p", "go on", "--continue", "--allowedTools", "Bash").exits(t, 0)
				}
				ran, _ := os.ReadFile(filepath.Join(p.dir, "ran"))
				if results := p.model.Requests()[1].Results(); string(ran) != want || results[0].IsError || results[1].IsError == attended {
					t.Errorf("%q ran, and the model got %+v", ran, results)
				}
			})
		}
	}
}

func TestAHostThatGoesAwayLeavesNoProcess(t *testing.T) {
	t.Parallel()
	p := newProject(t, modeltest.Use("Bash", map[string]string{"command": holdFIFO}))
	started, ended := p.watchFIFO()
	s := p.serve("--allowedTools", "Bash")
	s.send(promptLine)
	started()
	s.await("assistant") // the last that there is to write
	check(t, s.in.Close())
	check(t, s.out.Close())
	s.exits(t, 1)
	if ended(); !strings.Contains(s.stderr.String(), "--continue") {
		t.Errorf("no remedy in %q", &s.stderr)
	}
}

func TestAScriptThatGoesAwayLeavesNoProcess(t *testing.T) {
	t.Parallel()
	p := newProject(t, modeltest.Use("Bash", map[string]string{"command": holdFIFO}))
	started, ended := p.watchFIFO()
	s := p.connect("-p", "work", "--output-format", "json", "--allowedTools", "Bash")
	check(t, s.in.Close())
	started()
	check(t, s.out.Close())
	s.exits(t, 1)
	ended()
}
