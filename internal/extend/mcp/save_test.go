//go:build unix

package mcp_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/extend/mcp"
)

func TestAddAndRemoveKeepTheLayout(t *testing.T) {
	t.Parallel()
	// Each file is given with what Add should put at its ^. The server NEW is another one.
	const lines = "{\n\t// ours\n\t\"z\": [1,2],\n\t\"mcpServers\": {\n\t\t\"NEW\":{\"command\":\"a\"}^\n\t}\n}\n"
	const added = ",\n\t\t\"new\": {\n\t\t\t\"command\": \"a && b\"\n\t\t}"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, c := range map[string]struct{ file, added string }{
		"tabs and a comment": {lines, added},
		"saved on Windows":   {"\uFEFF" + crlf(lines), crlf(added)},
		"one line":           {`{"MCPServers": {"NEW": {"command": "a"}^}, "z": 1}`, `, "new": {"command":"a && b"}`},
		"trailing commas": {
			"{\n    \"mcpServers\": {\n        \"NEW\": {\"command\": \"a\"}, // why^\n    },\n}",
			"\n        \"new\": {\n            \"command\": \"a && b\"\n        },",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := strings.Replace(c.file, "^", "", 1)
			src := setUp(t, config.Options{}, map[string]string{"project/.mcp.json": before})
			expect := func(want, path string, err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
				got, _ := os.ReadFile(path)
				if diff := cmp.Diff(want, string(got)); diff != "" {
					t.Errorf("(-want +got)\n%s", diff)
				}
			}
			path, err := mcp.Add(t.Context(), src.Config, src.Dir, config.Project, "new", `{"command": "a && b"}`)
			expect(strings.Replace(c.file, "^", c.added, 1), path, err)
			path, err = mcp.Remove(t.Context(), src.Config, src.Dir, config.Project, "new")
			expect(before, path, err)
		})
	}
}
