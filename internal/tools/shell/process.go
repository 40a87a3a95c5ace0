package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/skiff/skiff/internal/base/proc"
	"github.com/skiff/skiff/internal/base/terminal"
)

const (
	// childGrace is how long a call waits for children that outlive the shell,
	// as that of `> >(tee log)` briefly does.
	childGrace = 100 * time.Millisecond
	// termGrace is how long processes get to clean up before they are killed.
	termGrace = time.Second
	// pipeSize is the most that a pipe holds.
	pipeSize = 64 << 10
	// maxState is the longest report of folder and exports that is read.
	maxState = 8 << 20
)

// A process is one run of the shell.
type process struct {
	place
	cmd                  *exec.Cmd
	session              proc.Session
	watcher              *proc.Watcher
	input, output, state *os.File // The output is the terminal's device, if there is one.
	// spared is set when skiff exits, to the ids of the processes that outlive it.
	spared atomic.Pointer[[]int]
}

// An exit is how a shell ended.
type exit struct {
	code     int
	stopped  bool   // it was ended from outside
	state    string // what the script reported
	children bool   // processes are left in its session
	held     bool   // something still holds its output
	// escaped are the sessions that its processes made, as with setsid.
	escaped []proc.Session
}

func (e exit) leftRunning() bool { return e.children || len(e.escaped) > 0 }

// startProcess is the one place where a shell starts. It waits for [process.run], and
// exits if skiff does first.
func startProcess(prog program, at place, w *proc.Watcher) (*process, error) {
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("The shell could not start: %w", err)
	}
	inputEnd, input, err1 := os.Pipe()
	start := proc.Start
	openOutput := os.Pipe
	if at.tty {
		start = proc.StartOnTerminal
		openOutput = func() (*os.File, *os.File, error) { return terminal.Open(modelSize()) }
	}
	output, outputEnd, err2 := openOutput()
	state, stateEnd, err3 := os.Pipe()
	defer proc.CloseAll(inputEnd, outputEnd, stateEnd)
	cmd := &exec.Cmd{
		Path: prog.argv[0], Args: prog.argv, Dir: at.dir, Env: slices.Clip(at.env),
		Stdin: inputEnd, Stdout: outputEnd, Stderr: outputEnd,
		ExtraFiles: append(make([]*os.File, prog.stateFD-3), stateEnd),
	}
	err := errors.Join(err1, err2, err3)
	if err == nil {
		err = at.start(cmd, start)
	}
	if err != nil {
		proc.CloseAll(input, output, state)
		return nil, fmt.Errorf("The shell could not start in %s: %w", at.dir, err)
	}
	return &process{place: at, cmd: cmd, session: proc.Session(cmd.Process.Pid), watcher: w, input: input, output: output, state: state}, nil
}

// run hands the shell its command, and reports whether it was still there to take it.
func (p *process) run(command string) bool {
	p.watcher.Add(p.cmd.Process.Pid) // This comes first, so that nothing runs unwatched.
	line, rest := encodeCommand(command)
	if _, err := p.input.WriteString(line); err != nil || rest == "" {
		p.input.Close()
		return err == nil
	}
	go func() { // The rest may be more than the pipe holds.
		_, _ = p.input.WriteString(rest)
		p.input.Close()
	}()
	return true
}

// wait copies the output to out until the shell exits. If ctx ends first, so
// does the whole session.
func (p *process) wait(ctx context.Context, out io.Writer) exit {
	var (
		e         exit
		state     cappedText
		stateHeld bool
		readers   sync.WaitGroup
	)
	readers.Go(func() { e.held = drain(p.output, p.watched(out)) })
	readers.Go(func() { stateHeld = drain(p.state, &state) })

	ended := make(chan struct{})
	keep := context.AfterFunc(ctx, func() {
		p.end(p.session)
		close(ended)
	})
	code := make(chan int, 1)
	go func() {
		_ = p.cmd.Wait() // the status is in ProcessState
		code <- exitCode(p.cmd.ProcessState)
	}()
	select {
	case e.code = <-code:
	case <-ended:
		if !p.isSpared() { // It is, if the shell has become a detached program.
			e.code = <-code
		}
	}
	e.stopped = !keep()
	if e.stopped {
		<-ended
	}

	deadline := time.Now().Add(childGrace)
	_ = p.output.SetReadDeadline(deadline)
	_ = p.state.SetReadDeadline(deadline)
	readers.Wait()

	e.state = string(state)
	// Searching for processes is slow, so it takes a sign that there are some.
	if e.held || stateHeld || p.session.LeaderGroupExists() {
		grace, cancel := context.WithDeadline(context.Background(), deadline)
		defer cancel()
		e.children = !p.session.Await(grace, childGrace)
	}
	// Only a descendant has this pipe, where a server may have been handed the output.
	if stateHeld && p.cell == nil {
		e.escaped = slices.DeleteFunc(proc.Writers(p.state), func(s proc.Session) bool { return s == p.session })
	}
	return e
}

