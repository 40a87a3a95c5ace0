package sidework

import (
	"context"
	"sync"
)

// A taskGroup is a set of goroutines that are stopped together. The zero value is ready
// for use, and so is a group that has been stopped.
type taskGroup struct {
	mu      sync.Mutex
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// Go runs work in the background.
func (g *taskGroup) Go(work func(context.Context)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx == nil {
		g.ctx, g.cancel = context.WithCancel(context.Background())
	}
	ctx := g.ctx
	g.running.Go(func() { work(ctx) })
}

// Stop ends the goroutines and waits for them. It must not be called at the same time as Go.
func (g *taskGroup) Stop() {
	g.mu.Lock()
	if g.ctx != nil {
		g.cancel()
		g.ctx = nil
	}
	g.mu.Unlock()
	g.running.Wait()
}
