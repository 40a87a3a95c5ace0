package acp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/front/acp"
	"github.com/skiff/skiff/modeltest"
)

// patience only turns a hang into a failure.
const patience = 30 * time.Second

type args = map[string]any

// A project is a folder, a home and a model, which outlast an editor.
type project struct {
	t     *testing.T
	dir   string
	model *modeltest.Server
	opts  acp.Options
}

func newProject(t *testing.T, script ...modeltest.Step) *project {
	p := &project{t: t, dir: must(filepath.EvalSymlinks(t.TempDir())), model: modeltest.New(script...)}
	t.Cleanup(func() { check(t, p.model.Close()) })
	env := []string{"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "SKIFF_DISABLE_LOCAL_DISCOVERY=1", "IS_SANDBOX=1"}
	p.opts.Session = skiff.Options{Dir: t.TempDir(), Env: append(env, p.model.Env()...)}
	return p
}

func (p *project) write(name, text string) string {
	path := filepath.Join(p.dir, name)
	check(p.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (p *project) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(data)
}

// told returns all that the model's last request held.
func (p *project) told() string {
	requests := p.model.Requests()
	return requests[len(requests)-1].Text()
}

// serve starts skiff, and returns its two ends and a function that hangs up and waits.
func (p *project) serve() (in io.Writer, out io.Reader, leave func()) {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	done := make(chan error)
	go func() { done <- acp.Serve(context.Background(), p.opts, inR, outW) }()
	leave = sync.OnceFunc(func() {
		inW.Close()
		check(p.t, <-done)
		outW.Close()
	})
	p.t.Cleanup(leave)
	return inW, outR, leave
}

// An editor records what skiff sends it, as lines of JSON.
type editor struct {
	sdk.Client // what skiff never calls
	*project
	conn  *sdk.ClientSideConnection
	leave func()

	mu      sync.Mutex
	log     strings.Builder
	picks   []string // the start of an option's name for each question; with none left, it waits
	buffers map[string]string
}

// connect starts an editor. Without buffers it offers no files.
func (p *project) connect(buffers map[string]string, picks ...string) *editor {
	in, out, leave := p.serve()
	e := &editor{project: p, leave: leave, picks: picks, buffers: buffers}
	e.conn = sdk.NewClientSideConnection(e, in, out)
	e.conn.SetLogger(slog.New(slog.DiscardHandler))
	fs := sdk.FileSystemCapabilities{ReadTextFile: buffers != nil, WriteTextFile: buffers != nil}
	must(e.conn.Initialize(p.t.Context(), sdk.InitializeRequest{ProtocolVersion: 1, ClientCapabilities: sdk.ClientCapabilities{Fs: fs}}))
	return e
}

func (e *editor) record(v any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	check(e.t, json.NewEncoder(&e.log).Encode(v))
}

func (e *editor) heard() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.ReplaceAll(e.log.String(), e.dir, "")
}

// hears waits for one message that has all the parts.
func (e *editor) hears(parts ...string) {
	e.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		for line := range strings.Lines(e.heard()) {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				return
			}
		}
	}
	e.t.Fatalf("no message has %q in:\n%s", parts, e.heard())
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.record(n)
	return nil
}

func (e *editor) RequestPermission(ctx context.Context, r sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	e.mu.Lock()
	pick := "\x00"
	if len(e.picks) > 0 {
		pick, e.picks = e.picks[0], e.picks[1:]
	}
	e.mu.Unlock()
	e.record(r)
	if pick == "\x00" {
		<-ctx.Done()
	}
	for _, option := range r.Options {
		if strings.HasPrefix(option.Name, pick) {
			return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return sdk.RequestPermissionResponse{}, errors.New("no such option")
}

func (e *editor) ReadTextFile(_ context.Context, r sdk.ReadTextFileRequest) (sdk.ReadTextFileResponse, error) {
	e.record(r)
	e.mu.Lock()
	defer e.mu.Unlock()
	return sdk.ReadTextFileResponse{Content: e.buffers[r.Path]}, nil
}

func (e *editor) WriteTextFile(_ context.Context, r sdk.WriteTextFileRequest) (sdk.WriteTextFileResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.buffers[r.Path] = r.Content
	return sdk.WriteTextFileResponse{}, os.WriteFile(r.Path, []byte(r.Content), 0o644)
}

func (e *editor) open(servers ...sdk.McpServer) sdk.SessionId {
	return must(e.conn.NewSession(e.t.Context(), sdk.NewSessionRequest{Cwd: e.dir, McpServers: append([]sdk.McpServer{}, servers...)})).SessionId
}

func (e *editor) load(id sdk.SessionId) error {
	_, err := e.conn.LoadSession(e.t.Context(), sdk.LoadSessionRequest{SessionId: id, Cwd: e.dir, McpServers: []sdk.McpServer{}})
	return err
}

func (e *editor) prompt(id sdk.SessionId, text string, more ...sdk.ContentBlock) (sdk.StopReason, error) {
	response, err := e.conn.Prompt(e.t.Context(), sdk.PromptRequest{SessionId: id, Prompt: append([]sdk.ContentBlock{sdk.TextBlock(text)}, more...)})
	return response.StopReason, err
}

func (e *editor) say(id sdk.SessionId, text string, more ...sdk.ContentBlock) {
	e.t.Helper()
	if stop, err := e.prompt(id, text, more...); err != nil || stop != sdk.StopReasonEndTurn {
		e.t.Fatalf("the turn ended as %q: %v", stop, err)
	}
}

// begin sends a prompt, and returns where its stop reason will come.
func (e *editor) begin(id sdk.SessionId, text string) <-chan sdk.StopReason {
	ended := make(chan sdk.StopReason, 1)
	go func() {
		stop, _ := e.prompt(id, text)
		ended <- stop
	}()
	return ended
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in …%s", part, text[max(0, len(text)-2000):])
		}
	}
}

func refused(t *testing.T, err error, says string) {
	t.Helper()
	if e, ok := errors.AsType[*sdk.RequestError](err); !ok || !strings.Contains(e.Message, says) {
		t.Errorf("got %v, want an error that says %q", err, says)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
