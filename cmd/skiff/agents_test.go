//go:build linux || darwin

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

const (
	benchModel  = "claude-sonnet-5-6"
	benchWindow = 1_000_000 // tokens, for every agent
	excerptSize = 6000      // bytes that each command prints
)

// An agent is a program that BenchmarkAgents can drive.
type agent struct {
	name        string
	variable    string   // names its binary
	tool, field string   // its shell tool, and where that takes the command
	args        []string // for a new conversation
	resume      []string // for the latest one
	env         []string
	// config is the text of the file at configPath under the home folder, which
	// points the agent at the server: %[1]s is the address and %[2]d the window.
	configPath, config string
}

func agents() []agent {
	args := strings.Fields
	claudeArgs := "-p go --allowedTools Bash --model " + benchModel
	return []agent{
		{name: "skiff", tool: "Bash", field: "command", args: args(claudeArgs), resume: args(claudeArgs + " --continue")},
		{
			name: "claude", variable: "SKIFF_BENCH_CLAUDE", tool: "Bash", field: "command",
			args: args(claudeArgs), resume: args(claudeArgs + " --continue"),
			env: []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		},
		{
			name: "codex", variable: "SKIFF_BENCH_CODEX", tool: "exec_command", field: "cmd",
			args:       args("exec --dangerously-bypass-approvals-and-sandbox go"),
			resume:     args("exec --dangerously-bypass-approvals-and-sandbox resume --last go"),
			configPath: ".codex/config.toml", config: `
check_for_update_on_startup = false
model = "scripted"
model_context_window = %[2]d
model_provider = "local"
model_providers.local = {name = "local", base_url = "%[1]s/v1", env_key = "OPENAI_API_KEY", wire_api = "responses"}`,
		},
		{
			name: "pi", variable: "SKIFF_BENCH_PI", tool: "bash", field: "command",
			args:       args("--provider local --model scripted -p go"),
			resume:     args("--provider local --model scripted --continue -p go"),
			env:        []string{"PI_OFFLINE=1"},
			configPath: ".pi/agent/models.json", config: `{"providers": {"local": {
	"api": "anthropic-messages", "baseUrl": "%[1]s", "apiKey": "` + modeltest.Key + `",
	"models": [{"id": "scripted", "contextWindow": %[2]d}]}}}`,
		},
	}
}

// BenchmarkAgents gives agents the same scripted job: 300 shell commands (40 with
// -short) that each print 6 KB of this project's source code. It measures the
// skiff that it builds, and each other agent whose binary is named by a variable.
// Each has its default settings, an empty home folder and a model that answers at
// once, so the figures are the agent's own costs. Times are medians. Use -benchtime 1x.
//
//	start-ms       launch to first request
//	prompt-tokens  size of the first request
//	early-ms       a call to the next request, over the first 20 commands
//	late-ms        the same over the last 20
//	cpu-s          CPU time of the job, less that of the commands
//	peak-MB        peak resident memory
//	billed-ktokens the input bill, in thousands of uncached tokens
//	kept           fewest whole results in a request, over the job's second half
//	resume-ms      launch to first request when the finished job is continued
func BenchmarkAgents(b *testing.B) {
	needProc(b)
	const sample = 20
	commands, launches := 300, 7
	if testing.Short() {
		commands, launches = 2*sample, 1
	}
	for _, a := range agents() {
		b.Run(a.name, func(b *testing.B) {
			binary := os.Getenv(a.variable)
			if a.variable == "" {
				binary = buildSkiff(b)
			} else if binary == "" {
				b.Skipf("set %s to the absolute path of its binary", a.variable)
			}
			for b.Loop() {
				w := newWorkspace(b, commands, excerpts(b))
				launch := func(args []string) (times []time.Duration) {
					for range launches {
						times = append(times, a.play(b, w, binary, args, 0).laps[0])
					}
					return times
				}
				reportMedian(b, "start", launch(a.args))
				job := a.play(b, w, binary, a.args, commands)
				reportMedian(b, "resume", launch(a.resume))
				reportMedian(b, "early", job.laps[1:1+sample])
				reportMedian(b, "late", job.laps[1+commands-sample:])
				b.ReportMetric(float64(job.promptTokens), "prompt-tokens")
				b.ReportMetric(job.cpuSeconds, "cpu-s")
				b.ReportMetric(job.peakMB, "peak-MB")
				b.ReportMetric(float64(job.billed.Load())/1000, "billed-ktokens")
				b.ReportMetric(float64(slices.Min(job.kept[commands/2:])), "kept")
			}
		})
	}
}

