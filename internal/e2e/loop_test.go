package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

const next = message.NextTurn

func TestFixesAFailingTest(t *testing.T) {
	p := newProject(t)
	p.write("add.sh", "echo $(($1 - $2))\n")
	test := bash(`[ "$(sh add.sh 2 3)" = 5 ] && echo PASS || exit 7`)
	u := p.run("fix it",
		blocks(test),
		blocks(modeltest.Think("Look <&> first."), read("add.sh")),
		blocks(call("Edit", input{"file_path": "add.sh", "old_string": " - ", "new_string": " + "}), test),
		say("Fixed 加法."),
	).ended(message.Completed, next, next, next)

	results := u.results()
	if !results[0].IsError || results[3].IsError || u.Text != "Fixed 加法." || u.Rounds != 4 {
		t.Errorf("results %+v; answer %q after %d rounds", results, u.Text, u.Rounds)
	}
	wantText(t, u.last().Text(), "Look <&> first.", "PASS")
	if u.Totals.LinesAdded != 1 || u.Totals.LinesRemoved != 1 || u.Totals.ToolTime <= 0 {
		t.Errorf("totals %+v", u.Totals)
	}
	for i, r := range u.requests[1:] {
		if before := u.requests[i]; !extends(r, before) || r.Usage.CacheRead != before.Usage.Prompt() {
			t.Errorf("request %d read %d of the %d tokens before it from the cache", i+2, r.Usage.CacheRead, before.Usage.Prompt())
		}
	}
}

func TestFirstRequestIsSmall(t *testing.T) {
	if tokens := newProject(t).run("go", say("ok")).last().Usage.Prompt(); tokens > 3000 {
		t.Errorf("the first request has %d tokens", tokens)
	}
}

func TestEveryBadCallGetsAResultThatHelps(t *testing.T) {
	p := newProject(t)
	p.Tools = []tool.Tool{
		fakeTool("Panic", tool.Access{}, func(context.Context, *tool.Call) (tool.Result, error) { panic("boom") }),
		fakeTool("Fail", tool.Access{}, func(context.Context, *tool.Call) (tool.Result, error) { return tool.Result{}, errors.New("") }),
	}
	cases := []struct {
		call message.Block
		want string
	}{
		{call("No such/tool", nil), "The tools are: Bash, Read"},
		{call("Read", nil), "file_path"},
		{call("Read", input{"file_path": "a", "limit": "many"}), "limit"},
		{call("Bash", `{"command": "touch ran", `), "not a JSON object"},
		{call("Bash", `["touch ran"]`), "not a JSON object"},
		{call("Panic", nil), "boom"},
		{call("Fail", nil), "(no output)"},
	}
	var reply modeltest.Reply
	for _, c := range cases {
		reply.Content = append(reply.Content, c.call)
	}
	for i, result := range p.run("go", reply, say("ok")).completed().last().Results() {
		if !result.IsError {
			t.Errorf("call %d did not fail", i)
		}
		wantText(t, result.Content.Text(), cases[i].want)
	}
	if _, err := os.Stat(filepath.Join(p.Dir, "ran")); err == nil {
		t.Error("a call with broken JSON ran")
	}
}

func TestLooseTypesAreCoerced(t *testing.T) {
	type in struct {
		N    int    `json:"n"`
		On   bool   `json:"on,omitempty"`
		List []int  `json:"list,omitempty"`
		Text string `json:"text,omitempty"`
		Sub  struct {
			X float64 `json:"x"`
		} `json:"sub,omitzero"`
	}
	p := newProject(t)
	p.Tools = []tool.Tool{tool.New("Show", "Shows.", func(_ context.Context, v in) (string, error) { return fmt.Sprint(v), nil })}
	for sent, want := range map[string]string{
		`{"n":"40","on":"true"}`:            "{40 true []  {0}}",
		`{"n":4.0,"list":"[1, \"2\"]"}`:     "{4 false [1 2]  {0}}",
		`{"n":1,"text":"40","on":null}`:     "{1 false [] 40 {0}}",
		`{"n":1,"sub":"{\"x\":\"1.5\"}"}`:   "{1 false []  {1.5}}",
		`{"n":1,"text":"a","TEXT":"other"}`: "{1 false [] a {0}}",
		`{"N":9007199254740993}`:            "{9007199254740993 false []  {0}}",
	} {
		if got := p.run("go", use("Show", sent), say("ok")).results()[0].Content.Text(); got != want {
			t.Errorf("%s gave %s, want %s", sent, got, want)
		}
	}
}

