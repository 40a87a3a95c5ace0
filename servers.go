package skiff

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/extend/mcp"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A Server is an MCP server, as it stands.
type Server struct {
	Name string `json:"name"`
	// Status is connected, pending, failed, needs-auth or disabled.
	Status string       `json:"status"`
	Error  string       `json:"error,omitempty"` // why it is not connected
	Info   ServerInfo   `json:"serverInfo,omitzero"`
	Tools  []ServerTool `json:"tools,omitempty"`
}

// ServerInfo is what a [Server] calls itself.
type ServerInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// A ServerTool is a tool of a [Server].
type ServerTool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// ServerChanges are what [Session.SetServers] did, by the servers' names.
type ServerChanges struct {
	Added   []string          `json:"added"`
	Removed []string          `json:"removed"`
	Errors  map[string]string `json:"errors"` // why each of these failed
}

// Servers lists the MCP servers.
func (s *Session) Servers() (servers []Server) {
	for _, status := range s.hub.Status() {
		server := Server{Name: status.Name, Status: status.State, Error: status.Error}
		if status.Info != nil {
			server.Info = ServerInfo(*status.Info)
		}
		for _, t := range status.Tools {
			server.Tools = append(server.Tools, ServerTool(t))
		}
		servers = append(servers, server)
	}
	return servers
}

// ReconnectServer starts an MCP server afresh, and waits for it.
func (s *Session) ReconnectServer(ctx context.Context, name string) error {
	return s.hub.Reconnect(ctx, name)
}

// EnableServer turns an MCP server on or off, for the rest of the session.
func (s *Session) EnableServer(ctx context.Context, name string, on bool) error {
	return s.hub.Toggle(ctx, name, on)
}

// SetServers replaces the MCP servers of the last call to it, and waits for the new
// ones. The entries are a JSON object by name, as under "mcpServers" in .mcp.json.
func (s *Session) SetServers(ctx context.Context, entries json.RawMessage) (ServerChanges, error) {
	changes, err := s.hub.SetServers(ctx, entries)
	return ServerChanges(changes), err
}

// CallServer calls a tool such as mcp__server__tool, and returns its text. The call
// is the program's own: no rule or hook applies, and the model does not hear of it.
func (s *Session) CallServer(ctx context.Context, name string, input json.RawMessage) (string, error) {
	return s.hub.Call(ctx, name, input)
}

// askAboutServers asks whether to start each of the project's servers that is not
// yet approved. One that gets no answer comes up again at the next turn.
func (s *Session) askAboutServers(ctx context.Context) {
	if s.opts.lineage != nil {
		return
	}
	for _, server := range s.hub.Unapproved() {
		approved, err := server.Approve(func(q message.Question) (message.Answer, error) { return s.ask(ctx, s, q) })
		if errors.Is(err, agent.ErrUnattended) {
			s.warn(fmt.Sprintf("the project's MCP server %.80q is off until you approve it; use /mcp enable", server.Name))
		} else if err != nil {
			return
		} else if err := s.decideServer(ctx, server.Name, approved); err != nil {
			s.warn(err.Error())
		}
	}
}

// decideServer turns a server on or off, and for one of the project's remembers that.
func (s *Session) decideServer(ctx context.Context, name string, on bool) error {
	server, err := s.hub.Decide(name, on)
	if err != nil || server.Scope != config.Project {
		return err
	}
	return mcp.Remember(ctx, s.currentConfig(), s.opts.Dir, server, on)
}

func (h host) DecideServer(ctx context.Context, name string, on bool) error {
	if err := h.decideServer(ctx, name, on); err != nil {
		return err
	}
	h.hub.Settle(ctx)
	return nil
}

// approvePresentServers approves those servers of a project that was trusted just
// now on which the user has not decided.
func (s *Session) approvePresentServers() error {
	cfg, err := s.loadConfig()
	if err != nil {
		return err
	}
	servers, _, err := mcp.Find(mcp.Sources{Config: cfg, Dir: s.opts.Dir, Ask: true})
	for _, server := range servers {
		if server.Unapproved && err == nil {
			err = mcp.Remember(context.Background(), cfg, s.opts.Dir, server, true)
		}
	}
	return err
}

// startServers makes a hub even if it fails, so that there is one to close.
func (s *Session) startServers(hub **mcp.Hub, sources mcp.Sources) error {
	servers, warnings, err := mcp.Find(sources)
	s.warn(warnings...)
	s.servers = servers
	if s.opts.preview || err != nil {
		servers = nil
	}
	*hub = mcp.Start(servers, mcp.Options{
		Dir: s.opts.Dir, Env: s.router.WithoutKeys(sources.Config.Env), Home: sources.Config.Home, Version: Version(), Relay: s.opts.RelayMCP,
		Warn: func(text string) { s.warn(text) },
	})
	return err
}

// roleServers returns those that the session's agent file defines, as a flag would.
func (s *Session) roleServers() []string {
	if top, _ := s.top(nil); s.role == nil || s.role.Servers == nil || top.opts.StrictMCPConfig {
		return nil
	}
	return []string{`{"mcpServers":` + string(s.role.Servers) + "}"}
}

// servedTools returns the tools of the user's servers, and of a sub-agent's own.
func (s *Session) servedTools() []tool.Tool {
	if s.ownHub == nil {
		return s.hub.Tools()
	}
	return slices.Concat(s.ownHub.Tools(), s.hub.Tools())
}

// upfrontTools returns the servers' tools that a new prefix lists in full.
func (s *Session) upfrontTools(t *thread) (specs []tool.Spec) {
	for _, served := range slices.DeleteFunc(t.agent.Tools.Deferred(), func(t tool.Tool) bool { return !mcp.Upfront(t) }) {
		specs = append(specs, served.Spec())
	}
	return specs
}
