package anthropic

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/proc"
)

const (
	helperTime  = time.Minute // enough to sign in through a browser
	helperBytes = 16 << 10
)

var (
	errHelperSlow = errors.New("it did not finish in a minute")
	errHelperLong = errors.New("it printed over 16 KB")
)

// runHelper returns what an apiKeyHelper prints. It runs in the home folder so
// that no project can supply its programs. Its errors quote none of its output,
// which may hold the key.
func runHelper(ctx context.Context, env environ.Env, command string) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer time.AfterFunc(helperTime, func() { stop(errHelperSlow) }).Stop()

	cmd, err := env.Command(ctx, cmp.Or(env.Home(), "/"), "/bin/sh", "-c", command)
	if err != nil {
		return "", err
	}
	out := &helperOutput{stop: stop}
	cmd.Stdout = out
	proc.Isolate(cmd)
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil // it succeeded, and left an agent running
	}
	return string(out.data), cmp.Or(context.Cause(ctx), err)
}

type helperOutput struct {
	data []byte
	stop context.CancelCauseFunc
}

func (o *helperOutput) Write(p []byte) (int, error) {
	if len(o.data)+len(p) > helperBytes {
		o.stop(errHelperLong)
		return 0, errHelperLong
	}
	o.data = append(o.data, p...)
	return len(p), nil
}
