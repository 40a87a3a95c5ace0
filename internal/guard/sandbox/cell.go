package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
)

// A Cell confines one command, from its start until its last process ends.
type Cell struct {
	opts        Options
	scratch     string
	layout      *layout
	proxy       *proxy
	blockLog    blockLog
	vars        map[string]string
	confinement // what differs between systems

	extraFiles []*os.File // for the command to inherit
	cleanups   []func()
}

// Open prepares a cell, which the caller must release. A read-only cell can
// write only in the sandbox's own folders, and is cheaper.
func (s *Sandbox) Open(ctx context.Context, readOnly bool) (*Cell, error) {
	c := &Cell{opts: s.options()}
	if err := c.open(ctx, s, readOnly); err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

func (c *Cell) open(ctx context.Context, s *Sandbox, readOnly bool) (err error) {
	if len(c.opts.Dirs) == 0 {
		return errors.New("it has no working folder")
	}
	if c.scratch, err = s.scratchDir(); err != nil {
		return err
	}
	temp := filepath.Join(c.scratch, "tmp")
	cache := fspath.Real(cmp.Or(c.opts.CacheDir, filepath.Join(c.scratch, "cache")))
	if err := cmp.Or(os.MkdirAll(temp, 0o700), os.MkdirAll(cache, 0o700)); err != nil {
		return err
	}
	c.layout = newLayout(ctx, c.opts, c.scratch, readOnly)
	c.layout.private = []string{temp, cache}
	if ctx.Err() != nil {
		return context.Cause(ctx) // the lists of denied paths may be cut short
	}
	c.blockLog.hidden = c.layout.hidden
	c.vars = cacheVars(c.opts, cache)
	c.vars["TMPDIR"] = temp
	c.vars["TMPPREFIX"] = filepath.Join(temp, "zsh")
	c.proxy = newProxy(s.options, s.dial, c.blockLog.refused)
	c.onRelease(c.proxy.close)
	return c.build(ctx, &s.janitor)
}

// Env returns env with the variables that lead programs to the sandbox's
// folders and its proxy.
func (c *Cell) Env(env environ.Env) environ.Env { return env.With(c.vars) }

// Start rewrites cmd to run in the cell, and passes it to start.
func (c *Cell) Start(cmd *exec.Cmd, start func(*exec.Cmd) error) error {
	defer c.closeExtraFiles()
	if err := c.wrap(cmd); err != nil {
		return err
	}
	return start(cmd)
}

// Release frees the cell, once none of its processes is left.
func (c *Cell) Release() {
	c.closeExtraFiles()
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.cleanups = nil
}

func (c *Cell) onRelease(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

func (c *Cell) closeExtraFiles() {
	for _, file := range c.extraFiles {
		file.Close()
	}
	c.extraFiles = nil
}
