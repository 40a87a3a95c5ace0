package skiff

import (
	"context"
	"sync"
)

// A crew is goroutines that are stopped together. The zero value is ready, and so
// is a crew that has been stopped.
type crew struct {
	mu      sync.Mutex
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (c *crew) Go(work func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx == nil {
		c.ctx, c.cancel = context.WithCancel(context.Background())
	}
	ctx := c.ctx
	c.running.Go(func() { work(ctx) })
}

// Stop must not be called at the same time as Go.
func (c *crew) Stop() {
	c.mu.Lock()
	if c.ctx != nil {
		c.cancel()
		c.ctx = nil
	}
	c.mu.Unlock()
	c.running.Wait()
}
