//go:build unix

package mcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skiff/skiff/internal/extend/mcp"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func remote(kind, url string) mcp.Server {
	return mcp.Server{Name: "s", Entry: mcp.Entry{Type: kind, URL: url}}
}

func handlerFor(t *testing.T, kind string) http.Handler {
	s := newServer(nil)
	t.Cleanup(func() {
		for session := range s.Sessions() {
			_ = session.Close()
		}
	})
	if kind == mcp.SSE {
		return sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return s }, nil)
	}
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil)
}

func TestHeadersGoWithEveryRequest(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{mcp.HTTP, mcp.SSE} {
		handler := handlerFor(t, kind)
		server := remote(kind, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer key" || r.Header.Get("X-Made") != "for s" {
				t.Errorf("%s %s has the headers %v", kind, r.Method, r.Header)
			}
			handler.ServeHTTP(w, r)
		}))
		server.Headers = map[string]mcp.Word{"Authorization": "Bearer key", "X-Made": "by hand"}
		server.HeadersHelper = `echo "{\"X-Made\": \"for $CLAUDE_CODE_MCP_SERVER_NAME\"}"`
		contains(t, start(t, mcp.Options{}, server).call("mcp__s__echo", `{"a":1}`), `echo {"a":1}`)
	}
}

func TestALostSessionIsOpenedAgain(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		var latest, lost atomic.Value
		handler := handlerFor(t, mcp.HTTP)
		f := start(t, mcp.Options{}, remote(mcp.HTTP, serve(t, func(w http.ResponseWriter, r *http.Request) {
			id := r.Header.Get("Mcp-Session-Id")
			if id == lost.Load() && r.Method != http.MethodDelete {
				http.Error(w, "No valid session ID", status)
				return
			}
			if r.Method == http.MethodPost {
				latest.Store(id)
			}
			handler.ServeHTTP(w, r)
		})))
		lost.Store(latest.Load())
		if contains(t, f.call("mcp__s__echo", "{}"), "echo {}"); latest.Load() == lost.Load() {
			t.Error("the session is the same")
		}
	}
}

func TestAddressesThatFail(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request followed a redirect to another server") })
	for want, handler := range map[string]http.HandlerFunc{
		"401 Unauthorized; check its credentials": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"if you trust that address":               http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP,
		"Not Found":                               http.NotFound,
		"text/html":                               func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
	} {
		server := remote(mcp.HTTP, serve(t, handler))
		server.Headers = map[string]mcp.Word{"Authorization": "Bearer key"}
		contains(t, start(t, mcp.Options{}, server).warned(), "MCP server s: ", want)
	}
	helped := remote(mcp.HTTP, elsewhere)
	helped.HeadersHelper = "echo locked >&2; exit 2"
	contains(t, start(t, mcp.Options{}, helped).warned(), "headersHelper must print", "locked")
}