// excerpts returns numbered files cut from the project's own code.
func excerpts(b *testing.B) func(int) (name, text string) {
	paths, err := filepath.Glob("../../internal/*/*/*.go")
	check(b, err)
	var source []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(b, err)
		source = append(source, data...)
	}
	return func(i int) (name, text string) {
		from := i * excerptSize % (len(source) - excerptSize)
		return fmt.Sprint("excerpts/", i), strings.ToValidUTF8(string(source[from:from+excerptSize]), "") + "\n" + endOfExcerpt(i) + "\n"
	}
}

func endOfExcerpt(i int) string { return fmt.Sprintf("// End of excerpt %d.", i) }

// readExcerpt is the nth reply of a job.
func (a agent) readExcerpt(n int) modeltest.Reply {
	return modeltest.Blocks(
		message.Text(strings.Repeat("That leaves a question open, so I will look further. ", 6)),
		modeltest.Call(a.tool, map[string]string{a.field: fmt.Sprint("cat excerpts/", n)}))
}

// figures are what one run of an agent showed.
type figures struct {
	stopwatch
	promptTokens       int
	cpuSeconds, peakMB float64
	billed             atomic.Int64 // side requests add to it at any time
	kept               []int        // for each request
}

// bill weighs cached tokens by the prices of benchModel.
func (f *figures) bill(u message.Usage) {
	f.billed.Add(int64(u.Input + (u.CacheWrite-u.CacheWriteHour)*5/4 + u.CacheWriteHour*2 + u.CacheRead/20))
}

// play runs the agent once, on a job of so many commands.
func (a agent) play(b *testing.B, w workspace, binary string, args []string, commands int) *figures {
	var (
		f       figures
		cmd     *exec.Cmd
		started = make(chan struct{})
	)
	model, err := modeltest.Start(modeltest.Config{
		Window: benchWindow, Forget: true,
		Side: modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
			f.bill(r.Usage)
			const summary = "Excerpts have been read in order."
			// Tags that an agent did not ask for would come back, and mark a side request.
			if strings.Contains(r.Messages[len(r.Messages)-1].Content.Text(), "<summary>") || len(r.Tools) > 0 {
				return modeltest.Say("<summary>" + summary + "</summary>")
			}
			return modeltest.Say(summary)
		}),
		Script: []modeltest.Step{f.time(func(n int, r *modeltest.Request) modeltest.Reply {
			f.bill(r.Usage)
			f.kept = append(f.kept, wholeResults(r))
			if n == 0 {
				f.promptTokens = r.Usage.Prompt()
			} else if result := resultIn(r); result != "" && !strings.Contains(result, endOfExcerpt(n-1)) { // a summary may have taken it
				b.Errorf("command %d gave %.300q", n, result)
				return modeltest.Say("Stopping.")
			}
			if n < commands {
				return a.readExcerpt(n)
			}
			<-started
			f.cpuSeconds, f.peakMB = footprint(cmd.Process.Pid)
			return modeltest.Say("Done.")
		})},
	})
	check(b, err)
	defer model.Close()
	if a.config != "" {
		w.write(b, "home/"+a.configPath, fmt.Sprintf(a.config, model.URL, benchWindow))
	}
	var output bytes.Buffer
	cmd = w.command(b, slices.Concat(model.Env(), model.OpenAIEnv(), a.env), binary, args...)
	cmd.Stderr = &output
	f.start()
	check(b, cmd.Start())
	close(started)
	if err, refused := cmd.Wait(), model.Close(); err != nil || refused != nil || len(f.laps) != commands+1 {
		b.Fatalf("after %d of %d requests: %v; the server: %v\n%s", len(f.laps), commands+1, err, refused, tail(output.Bytes()))
	}
	return &f
}

func wholeResults(r *modeltest.Request) (n int) {
	for _, m := range r.Messages {
		for _, block := range m.Content {
			if block.Type == message.ToolResultBlock && len(block.Content.Text()) >= excerptSize {
				n++
			}
		}
	}
	return n
}