func TestOddOutputKeepsRequestsValid(t *testing.T) {
	p := newProject(t)
	outputs := []message.Content{
		nil,
		{message.Text(" \n")},
		{message.Text("a\xff\xed\xa0\xbe\x00b")},
		{message.Text("a" + strings.Repeat("🦊", 20_000))},
		{message.Image("image/png", []byte("<html>"))},
		{message.PDF([]byte("no PDF"))},
		{{Type: message.ToolUseBlock}},
	}
	var n atomic.Int32
	p.Tools = []tool.Tool{fakeTool("Odd", tool.Access{}, func(context.Context, *tool.Call) (tool.Result, error) {
		return tool.Result{Content: outputs[n.Add(1)-1], Response: func() {}}, nil
	})}
	reply := blocks(message.Text("\n"), call("Odd", `{"lone":"\ud83e"}`))
	for range outputs[1:] {
		odd := call("Odd", nil)
		odd.CallID = "fn.ls:0"
		reply.Content = append(reply.Content, odd)
	}
	if results := p.run("go\xff", reply, say("ok")).completed().last().Results(); len(results) != len(outputs) {
		t.Errorf("%d results for %d calls", len(results), len(outputs))
	}
}

func TestLongOutputGoesToAFileThatMayBeRead(t *testing.T) {
	for _, ephemeral := range []bool{false, true} {
		p := newProject(t)
		p.Tools, p.Ephemeral = []tool.Tool{echo()}, ephemeral
		long := "FIRST\n" + strings.Repeat("filler\n", 5000) + "MIDDLE\n" + strings.Repeat("filler\n", 5000) + "LAST"
		var path string
		results := p.run("go", use("Echo", input{"text": long}), modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
			path = regexp.MustCompile(`/\S+\.txt`).FindString(r.Results()[0].Content.Text())
			return use("Read", input{"file_path": path, "offset": 5002, "limit": 1})
		}), say("ok")).completed().results()

		if text := results[0].Content.Text(); len(text) > tool.DefaultResultCap {
			t.Errorf("the model got %d bytes", len(text))
		}
		wantText(t, results[0].Content.Text(), "FIRST", "LAST")
		wantText(t, results[1].Content.Text(), "MIDDLE")
		if _, err := os.Stat(path); os.IsNotExist(err) != ephemeral {
			t.Errorf("ephemeral is %v, and afterwards the file gives %v", ephemeral, err)
		}
	}
}

// A timeline notes when calls start and end, in fake seconds.
type timeline struct {
	mu    sync.Mutex
	began time.Time
	spans []string
}

func (l *timeline) tool(name string, access tool.Access) tool.Tool {
	return fakeTool(name, access, func(ctx context.Context, _ *tool.Call) (tool.Result, error) {
		from := time.Since(l.began)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.spans = append(l.spans, fmt.Sprintf("%s@%.0f", name, from.Seconds()))
		return tool.Text(name), nil
	})
}

func TestScheduling(t *testing.T) {
	cases := []struct{ name, calls, settings, env, want string }{
		{name: "looks start while the reply streams", calls: "Look Look", want: "Look@0 Look@0"},
		{name: "anything else waits for its end", calls: "Act Look", want: "Act@10 Look@11"},
		{name: "a change is a barrier", calls: "Look Act Look Look Act", want: "Act@10 Act@12 Look@0 Look@11 Look@11"},
		{name: "safe changes run together", calls: "Safe Safe Look", want: "Look@10 Safe@10 Safe@10"},
		{name: "a lone look runs alone", calls: "Alone Look", want: "Alone@0 Look@10"},
		{name: "concurrency has a limit", calls: "Look Look Look", env: "SKIFF_MAX_TOOL_USE_CONCURRENCY=2", want: "Look@0 Look@0 Look@1"},
		{name: "early start can be off", calls: "Look", settings: `{"earlyToolStartEnabled": false}`, want: "Look@10"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, line := newProject(t), &timeline{began: time.Now()}
				p.Settings = c.settings
				p.setenv(c.env)
				p.Tools = []tool.Tool{
					line.tool("Look", tool.Access{ReadOnly: true, Concurrent: true}), line.tool("Alone", tool.Access{ReadOnly: true}),
					line.tool("Safe", tool.Access{Concurrent: true}), line.tool("Act", tool.Access{}),
				}
				names := strings.Fields(c.calls)
				reply := modeltest.Reply{Before: func(i int) {
					if i == len(names) {
						time.Sleep(10 * time.Second)
					}
				}}
				for _, name := range names {
					reply.Content = append(reply.Content, call(name, nil))
				}
				for i, result := range p.run("go", reply, say("ok")).completed().last().Results() {
					if result.Content.Text() != names[i] {
						t.Errorf("result %d is %q", i, result.Content.Text())
					}
				}
				if slices.Sort(line.spans); strings.Join(line.spans, " ") != c.want {
					t.Errorf("ran %v, want %s", line.spans, c.want)
				}
			})
		})
	}
}

func TestEditsInOneReplyLandInOrder(t *testing.T) {
	p := newProject(t)
	p.write("f", "a b c\n")
	edit := func(from, to string) message.Block {
		return call("Edit", input{"file_path": "f", "old_string": from, "new_string": to})
	}
	p.run("go", blocks(edit("a", "1"), edit("c", "3"), edit("1 b", "1 2")), say("ok")).completed()
	if got := p.read("f"); got != "1 2 3\n" {
		t.Errorf("the file is %q", got)
	}
}

