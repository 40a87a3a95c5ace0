// Package usershell reads what the user's start-up files set up, be their shell bash, zsh or
// fish, and lends it to commands.
//
// The files run once. A command then gets their variables through its environment, and only
// those aliases and functions that it calls, so a large set-up costs it nothing.
package usershell

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/proc"
)

const defaultTimeout = 5 * time.Second

// Options configures a [Reader].
type Options struct {
	// Env is skiff's own environment. It names the shell, the home folder and CLAUDE_ENV_FILE.
	Env environ.Env
	// Dir is the folder in which CLAUDE_ENV_FILE runs.
	Dir string
	// Filter returns an environment less the keys that commands must not get.
	Filter func(environ.Env) environ.Env
	// Warn tells the user what is wrong with their files.
	Warn func(...string)
}

// A Reader reads the user's set-up once, for all the conversations of a session.
type Reader struct {
	opts    Options
	timeout time.Duration

	start sync.Once
	done  chan struct{}
	setup Setup // It is complete once done is closed.

	ctx     context.Context
	cancel  context.CancelFunc
	watcher proc.Watcher
	running sync.WaitGroup
}

// NewReader returns a reader, which the caller must close. It starts no process and touches no file.
func NewReader(opts Options) (*Reader, error) {
	timeout, err := opts.Env.Millis("SKIFF_SHELL_STARTUP_TIMEOUT_MS", defaultTimeout)
	if err != nil {
		return nil, err
	}
	r := &Reader{opts: opts, timeout: timeout, done: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r, nil
}

// Start begins to read in the background, unless it has before.
func (r *Reader) Start() {
	r.start.Do(func() {
		r.running.Go(func() {
			defer close(r.done)
			r.read()
		})
	})
}

// Setup waits for the set-up, which takes a bounded time. It is empty if r is nil or ctx ends first.
func (r *Reader) Setup(ctx context.Context) *Setup {
	if r == nil {
		return &Setup{}
	}
	r.Start()
	select {
	case <-r.done:
		return &r.setup
	case <-ctx.Done():
		return &Setup{}
	}
}

// Close ends what the start-up files have left running.
func (r *Reader) Close() {
	r.start.Do(func() { close(r.done) })
	r.cancel()
	r.running.Wait()
	r.watcher.Close()
}

func (r *Reader) read() {
	env := r.opts.Filter(r.opts.Env)
	r.setup = Setup{
		withheld: missing(r.opts.Env, env),
		aliases:  map[string]definition{}, functions: map[string]definition{}, variables: map[string]definition{},
	}
	r.readStartupFiles(env)
	r.readEnvFile(r.setup.Apply(env))
}

func (r *Reader) readStartupFiles(env environ.Env) {
	shell := find(env)
	argv := readCommand(shell, env)
	if argv == nil {
		return
	}
	found, problem := r.captureStartUp(argv, env)
	if problem != "" {
		r.opts.Warn(fmt.Sprintf("a start-up file of %s %s; have it skip that when CLAUDECODE is set", kindOf(shell), problem))
	}
	r.setup.shell = shell
	r.setup.options = found.options
	r.setup.defaults = r.admit(found)
	r.setup.define(found, kindOf(shell), false)
}

// admit returns the exports of a report that commands may have. It takes the keys out of
// the report's other variables too.
func (r *Reader) admit(found report) environ.Env {
	all := environ.Env{}.With(found.exports).With(found.variables)
	for _, name := range missing(all, r.opts.Filter(all)) {
		r.setup.withheld = append(r.setup.withheld, name)
		delete(found.exports, name)
		delete(found.variables, name)
	}
	return environ.Env{}.With(found.exports)
}

// missing returns the names that have a value in all, and none in kept.
func missing(all, kept environ.Env) (names []string) {
	for _, entry := range all {
		if name, value, _ := strings.Cut(entry, "="); value != "" && !slices.Contains(kept, entry) {
			names = append(names, name)
		}
	}
	return names
}

// The shells whose set-up can be read.
const (
	bash = "bash"
	zsh  = "zsh"
	fish = "fish"
)

// find returns the path of the user's shell if it is bash, zsh or fish. It is bash if the
// user names none, and otherwise "".
func find(env environ.Env) string {
	names := []string{env.Get("CLAUDE_CODE_SHELL"), env.Get("SHELL")}
	if env.Get("SHELL") == "" {
		names = append(names, bash)
	}
	for _, name := range names {
		if kindOf(name) == "" {
			continue
		}
		if path, err := env.LookPath(env.ExpandHome(name)); err == nil {
			return path
		}
	}
	return ""
}

func kindOf(path string) string {
	for _, kind := range []string{bash, zsh, fish} {
		if strings.HasPrefix(filepath.Base(path), kind) {
			return kind
		}
	}
	return ""
}

// existing returns those of the names that are files in dir.
func existing(dir string, names ...string) (paths []string) {
	for _, name := range names {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) && fspath.Exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
