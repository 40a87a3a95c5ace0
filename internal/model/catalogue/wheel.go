package main

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
)

const tablePath = "litellm/model_prices_and_context_window_backup.json"

// download fetches the newest wheel into dir. It asks pip, which knows the user's
// index, and takes no source package, whose code pip would run.
func download(ctx context.Context, dir string) (wheel string, err error) {
	cmd := exec.CommandContext(ctx, "python3", "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:", "--dest", dir, "litellm")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("pip could not download litellm (%w); install pip, or name a wheel with -wheel\n%s", err, output)
	}
	wheels, _ := filepath.Glob(filepath.Join(dir, "litellm-*.whl"))
	if len(wheels) != 1 {
		return "", fmt.Errorf("pip left %d wheels of litellm, not one", len(wheels))
	}
	return wheels[0], nil
}

// readWheel returns the table in a wheel, and the version in the wheel's name.
func readWheel(wheel string) (table []byte, version string, err error) {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return nil, "", fmt.Errorf("read %s: %w", wheel, err)
	}
	defer archive.Close()
	if table, err = fs.ReadFile(archive, tablePath); err != nil {
		return nil, "", fmt.Errorf("read %s: %w", wheel, err)
	}
	version, _, _ = strings.Cut(strings.TrimPrefix(filepath.Base(wheel), "litellm-"), "-")
	return table, version, nil
}
