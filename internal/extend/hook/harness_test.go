//go:build unix

package hook_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/internal/tools/file"
	"github.com/skiff/skiff/internal/tools/search"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/internal/tools/web"
	"github.com/skiff/skiff/tool"
)

type stopClock struct{ *testing.M }

func (m stopClock) Run() int {
	defer regexp2.StopTimeoutClock()
	return m.M.Run()
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(stopClock{m}) }

// A project is a folder with a runner.
type project struct {
	*hook.Runner
	t   *testing.T
	dir string
}

func newProject(t *testing.T, opts hook.Options) *project {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	opts.ProjectDir, opts.OutputDir = dir, filepath.Join(dir, "output")
	opts.Env = append(opts.Env, environ.Env{"PATH=/usr/bin:/bin", "HOME=" + dir + "/home", "TMPDIR=" + dir}...)
	opts.Tools = builtIn()
	p := &project{hook.New(opts), t, dir}
	t.Cleanup(p.Close)
	return p
}

func hooks(event hook.Event, matcher string, handlers ...config.HookHandler) config.Hooks {
	return config.Hooks{string(event): {{Matcher: matcher, Hooks: handlers}}}
}

func sh(command string) config.HookHandler {
	return config.HookHandler{Type: "command", Command: command}
}

func prints(text string) config.HookHandler { return sh("echo '" + text + "'") }

func specific(fields string) config.HookHandler {
	return prints(`{"hookSpecificOutput":{` + fields + `}}`)
}

func (p *project) use(h config.Hooks) {
	p.t.Helper()
	equal(p.t, p.Configure(&config.Config{}, []hook.Source{{Name: "hooks.json", Hooks: h}}), nil)
}

func (p *project) run(in hook.Input) hook.Outcome {
	in.Dir = p.dir
	return p.Run(p.t.Context(), in)
}

// fire runs some handlers for an event.
func (p *project) fire(event hook.Event, handlers ...config.HookHandler) hook.Outcome {
	p.t.Helper()
	p.use(hooks(event, "", handlers...))
	return p.run(hook.Input{Event: event, Tool: "Bash", ToolInput: json.RawMessage(`{"command":"ls"}`)})
}

func (p *project) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(data)
}

// pid waits for a hook to write a process's id.
func (p *project) pid(name string) (pid int) {
	p.t.Helper()
	eventually(p.t, func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(p.read(name)))
		return pid > 0
	})
	return pid
}

func waitForDeath(t *testing.T, pid int) {
	t.Helper()
	eventually(t, func() bool {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // nothing may reap orphans
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("gave up waiting")
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// mentions checks that there is a line for each text, and that it holds that.
func mentions(t *testing.T, lines []string, texts ...string) {
	t.Helper()
	if len(lines) != len(texts) {
		t.Fatalf("got %q, want lines with %q", lines, texts)
	}
	for i, text := range texts {
		if !strings.Contains(lines[i], text) {
			t.Errorf("got %q, want %q in it", lines[i], text)
		}
	}
}

// builtIn describes the tools that matchers and conditions name.
func builtIn() tool.Specs {
	sh := &shell.Shell{}
	specs := tool.Specs{
		{Name: "Agent", Aliases: []string{"Task"}, Rule: tool.Rule{Kind: tool.RuleName, Field: "subagent_type", Params: []string{"model", "isolation", "run_in_background"}}},
	}
	for _, t := range []tool.Tool{
		sh.Bash(), sh.TaskStop(), file.Read(), file.Edit(), file.Write(), file.ApplyPatch(), file.NotebookEdit(),
		search.Glob(), search.Grep(), web.Fetch(web.FetchOptions{}),
	} {
		specs = append(specs, t.Spec())
	}
	return specs
}