func (p *process) isSpared() bool {
	pids := p.spared.Load()
	return pids != nil && slices.Contains(*pids, p.cmd.Process.Pid)
}

// end ends the processes of a session that are not spared.
func (p *process) end(session proc.Session) {
	var spared []int
	if pids := p.spared.Load(); pids != nil {
		spared = *pids
	}
	if p.tty { // An interactive shell ignores the signal that follows.
		session.Signal(syscall.SIGHUP, spared...)
	}
	session.End(termGrace, spared...)
}

// awaitLeftovers looks after what outlived the shell, until that or ctx ends. It reports
// whether something still holds the output.
func (p *process) awaitLeftovers(ctx context.Context, e exit, out io.Writer) (open bool) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		open = drain(p.output, out)
	}()
	for _, session := range e.escaped {
		p.watcher.Add(int(session))
	}
	if e.children && !p.session.Await(ctx, time.Second) {
		p.end(p.session)
	}
	p.watcher.Remove(p.cmd.Process.Pid)
	for _, session := range e.escaped {
		if !session.Await(ctx, time.Second) {
			p.end(session)
		}
		p.watcher.Remove(int(session))
	}

	// A daemon that left the session would die of a closed pipe.
	select {
	case <-drained:
	case <-ctx.Done():
		_ = p.output.SetReadDeadline(time.Now())
		<-drained
	}
	return open
}

// forwardOutput lets what outlives skiff go on printing, to a file if there is one.
func (p *process) forwardOutput(path string) {
	if p.spared.Load() != nil && proc.Forward(p.output, cmp.Or(path, os.DevNull)) != nil {
		_ = proc.Forward(p.output, os.DevNull) // If this fails too, there is nobody left to tell.
	}
}

func (p *process) release() {
	p.watcher.Remove(p.cmd.Process.Pid)
	proc.CloseAll(p.input, p.output, p.state)
	p.leave()
}

// discard ends a shell that has run nothing.
func (p *process) discard() {
	// Killing bubblewrap as it starts would leave its child waiting for ever.
	if p.cell == nil {
		_ = p.cmd.Process.Kill()
	}
	p.input.Close()
	_ = p.cmd.Wait()
	p.place.discard()
	p.release()
}

var buffers = sync.Pool{New: func() any { return new([pipeSize]byte) }}

// drain copies pipe to w until its end or its deadline, and reports whether it
// is still open. What was written before the deadline is never left behind.
func drain(pipe *os.File, w io.Writer) (open bool) {
	array := buffers.Get().(*[pipeSize]byte)
	defer buffers.Put(array)
	buf := array[:]
	for {
		n, err := pipe.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			return false
		}
		_, _ = w.Write(buf[:n])
	}
	_ = pipe.SetReadDeadline(time.Time{})
	// A terminal gives a little at a time, and a writer that goes on must not hold this up.
	for left := pipeSize; left >= 0; {
		n, open := readNow(pipe, buf)
		if n == 0 {
			return open
		}
		_, _ = w.Write(buf[:n])
		left -= n
	}
	return true
}

// cappedText keeps the first maxState bytes that are written to it.
type cappedText []byte

func (c *cappedText) Write(p []byte) (int, error) {
	*c = append(*c, p[:min(len(p), maxState-len(*c))]...)
	return len(p), nil
}
