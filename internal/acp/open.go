package acp

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/skiff/skiff"
)

// An opening is an editor's request for a conversation, new or stored.
type opening struct {
	id        sdk.SessionId
	stored    bool
	dir       string
	otherDirs []string
	servers   []sdk.McpServer
}

// open returns a conversation that sends no updates until it is started.
func (a *agent) open(o opening) (*conversation, error) {
	a.opening.RLock()
	defer a.opening.RUnlock()
	if err := a.ctx.Err(); err != nil {
		return nil, err
	}
	a.mu.Lock()
	client := a.client
	a.mu.Unlock()
	opts, err := o.complete(a.Session)
	if err != nil {
		return nil, err
	}
	if client.Fs.ReadTextFile && client.Fs.WriteTextFile {
		opts.Editor = buffers{a.conn, o.id}
	}
	if err := a.close(o.id); err != nil { // an editor may load one that it has open
		return nil, explain(err)
	}
	session, err := skiff.New(opts)
	if err != nil {
		return nil, explain(err)
	}
	c := newConversation(a, o.id, session)
	c.notices = client.Session != nil && client.Session.Notices != nil
	a.mu.Lock()
	defer a.mu.Unlock()
	a.conversations[o.id] = c
	return c, nil
}

func (a *agent) find(id sdk.SessionId) (*conversation, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c := a.conversations[id]; c != nil {
		return c, nil
	}
	return nil, invalid("the conversation %.80q is not open; load it, or start a new one", id)
}

// close ends a conversation, if it is open.
func (a *agent) close(id sdk.SessionId) error {
	a.mu.Lock()
	c := a.conversations[id]
	delete(a.conversations, id)
	a.mu.Unlock()
	if c == nil {
		return nil
	}
	err := c.session.Close()
	c.start()
	<-c.done
	return err
}

func (o opening) complete(opts skiff.Options) (skiff.Options, error) {
	switch {
	case !filepath.IsAbs(o.dir):
		return opts, invalid("the working folder %q is not an absolute path; give all of it", o.dir)
	case o.id == "":
		return opts, invalid("the conversation's id is missing; take one from session/list")
	case o.stored:
		opts.Resume = string(o.id)
	default:
		opts.SessionID = string(o.id)
	}
	opts.Dir, opts.AddDirs, opts.Attended = o.dir, slices.Concat(opts.AddDirs, o.otherDirs), true
	config, err := mcpConfig(o.servers)
	opts.MCPConfig = slices.Concat([]string{config}, opts.MCPConfig) // a flag's come later, and win
	return opts, err
}

// mcpConfig returns an editor's servers in the form of .mcp.json.
func mcpConfig(servers []sdk.McpServer) (string, error) {
	type entry struct {
		Type    string            `json:"type"`
		Command string            `json:"command,omitempty"`
		Args    []string          `json:"args,omitempty"`
		Env     map[string]string `json:"env,omitempty"`
		URL     string            `json:"url,omitempty"`
		Headers map[string]string `json:"headers,omitempty"`
	}
	remote := func(kind, url string, headers []sdk.HttpHeader) entry {
		e := entry{Type: kind, URL: url, Headers: map[string]string{}}
		for _, header := range headers {
			e.Headers[header.Name] = header.Value
		}
		return e
	}
	entries := map[string]entry{}
	for _, s := range servers {
		switch {
		case s.Http != nil:
			entries[s.Http.Name] = remote("http", s.Http.Url, s.Http.Headers)
		case s.Sse != nil:
			entries[s.Sse.Name] = remote("sse", s.Sse.Url, s.Sse.Headers)
		case s.Stdio != nil:
			env := map[string]string{}
			for _, variable := range s.Stdio.Env {
				env[variable.Name] = variable.Value
			}
			entries[s.Stdio.Name] = entry{Type: "stdio", Command: s.Stdio.Command, Args: s.Stdio.Args, Env: env}
		default:
			return "", invalid("an MCP server has a transport that skiff lacks; use stdio, http or sse")
		}
	}
	config, err := json.Marshal(map[string]map[string]entry{"mcpServers": entries})
	return string(config), err
}

// buffers is the editor as the file tools see it.
type buffers struct {
	conn *sdk.AgentSideConnection
	id   sdk.SessionId
}

func (b buffers) ReadText(ctx context.Context, path string) (string, error) {
	file, err := b.conn.ReadTextFile(ctx, sdk.ReadTextFileRequest{SessionId: b.id, Path: path})
	return file.Content, err
}

func (b buffers) WriteText(ctx context.Context, path, text string) error {
	_, err := b.conn.WriteTextFile(ctx, sdk.WriteTextFileRequest{SessionId: b.id, Path: path, Content: text})
	return err
}
