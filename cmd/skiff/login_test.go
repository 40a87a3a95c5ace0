//go:build linux || darwin

package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestLoginHidesTheKeyOnATerminal(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	dir := t.TempDir()
	cmd := exec.CommandContext(ctx, "skiff", "login", "--no-keychain")
	cmd.Dir = dir
	cmd.Env = isolated(dir)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var shown bytes.Buffer
	answer := func(prompt, keys string) {
		t.Helper()
		for from := shown.Len(); !strings.Contains(shown.String()[from:], prompt); {
			if _, err := io.CopyN(&shown, terminal, 1); err != nil {
				t.Fatalf("%v, waiting for %q in %q", err, prompt, &shown)
			}
		}
		if _, err := terminal.WriteString(keys); err != nil {
			t.Fatal(err)
		}
	}
	// This is longer than a line that the terminal would edit by itself.
	key := "SECRET" + strings.Repeat("k", 5000)
	answer("[1]: ", "SECRET-too-early\r")
	answer("[1]: ", "openai\r")
	answer("(hidden): ", "SECRET-first-half\rSECRET-second-half\r")
	answer("(hidden): ", key+"x\x7f\r")
	_, _ = io.Copy(&shown, terminal)
	if err := cmd.Wait(); err != nil || strings.Contains(shown.String(), "SECRET") {
		t.Errorf("%v, having shown %q", err, &shown)
	}
	if saved, _ := os.ReadFile(filepath.Join(dir, "home/.skiff/credentials.json")); !strings.Contains(string(saved), `"`+key+`"`) {
		t.Errorf("the file holds %.300s", saved)
	}
}
