package litellm_test

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

// The proxy's names for its models, and its key.
const (
	sonnet = "team-claude-sonnet-4-6"
	haiku  = "team-claude-haiku-4-5"
	gpt    = "gpt-5.5"
	plain  = "plain" // a model that takes nothing optional
	key    = "sk-litellm-test-key"
)

// proxyConfig leaves retries to skiff. %[1]s is the upstream's URL, and %[2]s its key.
const proxyConfig = `
model_list:
- {model_name: ` + sonnet + `, litellm_params: {model: anthropic/claude-sonnet-4-6, api_base: "%[1]s", api_key: %[2]s}}
- {model_name: ` + haiku + `, litellm_params: {model: anthropic/claude-haiku-4-5, api_base: "%[1]s", api_key: %[2]s}}
- {model_name: ` + gpt + `, litellm_params: {model: openai/gpt-5.5, api_base: "%[1]s/v1", api_key: %[2]s}}
- {model_name: ` + plain + `, litellm_params: {model: together_ai/plain, api_base: "%[1]s/v1", api_key: %[2]s}}
router_settings: {num_retries: 0, disable_cooldowns: true}
litellm_settings: {include_cost_in_streaming_usage: true}
general_settings: {master_key: ` + key + `}
`

// A gateway is the proxy and its upstream.
type gateway struct {
	url      string
	upstream *modeltest.Server

	mu   sync.Mutex
	step modeltest.StepFunc
}

func (g *gateway) answer(step modeltest.StepFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.step = step
}

func (g *gateway) play(script ...modeltest.Reply) {
	g.answer(func(*modeltest.Request) modeltest.Reply {
		if len(script) == 0 {
			return modeltest.Fail(400, "invalid_request_error", "the script has run out")
		}
		reply := script[0]
		script = script[1:]
		return reply
	})
}

func startGateway(t *testing.T, program string) *gateway {
	g := &gateway{}
	g.upstream = modeltest.New(modeltest.Forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		g.mu.Lock()
		defer g.mu.Unlock()
		return g.step(r)
	})))
	t.Cleanup(func() {
		if err := g.upstream.Close(); err != nil {
			t.Errorf("the upstream refused: %v", err)
		}
	})

	dir := t.TempDir()
	write(t, filepath.Join(dir, "config.yaml"), fmt.Sprintf(proxyConfig, g.upstream.URL, modeltest.Key))
	port := freePort(t)
	g.url = "http://127.0.0.1:" + port
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), program, "--config", "config.yaml", "--host", "127.0.0.1", "--port", port)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True"}
	cmd.Stdout = &log
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is killed when the test ends
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	for !isUp(t, g.url) {
		select {
		case <-exited:
			t.Fatalf("the proxy did not start:\n%s", &log)
		case <-time.After(250 * time.Millisecond):
		}
	}
	return g
}

func isUp(t *testing.T, url string) bool {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/health/liveliness", http.NoBody)
	res, err := new(http.Transport).RoundTrip(req)
	if err != nil {
		return false
	}
	defer res.Body.Close()
	return res.StatusCode == http.StatusOK
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// An outcome is how a turn ended, and what the upstream saw of it.
type outcome struct {
	*message.Result
	warnings []string
	requests []*modeltest.Request // without the side requests
}

// run takes one turn through the proxy, set up as a user would.
func (g *gateway) run(t *testing.T, protocol string, opts skiff.Options) (o outcome) {
	opts.Dir = t.TempDir()
	write(t, filepath.Join(opts.Dir, "note.txt"), "NOTE\n")
	write(t, filepath.Join(opts.Dir, "long.txt"), strings.Repeat("one line of a rather long file\n", 5000))
	opts.Env = append(opts.Env, "HOME="+t.TempDir(), "PATH="+os.Getenv("PATH"), "CLAUDE_CODE_MAX_RETRIES=3")
	if protocol == "anthropic" {
		opts.Env = append(opts.Env, "ANTHROPIC_BASE_URL="+g.url, "ANTHROPIC_AUTH_TOKEN="+key)
	} else {
		opts.Env = append(opts.Env, "OPENAI_BASE_URL="+g.url+"/v1", "OPENAI_API_KEY="+key)
	}
	prefix := map[string]string{"chat": "openai-chat/", "responses": "openai/"}[protocol]
	opts.Model = prefix + opts.Model
	for i, name := range opts.FallbackModels {
		opts.FallbackModels[i] = prefix + name
	}
	session, err := skiff.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	before := len(g.upstream.Requests())
	for event, err := range session.Run(t.Context(), "What does the note say?") {
		if err != nil && event.Result == nil {
			t.Fatal(err)
		}
		if event.Type == message.WarningReported {
			o.warnings = append(o.warnings, event.Warning)
		}
		o.Result = cmp.Or(event.Result, o.Result)
	}
	for _, r := range g.upstream.Requests()[before:] {
		if !r.Side {
			o.requests = append(o.requests, r)
		}
	}
	return o
}

func (o outcome) completed(t *testing.T) outcome {
	t.Helper()
	if o.Ending != message.Completed || o.Text != "Done." {
		t.Fatalf("ended as %s with %q: %+v; warned %q", o.Ending, o.Text, o.Failure, o.warnings)
	}
	return o
}
