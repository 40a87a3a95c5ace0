package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"
)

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