func TestABackgroundCommandReportsItsEnd(t *testing.T) {
	p := newProject(t)
	poll := modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Text(), "47") && strings.Contains(r.Text(), "BYE-2") {
			return say("It ended.")
		}
		return blocks(bash("sleep 0.02"))
	})
	p.MaxTurns = 500
	p.run("go", use("Bash", input{"command": "echo BYE-$((1+1)); exit $((40+7))", "run_in_background": true}), modeltest.Forever(poll)).completed()
}

func TestMaxTurns(t *testing.T) {
	p := newProject(t)
	p.MaxTurns, p.Tools = 2, []tool.Tool{echo()}
	u := p.run("go", modeltest.Forever(use("Echo", input{"text": "again"}))).ended(message.MaxTurns, next, next)
	if len(u.requests) != 2 || len(u.results()) != 2 {
		t.Errorf("%d requests and %d results", len(u.requests), len(u.results()))
	}
}

func TestBudgetCountsThisRunOnly(t *testing.T) {
	p := newProject(t)
	p.MaxBudgetUSD, p.Tools = 2.5, []tool.Tool{echo()}
	dollar := use("Echo", input{"text": "again"})
	dollar.Usage = &message.Usage{Output: 100_000}
	p.run("go", modeltest.Forever(dollar)).ended(message.BudgetExhausted, next, next, next)
	p.Continue = true
	if u := p.run("more", modeltest.Forever(dollar)).ended(message.BudgetExhausted, next, next, next); u.Cost.USD != 3 || u.Totals.Cost.USD != 6 {
		t.Errorf("the turn cost %v, and all of it %v", u.Cost, u.Totals.Cost)
	}
}

func TestCost(t *testing.T) {
	p := newProject(t)
	p.Model = "claude-sonnet-4-6"
	reply := say("ok")
	reply.Usage = &message.Usage{Input: 1000, Output: 100, CacheWrite: 2000, CacheRead: 10_000}
	reply.Passes = []message.Pass{{Usage: message.Usage{Input: 50_000}}, {Usage: *reply.Usage}}
	u := p.run("go", reply).completed()
	want := (51_000*3 + 100*15 + 2000*3.75 + 10_000*0.3) / 1e6
	if math.Abs(u.Cost.USD-want) > 1e-9 || u.Cost.Unknown || u.Usage.Input != 51_000 {
		t.Errorf("cost %v for %+v, want %v", u.Cost, u.Usage, want)
	}

	p.Model, p.Continue = "some-new-model", true
	u = p.run("go", say("ok")).completed()
	if u.Cost.String() != "unknown" || !u.Totals.Cost.Unknown || len(u.Totals.Models) != 2 || u.Totals.Models[0].Cost.Unknown {
		t.Errorf("cost %v; totals %+v", u.Cost, u.Totals)
	}
}

func TestModelAndEffortPrecedence(t *testing.T) {
	cases := []struct {
		option, env, settings string
		effort                provider.Effort
		want                  []string
	}{
		{want: []string{`"claude-sonnet-5-6"`}},
		{settings: `{"model":"opus","effortLevel":"High"}`, want: []string{`"claude-opus-5-6"`, `"effort":"high"`}},
		{settings: `{"model":"opus"}`, env: "ANTHROPIC_MODEL=haiku", want: []string{`"claude-haiku-5-5"`}},
		{option: "fable", env: "ANTHROPIC_MODEL=haiku", effort: "low", want: []string{`"claude-fable-5-2"`, `"effort":"low"`}},
		{option: "opus[1m]", env: "ANTHROPIC_DEFAULT_OPUS_MODEL=my-opus", want: []string{`"my-opus"`}},
		{settings: `{"env":{"ANTHROPIC_MODEL":"haiku","MAX_THINKING_TOKENS":0}}`, want: []string{`"claude-haiku-5-5"`, `"disabled"`}},
		{option: "sonnet", env: "ANTHROPIC_DEFAULT_SONNET_MODEL=my-sonnet", want: []string{`"my-sonnet"`}},
		{option: "haiku", env: "ANTHROPIC_DEFAULT_HAIKU_MODEL=my-haiku", want: []string{`"my-haiku"`}},
		{settings: `{"model":"haiku","alwaysThinkingEnabled":false}`, want: []string{`"disabled"`}},
		{env: "CLAUDE_CODE_MAX_OUTPUT_TOKENS=5000", want: []string{`"max_tokens":5000`}},
	}
	for _, c := range cases {
		p := newProject(t)
		p.Model, p.Settings, p.Effort = c.option, c.settings, c.effort
		p.setenv(c.env)
		wantText(t, string(p.run("go", say("ok")).last().Body), c.want...)
	}
}
