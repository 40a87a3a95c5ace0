//go:build unix

package config_test

import (
	"bytes"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/skiff/skiff/internal/config"
)

// The fixture is what the first release saved. Never rewrite it.
func TestStoredSettingsAndTrustHold(t *testing.T) {
	root, opts := setUp(t, map[string]string{"other/README": ""})
	archive, err := txtar.ParseFile("testdata/stored.txtar")
	check(t, err)
	for i, file := range archive.Files {
		archive.Files[i].Data = bytes.ReplaceAll(file.Data, []byte("$ROOT"), []byte(root))
	}
	check(t, txtar.Write(archive, root))

	// The project is not trusted, so its allow rule holds only as one that the user saved.
	cfg := load(t, opts)
	same(t, cfg.IsTrusted(), false)
	same(t, cfg.Warnings, nil)
	same(t, cfg.Model, "opus")
	same(t, cfg.PromptSuggestionEnabled, new(false))
	same(t, cfg.Permissions, config.Permissions{
		Allow: []string{"Bash(make lint)"}, Ask: []string{"Write"}, Deny: []string{"WebFetch"},
		DefaultMode: "plan", AdditionalDirectories: []string{"/library"},
	})
	opts.Dir = root + "/other"
	same(t, load(t, opts).IsTrusted(), true)
}
