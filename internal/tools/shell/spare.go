package shell

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/tool"
)

const (
	// spareLife is how long a spare waits. Its folder cannot be unmounted meanwhile.
	spareLife = 10 * time.Second
	// checkDelay is how long a spare that is kept waits before it is checked. A command that
	// comes sooner makes the same check itself.
	checkDelay = 20 * time.Millisecond
)

// A spare is a shell that starts ahead of the next command: its start is half the time of a
// short one, and far more in a sandbox. It is used only where a new shell would be the same.
type spare struct {
	folder os.FileInfo
	offer  chan *process // closed if there is none to be had
	cancel context.CancelFunc
}

// startSpare has a shell ready, in case the next command runs at the same place. The spare
// that waits already is kept if it still fits.
func (s *Shell) startSpare(call *tool.Call, dir string) {
	l := s.limitsInForce()
	if l.box != nil && !l.box.CanOpenAhead() {
		return
	}
	call = &tool.Call{Env: call.Env}
	folder, err := os.Stat(dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || s.closed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), spareLife)
	previous := s.spare
	next := &spare{folder: folder, offer: make(chan *process), cancel: cancel}
	s.spare = next
	s.running.Go(func() {
		defer close(next.offer)
		p := previous.take(ctx, dir)
		if p != nil && next.handOver(ctx, p, checkDelay) {
			return
		}
		p = s.ifFits(ctx, p, call, Input{}, dir)
		if p == nil && ctx.Err() == nil {
			p = s.startAhead(ctx, call, dir, l)
		}
		if p != nil && !next.handOver(ctx, p, spareLife) {
			p.discard()
		}
	})
}

// startAhead starts a shell that has no command yet. It returns nil if there can be none.
func (s *Shell) startAhead(ctx context.Context, call *tool.Call, dir string, l limits) *process {
	prog, _ := s.program() // It has started a command, so it cannot fail.
	command := sandbox.Command{Ask: s.describeToSandbox(call, Input{}, dir).Ask}
	at, err := s.placeFor(ctx, call, dir, false, l, command)
	// What BASH_ENV names must be read no earlier than the command, and no more often.
	if err != nil || at.env.Get("BASH_ENV") != "" {
		at.discard()
		return nil
	}
	p, err := startProcess(prog, at, &s.registry.watcher)
	if err != nil {
		at.discard()
	}
	return p
}

// runOnSpare returns nil if the command needs a new shell.
func (s *Shell) runOnSpare(ctx context.Context, call *tool.Call, in Input, dir string) *process {
	s.mu.Lock()
	sp := s.spare
	s.spare = nil
	s.mu.Unlock()
	p := s.ifFits(ctx, sp.take(ctx, dir), call, in, dir)
	if p != nil && !p.run(s.script(p.place, in.Command)) {
		p.discard()
		return nil
	}
	return p
}

// ifFits returns a spare's shell if it fits a call, and otherwise ends it and returns nil.
// The caller must be counted in s.running.
func (s *Shell) ifFits(ctx context.Context, p *process, call *tool.Call, in Input, dir string) *process {
	if p != nil && !s.fits(ctx, p.place, call, in, dir) {
		s.running.Go(p.discard)
		return nil
	}
	return p
}

// fits reports whether a new shell for a call would be the same as one at a place.
func (s *Shell) fits(ctx context.Context, at place, call *tool.Call, in Input, dir string) bool {
	if at.limits != s.limitsFor(in) || !slices.Equal(at.env, s.limited(call, dir, false, at.limits, at.cell).env) {
		return false
	}
	return at.cell == nil || at.cell.Adopt(ctx, s.describeToSandbox(call, in, dir))
}

// handOver offers a shell until ctx ends or the patience runs out, and reports whether it was taken.
func (sp *spare) handOver(ctx context.Context, p *process, patience time.Duration) bool {
	select {
	case sp.offer <- p:
		return true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return false
}

// take uses up a spare. It returns its shell, or nil if it has none in dir.
func (sp *spare) take(ctx context.Context, dir string) *process {
	defer sp.drop()
	// The folder may have been replaced by another of the same name, so it is compared by identity.
	if folder, err := os.Stat(dir); sp == nil || err != nil || !os.SameFile(folder, sp.folder) {
		return nil
	}
	select {
	case p := <-sp.offer:
		return p
	case <-ctx.Done():
		return nil
	}
}

func (sp *spare) drop() {
	if sp != nil {
		sp.cancel()
	}
}
