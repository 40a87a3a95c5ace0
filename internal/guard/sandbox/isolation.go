package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/match"
)

// An Isolation makes [Options.Originals] read-only for commands that run without a sandbox.
// It stops accidents, and otherwise limits a command as little as the system allows.
type Isolation struct {
	box      *Sandbox
	probe    sync.Once
	err      error
	isolator // what differs between systems
}

// Isolation fails if the system cannot isolate a command. The options must have a Worktree.
func (s *Sandbox) Isolation() (*Isolation, error) {
	i := &s.isolation
	i.probe.Do(func() {
		i.box = s
		i.err = i.chooseMethod()
	})
	if i.err != nil {
		return nil, i.err
	}
	return i, nil
}

// Exemptions returns what lets a command out, which is the same as for the sandbox.
func (i *Isolation) Exemptions() Exemptions { return i.box.Exemptions() }

// zones leaves everything writable but the originals, of which $TMPDIR is no part. Git's folder
// is shared, so of that only their HEAD and index are read-only.
func (i *Isolation) zones() zones {
	o := i.box.options()
	z := zones{"/": writable}
	for _, dir := range o.Originals {
		z[dir] = readable
		for _, path := range checkoutState(dir) {
			z[fspath.Real(path)] = readable
		}
	}
	if temp := fspath.Real(o.Env.TempDir()); o.isOriginal(temp) && !slices.Contains(o.Originals, temp) {
		z[temp] = writable
	}
	z[o.Worktree] = writable
	if common := git.CommonDir(o.Worktree); isGitDir(common) {
		z[fspath.Real(common)] = writable
	}
	for path := range z {
		if !fspath.Exists(path) {
			delete(z, path)
		}
	}
	return z
}

// checkoutState returns the files in which git keeps what a checkout has checked out and staged.
func checkoutState(dir string) (paths []string) {
	for _, name := range []string{"HEAD", "index"} {
		if path := filepath.Join(git.Dir(dir), name); fspath.Exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Blocked explains a command's output if that shows signs of the isolation, and otherwise
// returns "". It also reports whether the command may have a good reason to run outside.
func (i *Isolation) Blocked(output string) (text string, hasRemedy bool) {
	signs, sideEffects := i.symptoms()
	output = strings.ReplaceAll(strings.ToLower(output), "permission denied (publickey", "") // That is a server's refusal.
	if !match.ContainsAny(output, signs...) {
		return "", false
	}
	o := i.box.options()
	text = fmt.Sprintf("Commands cannot change %s; use the files of the worktree %s.", o.Originals[len(o.Originals)-1], o.Worktree)
	return strings.TrimSpace(text + " " + sideEffects), sideEffects != ""
}
