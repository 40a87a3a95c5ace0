package shell

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A job is a command, from its start until the last of its processes ends.
type job struct {
	*process
	out      *output
	keyboard keyboard
	ctx      context.Context // ends when the job must
	stop     context.CancelFunc
	exit     exit          // is set before exited is closed
	remark   string        // likewise, and may explain the exit
	refusal  string        // what the sandbox blocked; it is set with remark
	exited   chan struct{} // its shell has ended
	done     chan struct{} // nothing of it is left

	hostEnv environ.Env // for skiff's own programs, which must not follow what a confined command exported
	isLine  bool        // It runs in the user's shell, and all its processes ignore hang-ups.

	// The registry's lock guards the rest.
	task     Task // has no id until it is listed
	waiters  int  // how many calls of TaskInput are waiting for it
	reported bool // a result has told of its exit
}

// Close ends every process that s started and nobody detached, and waits for its goroutines.
func (s *Shell) Close() {
	s.mu.Lock()
	s.closed = true
	s.spare.drop()
	s.mu.Unlock()
	s.running.Wait()
	s.registry.close(s)
}

// start runs a command as a job that prints to out. The caller must see that it is retired.
func (s *Shell) start(ctx context.Context, call *tool.Call, in Input, dir string, out *output) (*job, error) {
	prog, err := s.program()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.running.Add(1)
	}
	s.mu.Unlock()
	if closed {
		return nil, errors.New("The conversation is closed, so no command can run.")
	}
	defer s.running.Done()

	var p *process
	if !in.TTY {
		p = s.runOnSpare(ctx, call, in, dir)
	}
	if p == nil {
		at, err := s.placeFor(ctx, call, dir, in.TTY, s.limitsFor(in), s.describeToSandbox(call, in, dir))
		if err != nil {
			return nil, err
		}
		if p, err = startProcess(prog, at, &s.registry.watcher); err != nil {
			at.leave()
			return nil, err
		}
		p.run(keepDetached(in, dir, call.Env) + s.script(at, in.Command)) // if the shell is gone already, its output and status say why
	}
	return s.follow(p, call, in, out), nil
}

// follow makes a job of a process that has its command.
func (s *Shell) follow(p *process, call *tool.Call, in Input, out *output) *job {
	j := newJob(p, call, in, out)
	if p.tty {
		out.emulate(p.output)
	}
	s.register(j, out)
	return j
}

func newJob(p *process, call *tool.Call, in Input, out *output) *job {
	j := &job{process: p, hostEnv: call.Env, out: out, exited: make(chan struct{}), done: make(chan struct{})}
	j.task = Task{StartedBy: call.ID, Task: message.Task{
		CallID: call.ModelID, State: message.TaskRunning, Command: in.Command, Description: in.Description, Terminal: p.tty,
	}}
	j.ctx, j.stop = context.WithCancel(context.Background())
	return j
}

// register takes a job, and copies what it prints to w until its shell exits.
func (s *Shell) register(j *job, w io.Writer) {
	command := j.task.Command
	s.registry.add(j)
	go func() {
		j.exit = j.wait(j.ctx, w)
		j.out.flush()
		j.remark = strings.TrimSpace(j.explainExit() + " " + s.withheldNote(j.env, command, j.out.tail(), j.exit.code != 0))
		close(j.exited)
	}()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
