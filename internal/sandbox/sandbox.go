// Package sandbox confines shell commands.
package sandbox

import (
	"context"
	"errors"
	"sync"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/message"
)

// Options say what a command may touch.
type Options struct {
	Settings config.Sandbox
	Env      environ.Env
	Dirs     []string
	Own      []string
	CacheDir string
	Rules    Rules

	ProtectedFolders, ProtectedFiles []string

	Helper string
}

// Rules are the permission rules, as far as they bear on the sandbox.
type Rules interface {
	Unreadable(ctx context.Context) []string
	Unwritable(ctx context.Context) []string
	Writable() []string
	Domain(host string) message.Behavior
}

// Check returns nil if a sandbox works here.
func Check(context.Context, environ.Env) error { return errors.New("this build has no sandbox yet") }

// A Sandbox confines one conversation's commands.
type Sandbox struct {
	mu   sync.Mutex
	opts Options
}

// New returns a sandbox.
func New() *Sandbox { return &Sandbox{} }

// Configure sets the options for later commands.
func (s *Sandbox) Configure(opts Options) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts = opts
}

// Close frees what s holds.
func (s *Sandbox) Close() {}

// RunHelper is the hidden subcommand.
func RunHelper([]string) int { return 2 }
