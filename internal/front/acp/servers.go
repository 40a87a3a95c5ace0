package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/extend/mcp"
)

// mcpConfig returns an editor's servers in the form of .mcp.json.
func mcpConfig(servers []sdk.McpServer) (string, error) {
	remote := func(kind, url string, headers []sdk.HttpHeader) mcp.Entry {
		e := mcp.Entry{Type: kind, URL: url, Headers: map[string]mcp.Word{}}
		for _, header := range headers {
			e.Headers[header.Name] = mcp.Word(header.Value)
		}
		return e
	}
	entries := map[string]mcp.Entry{}
	for _, s := range servers {
		switch {
		case s.Http != nil:
			entries[s.Http.Name] = remote(mcp.HTTP, s.Http.Url, s.Http.Headers)
		case s.Sse != nil:
			entries[s.Sse.Name] = remote(mcp.SSE, s.Sse.Url, s.Sse.Headers)
		case s.Stdio != nil:
			e := mcp.Entry{Type: mcp.Stdio, Command: s.Stdio.Command, Env: map[string]mcp.Word{}}
			for _, arg := range s.Stdio.Args {
				e.Args = append(e.Args, mcp.Word(arg))
			}
			for _, variable := range s.Stdio.Env {
				e.Env[variable.Name] = mcp.Word(variable.Value)
			}
			entries[s.Stdio.Name] = e
		default:
			return "", invalid("an MCP server has a transport that skiff lacks; use stdio, http or sse")
		}
	}
	return string(jsonc.Encode(map[string]any{"mcpServers": entries})), nil
}
