package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/proc"
)

const helperKB = 64

// A Helper is a program that prints or renews a credential. It runs in the home
// folder so that no project can supply its programs, and gets no input.
type Helper struct {
	Env environ.Env
	// Args are the program and its arguments. See [Shell].
	Args []string
	// Limit is how long it may run, by default a minute.
	Limit time.Duration
}

// Shell returns the arguments that run a command line.
func Shell(command string) []string { return []string{"/bin/sh", "-c", command} }

// Output returns what h prints. Its errors quote none of that, as it may hold a key.
func (h Helper) Output(ctx context.Context) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &helperOutput{stop: stop}
	err := h.Run(ctx, out, nil)
	return out.data, err
}

// Run waits for h to end. Either writer may be nil.
func (h Helper) Run(ctx context.Context, stdout, stderr io.Writer) error {
	limit := cmp.Or(h.Limit, time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not finish in %g s", limit.Seconds()))
	defer cancel()

	cmd, err := h.Env.Command(ctx, cmp.Or(h.Env.Home(), "/"), h.Args[0], h.Args[1:]...)
	if err != nil {
		return err
	}
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	proc.Isolate(cmd)
	err = cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // It succeeded, and left an agent running.
	}
	return cmp.Or(context.Cause(ctx), err)
}

type helperOutput struct {
	data []byte
	stop context.CancelCauseFunc
}

func (o *helperOutput) Write(p []byte) (int, error) {
	if len(o.data)+len(p) > helperKB<<10 {
		err := fmt.Errorf("it printed over %d KB", helperKB)
		o.stop(err)
		return 0, err
	}
	o.data = append(o.data, p...)
	return len(p), nil
}
