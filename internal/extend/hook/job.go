package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/jsonc"
)

// maxOutput bounds each of a hook's streams, and the body of a web hook's answer.
const maxOutput = 16 << 20

// errAbandoned is the end of a hook whose answer is no longer wanted.
var errAbandoned = errors.New("abandoned")

// A job is one firing of an event.
type job struct {
	opts    *Options
	watch   *watch
	event   Event
	dir     string
	env     environ.Env
	payload []byte // one line, with its end
}

// A result is how a handler ended, in the terms of a command.
type result struct {
	*handler
	code           int
	stdout, stderr string
	err            error  // it did not run to its end
	envFile        string // what it could write exports to, until the job is concluded
}

// blockCode is the exit code of a hook that objects.
const blockCode = 2

func (res result) wakes() bool { return res.AsyncRewake && res.code == blockCode }

func (r *Runner) newJob(t *table, in Input) *job {
	dir := in.Dir
	if _, err := os.Stat(dir); err != nil {
		dir = cmp.Or(r.opts.ProjectDir, dir) // removing a folder must not switch its guards off
	}
	return &job{
		opts: &r.opts, watch: &r.watch, event: in.Event, dir: dir,
		env: t.env.With(map[string]string{
			"CLAUDE_PROJECT_DIR": r.opts.ProjectDir, "CLAUDE_CODE_SESSION_ID": in.SessionID, "CLAUDECODE": "1",
		}),
		payload: append(jsonc.Encode(in.withAbsolutePaths(t, in.Dir).wire()), '\n'),
	}
}

// run runs one handler within its time.
func (j *job) run(ctx context.Context, h *handler) (res result) {
	timed, cancel := context.WithTimeout(ctx, h.timeout())
	defer cancel()
	switch h.Type {
	case commandType:
		res = j.command(timed, h)
	case httpType:
		res.stdout, res.err = j.post(timed, h)
	case promptType:
		res.stdout, res.err = j.consult(timed, h)
	case callbackType:
		output, err := h.source.call(timed, j.payload)
		res.stdout, res.err = string(output), err
	}
	res.handler = h
	switch {
	case res.err == nil:
	case ctx.Err() != nil:
		res.err = errAbandoned
	case timed.Err() != nil:
		res.err = fmt.Errorf(`it timed out after %v; raise its "timeout" if it needs longer`, h.timeout())
	}
	return res
}

// conclude merges results in their order, whatever order they came in.
func (j *job) conclude(ctx context.Context, results []result) Outcome {
	var all Outcome
	for _, res := range results {
		o := res.outcome()
		o.Reason = j.capped(o.Reason)
		for i, text := range o.Context {
			o.Context[i] = j.capped(text)
		}
		if res.envFile != "" {
			var err error
			if o.Exports, err = j.takeExports(ctx, res, all.Exports); err != nil && ctx.Err() == nil {
				o.warn(res.handler, "wrote exports that failed: "+err.Error())
			}
		}
		all.merge(o)
	}
	return all
}
