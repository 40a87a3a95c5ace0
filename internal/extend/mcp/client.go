package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skiff/skiff/internal/base/plain"
)

const maxErrorBytes = 2048

// A client is one server, through all its connections.
type client struct {
	Server
	hub   *Hub
	alias string // its name in those of its tools and prompts

	// The hub's lock guards the rest.
	off       bool  // begins as Disabled or Unapproved
	undecided bool  // begins as Unapproved
	link      *link // nil until it is first enabled
	offer     offer
	flights   []*flight // the oldest first
}

// current returns the link, which is a new one if the last has ended. The caller
// holds the hub's lock.
func (c *client) current() (*link, error) {
	switch {
	case c.hub.life.Err() != nil:
		return nil, errClosed
	case c.off:
		return nil, errDisabled
	case c.link == nil || c.link.life.Err() != nil:
		l, last := newLink(c), c.link
		c.link = l
		c.hub.running.Go(func() { l.run(last) })
	}
	return c.link, nil
}

// wait waits until the link, if there is one, has listed all or failed.
func (c *client) wait(ctx context.Context) {
	c.hub.mu.Lock()
	l := c.link
	c.hub.mu.Unlock()
	if l != nil {
		select {
		case <-l.settled:
		case <-ctx.Done():
		}
	}
}

// connected waits for a link that works.
func (c *client) connected(ctx context.Context) (*link, error) {
	for {
		c.hub.mu.Lock()
		l, err := c.current()
		c.hub.mu.Unlock()
		if err != nil {
			return nil, err
		}
		select {
		case <-l.ready:
		case <-l.life.Done():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if err := context.Cause(l.life); !errors.Is(err, errReplaced) {
			return l, err
		}
	}
}

// use sends a request, connecting first if need be. It sends it again only if
// the server cannot have acted on it.
func (c *client) use(ctx context.Context, request func(context.Context, *sdk.ClientSession) error) error {
	for again := false; ; again = true {
		l, err := c.connected(ctx)
		if err != nil {
			return err
		}
		unheard, err := l.send(ctx, request)
		if !unheard || again {
			return err
		}
	}
}

// ask is use for what should be quick, which is all but a tool's call.
func (c *client) ask(ctx context.Context, request func(context.Context, *sdk.ClientSession) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.hub.connectTime, tooSlow(c.hub.connectTime, "MCP_TIMEOUT"))
	defer cancel()
	return c.explain(c.use(ctx, request))
}

func tooSlow(limit time.Duration, setting string) error {
	return fmt.Errorf("no answer in %v; if it needs longer, raise %s", limit, setting)
}

func (c *client) update(change func(*offer)) {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	change(&c.offer)
	c.hub.catalog = nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// explain names the server in an error.
func (c *client) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("MCP server %s: %s", c.Name, c.describe(err))
}

// describe words an error as one line without secrets.
func (s Server) describe(err error) string {
	if errors.Is(err, errNeedsAuth) {
		return fmt.Sprintf("%v; run skiff mcp login %s", errNeedsAuth, s.Name)
	}
	if refused, ok := errors.AsType[*webError](err); ok {
		err = refused // without what the layers above it added
	}
	return plain.Clip(plain.Line(s.scrub(plain.Clip(err.Error(), 4*maxErrorBytes))), maxErrorBytes)
}
