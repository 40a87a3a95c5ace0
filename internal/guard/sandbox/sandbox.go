// Package sandbox confines shell commands: with bubblewrap on Linux, and with
// sandbox-exec on macOS.
//
// A confined command reads whatever is not denied, writes only in the working
// folders and in folders of its own, and reaches the network through a proxy.
// Each gets a [Cell], laid out afresh from the options and from what is on disk.
//
// On Linux, mounts protect the paths that exist, and a supervisor those that do not.
// Where it cannot run, placeholders give the mounts something to stand on.
//
// Without a sandbox, a command in a worktree still gets an [Isolation].
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/model/transport"
	"github.com/skiff/skiff/message"
)

// HelperCommand is the subcommand that [Options.Helper] must route to [RunHelper].
const HelperCommand = "__sandbox"

// Options say what a command may touch.
type Options struct {
	Settings config.Sandbox
	Env      environ.Env
	// Dirs are the working folders, the project first, with links resolved.
	Dirs []string
	// Own are folders that are never writable, even inside a working folder.
	Own []string
	// Worktree, if set, is the only part of Originals that is writable, with what git
	// needs to commit there.
	Worktree  string
	Originals []string
	// CacheDir holds the project's build caches. It is made on demand and may lie
	// under Own. If it is "", they last as long as the temporary folder.
	CacheDir string
	// Rules may be nil.
	Rules Rules
	// BlockReads hides the folders in which people keep files, except Dirs.
	BlockReads bool

	// ProtectedFolders and ProtectedFiles are slash paths, relative to a folder,
	// that cannot be changed or created. Of .git, only parts are protected.
	ProtectedFolders, ProtectedFiles []string

	// Helper is the path of a skiff binary. Without one, commands on Linux get no
	// proxy, shared localhost, supervisor or Unix sockets, and what a crash leaves waits
	// for the next command.
	Helper string
}

// Rules are the permission rules, as far as they bear on the sandbox. Paths are
// absolute.
type Rules interface {
	Unreadable(ctx context.Context) []string
	Unwritable(ctx context.Context) []string
	Writable() []string
	// Domain returns what the rules say of a host, or "".
	Domain(host string) message.Behavior
	// NamesHost reports whether an allow rule has the host without a wildcard.
	NamesHost(host string) bool
}

type noRules struct{}

func (noRules) Unreadable(context.Context) []string { return nil }
func (noRules) Unwritable(context.Context) []string { return nil }
func (noRules) Writable() []string                  { return nil }
func (noRules) Domain(string) message.Behavior      { return "" }
func (noRules) NamesHost(string) bool               { return false }

// Check returns nil if a sandbox works here, or else the cause and the remedy.
// It needs only the options' Env and Settings.
func Check(ctx context.Context, opts Options) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return probe(ctx, &opts)
}

// A Sandbox confines one conversation's commands. It is safe for concurrent use.
type Sandbox struct {
	dial    transport.DialFunc
	network *Network
	janitor janitor
	marks   indexMarks
	folders folderCache

	isolation Isolation

	mu      sync.Mutex
	opts    Options
	scratch string // holds the temporary folder; made for the first command
	closed  bool
}

// New returns a sandbox. It starts no process and touches no file.
func New(network *Network) *Sandbox {
	network.join()
	return &Sandbox{dial: (&net.Dialer{Timeout: 30 * time.Second}).DialContext, network: network, opts: Options{Rules: noRules{}}}
}

// Configure sets the options. Paths hold for later commands, and domains at once.
func (s *Sandbox) Configure(opts Options) {
	if opts.Rules == nil {
		opts.Rules = noRules{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts = opts
}

func (s *Sandbox) options() Options {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.opts
}

// Close removes the temporary folder, once no detached cell needs it. Every cell must have been released.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	s.network.leave()
	s.isolation.close()
	s.janitor.close(s.scratch)
}

// scratchDir returns the conversation's own folder, which it makes if need be.
func (s *Sandbox) scratchDir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errors.New("it is closed")
	}
	if !fspath.Exists(s.scratch) {
		dir, err := os.MkdirTemp(fspath.Real(s.opts.Env.TempDir()), "skiff-")
		if err != nil {
			return "", fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
		}
		s.scratch = dir
	}
	return s.scratch, nil
}
