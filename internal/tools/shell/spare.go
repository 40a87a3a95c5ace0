package shell

import (
	"context"
	"os"
	"slices"
	"time"
)

// spareLife is how long a spare waits. Its folder cannot be unmounted meanwhile.
const spareLife = 10 * time.Second

// A spare is a shell that starts while the model thinks, for the next command: its
// start is half the time of a short one. It is used only where a new shell would be
// the same.
type spare struct {
	env    []string
	folder os.FileInfo
	offer  chan *process // closed if there is none to be had
	cancel context.CancelFunc
}

// startSpare starts a shell ahead of time, in case the next command runs at the same place.
func (s *Shell) startSpare(at place) {
	// An unconfined shell must not wait beside confined commands, and what BASH_ENV
	// names must be read no earlier than the command, and no more often.
	if s.opts.Sandbox() != nil || at.env.Get("BASH_ENV") != "" {
		return
	}
	prog, _ := s.program() // It has just run a command, so it cannot fail.
	folder, err := os.Stat(at.dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || s.closed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), spareLife)
	next := &spare{env: at.env, folder: folder, offer: make(chan *process), cancel: cancel}
	s.spare.drop()
	s.spare = next
	s.running.Go(func() {
		defer close(next.offer)
		p, err := startProcess(prog, at, &s.watcher)
		if err != nil {
			return
		}
		select {
		case next.offer <- p:
		case <-ctx.Done():
			p.discard()
		}
	})
}

// runOnSpare returns nil if the command needs a new shell. The caller holds s.mu.
func (s *Shell) runOnSpare(command string, at place) *process {
	sp := s.spare
	s.spare = nil
	defer sp.drop()
	if sp == nil || !sp.fits(at) {
		return nil
	}
	p := <-sp.offer
	if p != nil && !p.run(command) {
		p.discard()
		return nil
	}
	return p
}

// fits reports whether a new shell would be the same. The folder may have been replaced by
// another of the same name, so it is compared by identity.
func (sp *spare) fits(at place) bool {
	folder, err := os.Stat(at.dir)
	return err == nil && at.cell == nil && os.SameFile(folder, sp.folder) && slices.Equal(at.env, sp.env)
}

func (sp *spare) drop() {
	if sp != nil {
		sp.cancel()
	}
}
