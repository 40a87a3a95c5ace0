package headless_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"go.uber.org/goleak"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/front/headless"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience only turns a hang into a failure.
const patience = 30 * time.Second

var (
	say = modeltest.Say
	use = modeltest.Use
)

func bash(command string) modeltest.Reply { return use("Bash", map[string]string{"command": command}) }

// endless runs until it is stopped.
const endless = "tail -f /dev/null"

// A host plays the program at the other end. Its pipes hold nothing, so skiff is
// held up whenever the test is not reading.
type host struct {
	t     *testing.T
	start skiff.Options
	opts  headless.Options
	model *modeltest.Server

	in     *io.PipeWriter
	out    *io.PipeReader
	lines  *bufio.Reader
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error // of Serve, once done

	seen []object
	// serve, if set, may answer a request of skiff's as it is read.
	serve func(request object) (response string)
}

// newHost returns a host that answers questions. Its options can be changed until launch.
func newHost(t *testing.T, script ...modeltest.Step) *host {
	h := &host{t: t, model: modeltest.InMemory(modeltest.Config{Script: script})}
	t.Cleanup(func() { check(t, h.model.Close()) })
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	env := append(h.model.Env(), "HOME="+t.TempDir(), "TMPDIR="+t.TempDir(), "PATH="+os.Getenv("PATH"), "SKIFF_DISABLE_LOCAL_DISCOVERY=1", "IS_SANDBOX=1")
	h.start = skiff.Options{Dir: dir, Env: env, Client: h.model.Client()}
	h.opts = headless.Options{Format: headless.StreamJSON, PromptTool: headless.Stdio, Stderr: io.Discard, NewID: uuid.NewString}
	return h
}

// launch starts skiff, allowing it what the rules say.
func (h *host) launch(rules ...string) *host {
	stdin, in := io.Pipe()
	out, stdout := io.Pipe()
	ctx, cancel := context.WithCancelCause(context.Background())
	done := make(chan struct{})
	h.in, h.out, h.lines, h.cancel, h.done, h.seen = in, out, bufio.NewReader(out), cancel, done, nil
	h.start.AllowedTools, h.opts.Stdout = rules, stdout
	go func() {
		defer close(done)
		defer stdout.Close()
		defer stdin.Close()
		_, h.err = headless.Serve(ctx, h.start, stdin, h.opts)
	}()
	hung := time.AfterFunc(patience, func() { stdout.CloseWithError(errors.New("nothing more came")) })
	h.t.Cleanup(func() {
		hung.Stop()
		cancel(nil)
		out.Close()
		<-done
	})
	return h
}

func (h *host) send(format string, args ...any) {
	h.t.Helper()
	_, err := io.WriteString(h.in, strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", " ")+"\n")
	check(h.t, err)
}

// say sends a prompt, and returns its id.
func (h *host) say(text string) string {
	h.t.Helper()
	id := uuid.NewString()
	h.send(`{"type": "user", "uuid": %q, "session_id": "", "message": {"role": "user", "content": %q}}`, id, text)
	return id
}

// ask returns the result of a prompt.
func (h *host) ask(text string) object {
	h.t.Helper()
	h.say(text)
	return h.await(result)
}

// request returns the response to a request.
func (h *host) request(body string, args ...any) object {
	h.t.Helper()
	id := uuid.NewString()
	h.send(`{"type": "control_request", "request_id": %q, "request": %s}`, id, fmt.Sprintf(body, args...))
	return h.await(`{"type": "control_response", "response": {"request_id": %q}}`, id).at("response")
}

func (h *host) answer(request object, response string) {
	h.t.Helper()
	h.send(`{"type": "control_response", "response": {"subtype": "success", "request_id": %q, "response": %s}}`, request["request_id"], response)
}

// Patterns, for [host.await].
const (
	result   = `{"type": "result"}`
	question = `{"type": "control_request", "request": {"subtype": "can_use_tool"}}`
	toolUse  = `{"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}`
	allow    = `{"behavior": "allow"}`
)

// next returns nil at the end of the output.
func (h *host) next() (line object) {
	h.t.Helper()
	text, err := h.lines.ReadBytes('\n')
	if errors.Is(err, io.EOF) && len(text) == 0 {
		return nil
	} else if err != nil {
		h.t.Fatalf("%v, after %.5000s", err, h.seen)
	}
	check(h.t, json.Unmarshal(text, &line))
	h.seen = append(h.seen, line)
	if !strings.HasPrefix(line.text("type"), "control_") {
		line.must(h.t, `{"uuid": "*", "session_id": "*"}`)
	} else if line["type"] == "control_request" && h.serve != nil {
		if response := h.serve(line.at("request")); response != "" {
			h.answer(line, response)
		}
	}
	return line
}

// await reads up to a line that fits a pattern.
func (h *host) await(pattern string, args ...any) object {
	h.t.Helper()
	for {
		if line := h.next(); line == nil {
			h.t.Fatalf("skiff ended (%v) without %s, after %.5000s", h.wait(), pattern, h.seen)
		} else if line.fits(fmt.Sprintf(pattern, args...)) {
			return line
		}
	}
}

// saw returns the lines so far that fit a pattern.
func (h *host) saw(pattern string) []object {
	return slices.DeleteFunc(slices.Clone(h.seen), func(line object) bool { return !line.fits(pattern) })
}

func (h *host) drain() {
	h.t.Helper()
	for more := true; more; {
		more = h.next() != nil
	}
}

// hangUp closes the input, and reads what is left.
func (h *host) hangUp() error {
	h.t.Helper()
	h.in.Close()
	h.drain()
	return h.wait()
}

func (h *host) wait() error {
	h.t.Helper()
	select {
	case <-h.done:
	case <-time.After(patience):
		h.t.Fatal("skiff does not end")
	}
	return h.err
}

func (h *host) lastRequest() *modeltest.Request {
	requests := h.model.Requests()
	return requests[len(requests)-1]
}

func (h *host) lastResults() []message.Block { return h.lastRequest().Results() }

// file returns "" if there is none.
func (h *host) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(h.start.Dir, name))
	return string(data)
}

type object map[string]any

func (o object) at(name string) object {
	inner, _ := o[name].(map[string]any)
	return inner
}

func (o object) text(name string) string {
	text, _ := o[name].(string)
	return text
}

func (o object) String() string {
	data, _ := json.Marshal(o)
	return string(data)
}

// fits compares with a pattern in JSON. An object may have further fields and a list
// further items, but for an empty one. A string that starts with * is any that holds
// the rest of it.
func (o object) fits(pattern string) bool {
	var want any
	if err := json.Unmarshal([]byte(pattern), &want); err != nil {
		panic(fmt.Sprint(err, " in ", pattern))
	}
	return fits(map[string]any(o), want)
}

func fits(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		for name := range want {
			ok = ok && fits(got[name], want[name])
		}
		return ok
	case []any:
		got, ok := got.([]any)
		for _, item := range want {
			ok = ok && slices.ContainsFunc(got, func(got any) bool { return fits(got, item) })
		}
		return ok && (len(want) > 0 || len(got) == 0)
	case string:
		text, _ := got.(string)
		if part, ok := strings.CutPrefix(want, "*"); ok {
			return text != "" && strings.Contains(text, part)
		}
	}
	return got == want
}

func (o object) must(t *testing.T, pattern string, args ...any) object {
	t.Helper()
	if pattern = fmt.Sprintf(pattern, args...); !o.fits(pattern) {
		t.Fatalf("got %.3000s\nwant %s", o, pattern)
	}
	return o
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is missing from %.2000q", part, fmt.Sprint(text))
		}
	}
}
