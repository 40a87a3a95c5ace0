//go:build unix

package mcp_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/extend/mcp"
)

// The fixtures are what the first release saved. Never rewrite them.

func TestStoredServersAndAnswersHold(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/stored.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	src := setUp(t, config.Options{Trust: true}, files)
	src.Ask = true
	servers, warnings, err := mcp.Find(src)
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	for i := range servers {
		servers[i].Source, servers[i].Written = "", mcp.Entry{}
	}
	run := mcp.Entry{Type: mcp.Stdio, Command: "run"}
	want := []mcp.Server{
		{Name: "approved", Scope: config.Project, Entry: run},
		{Name: "local", Scope: config.Local, Entry: mcp.Entry{Type: mcp.Stdio, Command: "run", Args: []mcp.Word{"-v"}, Env: map[string]mcp.Word{"LEVEL": "2"}}},
		{Name: "pinned", Scope: config.Project, Entry: mcp.Entry{Type: mcp.Stdio, Command: "run", Args: []mcp.Word{"-v"}, Env: map[string]mcp.Word{"A": "1", "B": "2"}}},
		{Name: "refused", Scope: config.Project, Entry: run, Disabled: true},
		{Name: "undecided", Scope: config.Project, Entry: run, Unapproved: true},
		{Name: "web", Scope: config.User, Entry: mcp.Entry{
			Type: mcp.HTTP, URL: "https://example.com/mcp", Headers: map[string]mcp.Word{"X-Team": "a"}, OAuth: mcp.OAuth{ClientID: "ours", CallbackPort: 8123},
		}},
	}
	if diff := cmp.Diff(want, servers, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAStoredSignInHolds(t *testing.T) {
	t.Parallel()
	stored, err := os.ReadFile("testdata/token.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ expires, access, refresh string }{{"2999", "stored-access", "spent"}, {"2000", "", "stored-refresh"}} {
		a, home := newAuthority(t, mcp.HTTP), t.TempDir()
		a.mu.Lock()
		a.access, a.refresh = c.access, c.refresh
		a.mu.Unlock()
		fill := strings.NewReplacer("$BASE", strings.TrimSuffix(a.URL, "/mcp"), "$YEAR", c.expires)
		write(t, fmt.Sprintf("%s/mcp-tokens/%x.json", home, sha256.Sum256([]byte(a.URL))), fill.Replace(string(stored)))
		contains(t, start(t, mcp.Options{Home: home}, a.Server).call("mcp__s__echo", "{}"), "echo {}")
	}
}
