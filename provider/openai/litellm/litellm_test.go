// Package litellm_test runs skiff through the real LiteLLM proxy, in all three
// protocols. Behind the proxy is a scripted server that refuses what Claude and GPT do.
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

	"github.com/tidwall/gjson"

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

// TestLiteLLM takes about a minute. SKIFF_TEST_LITELLM names the litellm program, which
// `pip install 'litellm[proxy]'` provides.
func TestLiteLLM(t *testing.T) {
	program := os.Getenv("SKIFF_TEST_LITELLM")
	if program == "" {
		t.Skip("set SKIFF_TEST_LITELLM")
	}
	g := startGateway(t, program)
	for _, protocol := range []string{"chat", "responses", "anthropic"} {
		for name, check := range map[string]func(*testing.T, *gateway, string){
			"tool round":       checkToolRound,
			"wrapped overload": checkOverload,
			"missing model":    checkMissingModel,
			"overflow":         checkOverflow,
			"refusal":          checkRefusal,
			"GPT":              checkGPT,
		} {
			t.Run(protocol+"/"+name, func(t *testing.T) { check(t, g, protocol) })
		}
	}
	t.Run("chat/refused field", func(t *testing.T) {
		g.play(readNote(), modeltest.Say("Done."))
		o := g.run(t, "chat", skiff.Options{Model: plain, Effort: "high"}).completed(t)
		if len(o.warnings) != 1 || !strings.Contains(o.warnings[0], "reasoning_effort") {
			t.Errorf("warned %q", o.warnings)
		}
	})
}

func readNote() modeltest.Reply {
	return modeltest.Blocks(modeltest.Think("The note is the place to look."), modeltest.Call("Read", `{"file_path":"note.txt"}`))
}

func checkToolRound(t *testing.T, g *gateway, protocol string) {
	g.play(readNote(), modeltest.Use("Glob", `{"pattern":"*"}`), modeltest.Say("Done."))
	o := g.run(t, protocol, skiff.Options{Model: sonnet, Effort: "high"}).completed(t)
	if len(o.warnings) > 0 {
		t.Errorf("warned %q", o.warnings)
	}
	// The upstream has checked the signature of the thinking.
	last := o.requests[len(o.requests)-1]
	if text := last.Text(); !strings.Contains(text, "NOTE") || !strings.Contains(text, "the place to look") {
		t.Errorf("the last request lacks the result or the thinking: %s", gjson.GetBytes(last.Body, "messages").Raw)
	}
	if got := gjson.GetBytes(last.Body, "[thinking.type,output_config.effort]").Raw; got != `["adaptive","high"]` {
		t.Errorf("the thinking and the effort are %s", got)
	}
	read := 0
	for i, r := range o.requests[1:] {
		read += r.Usage.CacheRead
		if before := o.requests[i].Usage.Prompt(); r.Usage.CacheRead < before {
			t.Errorf("request %d read %d of the %d tokens before it from the cache", i+1, r.Usage.CacheRead, before)
		}
	}
	if got := o.Totals.Models[0].Usage.CacheRead; got != read {
		t.Errorf("counted %d tokens from the cache, not %d", got, read)
	}
	// A reseller's price is not in the catalogue, so this is the proxy's figure.
	if cost := o.Totals.Cost; cost.Unknown || cost.USD == 0 {
		t.Errorf("the cost is %+v", cost)
	}
}

func checkOverload(t *testing.T, g *gateway, protocol string) {
	overloaded := modeltest.Fail(529, "overloaded_error", "Overloaded")
	midway := modeltest.Say("Half")
	midway.Fault = modeltest.Overloaded
	g.play(overloaded, midway, overloaded, readNote(), modeltest.Say("Done."))
	o := g.run(t, protocol, skiff.Options{Model: sonnet, FallbackModels: []string{haiku}}).completed(t)
	if got := o.requests[3].Model; got != "claude-haiku-4-5" {
		t.Errorf("the fourth request went to %s", got)
	}
}

func checkMissingModel(t *testing.T, g *gateway, protocol string) {
	g.play(modeltest.Say("Done."))
	g.run(t, protocol, skiff.Options{Model: "missing", FallbackModels: []string{sonnet}}).completed(t)
}

func checkOverflow(t *testing.T, g *gateway, protocol string) {
	const window = 25_000
	reads := 0
	g.answer(func(r *modeltest.Request) modeltest.Reply {
		if tokens := r.Usage.Prompt(); tokens > window {
			return modeltest.Fail(400, "invalid_request_error", fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window))
		}
		reads++
		if reads > 8 {
			return modeltest.Say("Done.")
		}
		return modeltest.Use("Read", fmt.Sprintf(`{"file_path":"long.txt","offset":%d,"limit":500}`, reads*500))
	})
	o := g.run(t, protocol, skiff.Options{Model: sonnet}).completed(t)
	if refused := len(o.requests) - reads; refused != 1 {
		t.Errorf("%d requests overflowed, though the first named the window", refused)
	}
}

func checkRefusal(t *testing.T, g *gateway, protocol string) {
	g.play(modeltest.Reply{Stop: message.StopRefusal})
	o := g.run(t, protocol, skiff.Options{Model: sonnet, FallbackModels: []string{haiku}})
	if o.Ending != message.Refusal || len(o.requests) != 1 {
		t.Errorf("ended as %s, after %d requests", o.Ending, len(o.requests))
	}
}

func checkGPT(t *testing.T, g *gateway, protocol string) {
	g.play(readNote(), modeltest.Say("Done."))
	o := g.run(t, protocol, skiff.Options{Model: gpt, Effort: "high"}).completed(t)
	last := o.requests[len(o.requests)-1]
	if effort := gjson.GetBytes(last.Body, "reasoning.effort").Str; effort != "high" || !strings.Contains(last.Text(), "NOTE") {
		t.Errorf("the last request has the effort %q, and the results %v", effort, last.Results())
	}
}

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
	opts.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "CLAUDE_CODE_MAX_RETRIES=3"}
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
