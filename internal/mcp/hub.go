// Package mcp finds the Model Context Protocol servers that a user has set up,
// keeps them running, and offers what they have as tools, prompts and resources.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/tool"
)

const (
	settleTime    = 2 * time.Second
	bytesPerToken = 4
)

// Options are the surroundings of the servers.
type Options struct {
	Dir     string      // the working folder
	Env     environ.Env // all that a server's process inherits
	Home    string      // where sign-ins are kept
	Version string      // skiff's
	// Warn takes a line for the user, from any goroutine, until Close returns.
	Warn func(string)
}

// An Instruction is what a server tells the model about its use.
type Instruction struct{ Server, Text string }

// The states of a server.
const (
	Connected = "connected"
	Failed    = "failed"
	NeedsAuth = "needs-auth"
	Pending   = "pending"
	Disabled  = "disabled"
)

// A Status is how a server is doing.
type Status struct {
	Name, State, Source, Error string
	Tools                      int
}

// A Hub holds the connections to some servers. It is safe for concurrent use.
type Hub struct {
	opts        Options
	connectTime time.Duration
	callTime    time.Duration // zero when the user set none
	resultCap   int

	clients  []*client
	first    []*link
	settleBy time.Time

	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	mu      sync.Mutex // also guards the clients
	catalog *catalog   // nil when it is out of date
}

var errClosed = errors.New("skiff is closing")

// Start connects to the servers in the background.
func Start(servers []Server, opts Options) *Hub {
	h := &Hub{opts: opts, settleBy: time.Now().Add(settleTime)}
	h.life, h.end = context.WithCancelCause(context.Background())
	if len(servers) == 0 {
		return h
	}
	h.readLimits()
	taken := map[string]bool{}
	prefixes := legalNames("", servers, func(s Server) string { return s.Name }, maxServerName, taken)
	for i, server := range servers {
		h.clients = append(h.clients, &client{hub: h, Server: server, prefix: "mcp__" + prefixes[i] + "__"})
	}
	for _, c := range h.clients {
		if !c.Disabled {
			h.first = append(h.first, c.current())
		}
	}
	return h
}

func (h *Hub) readLimits() {
	connectTime, errConnect := h.opts.Env.Millis("MCP_TIMEOUT", 30*time.Second)
	callTime, errCall := h.opts.Env.Millis("MCP_TOOL_TIMEOUT", 0)
	tokens, errTokens := h.opts.Env.Int("MAX_MCP_OUTPUT_TOKENS", 25_000)
	h.connectTime, h.callTime, h.resultCap = connectTime, callTime, tokens*bytesPerToken
	for _, err := range []error{errConnect, errCall, errTokens} {
		if err != nil {
			h.running.Go(func() { h.warn(err.Error()) })
		}
	}
}

func (h *Hub) warn(text string) {
	if h.opts.Warn != nil && h.life.Err() == nil {
		h.opts.Warn(plain.Line(text))
	}
}

// Settle waits for the first connections, until 2 s after [Start] at most.
func (h *Hub) Settle(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, h.settleBy)
	defer cancel()
	h.Wait(ctx)
}

// Wait waits until each first connection is made or has failed.
func (h *Hub) Wait(ctx context.Context) {
	for _, l := range h.first {
		select {
		case <-l.settled:
		case <-ctx.Done():
			return
		}
	}
}

// Tools returns the tools as they stand now, by server and then by name. Those of
// a server that has crashed stay, since using one restarts it.
func (h *Hub) Tools() []tool.Tool { return slices.Clone(h.offered().tools) }

// Instructions returns those of the servers that have any.
func (h *Hub) Instructions() []Instruction { return slices.Clone(h.offered().instructions) }

// Prompts returns the prompts as they stand now.
func (h *Hub) Prompts() []Prompt { return slices.Clone(h.offered().prompts) }

// Status reports on every server.
func (h *Hub) Status() []Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	var all []Status
	for _, c := range h.clients {
		all = append(all, c.status())
	}
	return all
}

// Reconnect ends a server's connection, if it has one, and makes another.
func (h *Hub) Reconnect(ctx context.Context, name string) error {
	c := h.client(name)
	switch {
	case c == nil:
		return fmt.Errorf("there is no MCP server %q; skiff mcp list names them", name)
	case c.Disabled:
		return fmt.Errorf("the MCP server %s is disabled; take it out of disabledMcpjsonServers or disabledMcpServers", name)
	}
	h.mu.Lock()
	c.link.end(errReplaced)
	h.mu.Unlock()
	l, err := c.connected(ctx)
	if err == nil {
		select {
		case <-l.settled:
		case <-ctx.Done():
		}
	}
	return c.explain(err)
}

// client finds a server by its name, or by the form that this has in a tool's.
func (h *Hub) client(name string) *client {
	i := slices.IndexFunc(h.clients, func(c *client) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(h.clients, func(c *client) bool { return c.prefix == "mcp__"+name+"__" })
	}
	if i < 0 {
		return nil
	}
	return h.clients[i]
}

// Close ends every server, and waits for that.
func (h *Hub) Close() {
	h.mu.Lock()
	h.end(errClosed)
	h.mu.Unlock()
	h.running.Wait()
}
