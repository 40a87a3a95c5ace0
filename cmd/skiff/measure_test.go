//go:build linux || darwin

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skiff/skiff/modeltest"
)

// buildSkiff returns a static build, as the test's own binary is larger.
func buildSkiff(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "skiff")
	mustRun(b, exec.Command("env", "CGO_ENABLED=0", "go", "build", "-o", binary, "."))
	return binary
}

func mustRun(b *testing.B, cmd *exec.Cmd) {
	b.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", cmd, err, tail(out))
	}
}

func tail(output []byte) []byte { return output[max(0, len(output)-2000):] }

// A workspace is a repository with a home folder beside it.
type workspace struct {
	root, dir string
	env       []string
}

// newWorkspace commits n files, whose names and texts come from file.
func newWorkspace(b *testing.B, n int, file func(i int) (name, text string)) workspace {
	root := b.TempDir()
	w := workspace{root, filepath.Join(root, "project"), append(isolated(root), "TMPDIR="+b.TempDir(), "TERM=xterm-256color", "SHELL=/bin/bash")}
	check(b, os.Mkdir(filepath.Join(root, "home"), 0o700))
	for i := range n {
		name, text := file(i)
		w.write(b, "project/"+name, text)
	}
	mustRun(b, w.command(b, nil, "sh", "-c", "git init -q && git add . && git -c gc.auto=0 -c maintenance.auto=false -c user.name=A -c user.email=a@example.com commit -qm First"))
	return w
}

func (w workspace) write(b *testing.B, name, text string) {
	path := filepath.Join(w.root, name)
	check(b, os.MkdirAll(filepath.Dir(path), 0o700))
	check(b, os.WriteFile(path, []byte(text), 0o600))
}

func (w workspace) command(b *testing.B, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), name, args...)
	cmd.Dir, cmd.Env = w.dir, slices.Concat(w.env, env)
	return cmd
}

// A stopwatch times an agent from outside: from its launch to its first request,
// and then from each reply to the next request.
type stopwatch struct {
	since atomic.Pointer[time.Time]
	laps  []time.Duration
}

func (s *stopwatch) start() { s.since.Store(new(time.Now())) }

// time returns a step that ends a lap, and replies with what reply makes of the
// nth request, from 0. The next lap starts just before the reply's last block, as
// an agent may act on a call before the reply has ended.
func (s *stopwatch) time(reply func(n int, r *modeltest.Request) modeltest.Reply) modeltest.Step {
	return modeltest.Forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		s.laps = append(s.laps, r.Arrived.Sub(*s.since.Load()))
		next := reply(len(s.laps)-1, r)
		next.Before = func(block int) {
			if block == len(next.Content)-1 {
				s.start()
			}
		}
		return next
	}))
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func reportMedian(b *testing.B, name string, times []time.Duration) {
	b.ReportMetric(median(times).Seconds()*1000, name+"-ms")
	b.ReportMetric(0, "ns/op")
}

// resultIn returns the text of the tool result that a request brings.
func resultIn(r *modeltest.Request) string {
	if results := r.Results(); len(results) > 0 {
		return results[0].Content.Text()
	}
	return ""
}

func needProc(b *testing.B) {
	if _, err := os.Stat("/proc/self/smaps_rollup"); err != nil {
		b.Skip("memory and CPU time are read from Linux's /proc")
	}
}

// procNumber returns the number that follows label at the start of a line, or 0
// if the process has gone.
func procNumber(path, label string) (n float64) {
	data, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut("\n"+string(data), "\n"+label)
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// memoryMB returns VmRSS, the present size of a process, or VmHWM, its peak.
func memoryMB(pid int, field string) float64 {
	return procNumber(fmt.Sprintf("/proc/%d/status", pid), field+":") * 1024 / 1e6
}

// threadTime is the CPU time of the living threads of a process, to the nanosecond.
func threadTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, path := range threads {
		total += time.Duration(procNumber(path, ""))
	}
	return total
}

// footprint adds up the CPU time and peak memory of a process and its living
// descendants. Commands that have ended do not count.
func footprint(pid int) (cpuSeconds, peakMB float64) {
	const ticksPerSecond = 100
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 12 {
		user, _ := strconv.ParseFloat(fields[11], 64)
		system, _ := strconv.ParseFloat(fields[12], 64)
		cpuSeconds, peakMB = (user+system)/ticksPerSecond, memoryMB(pid, "VmHWM")
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, path := range lists {
		children, _ := os.ReadFile(path)
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			cpu, peak := footprint(id)
			cpuSeconds, peakMB = cpuSeconds+cpu, peakMB+peak
		}
	}
	return cpuSeconds, peakMB
}
