package mcp

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/config"
)

// browser returns the server that [Sources.Chrome] adds.
func browser(cfg *config.Config) (Server, error) {
	option := cfg.Names.Of("Chrome")
	npx, err := cfg.Env.LookPath("npx")
	program := findBrowser(cfg.Env)
	switch {
	case err != nil && program == "":
		return Server{}, errors.New(option + " needs npx and a browser on PATH; install Node.js with npm, and Chromium or Google Chrome")
	case err != nil:
		return Server{}, errors.New(option + " needs npx on PATH; install Node.js with npm")
	case program == "":
		return Server{}, errors.New(option + " needs a browser on PATH; install Chromium or Google Chrome")
	case cfg.Home == "":
		return Server{}, errors.New(option + " needs a home folder; set HOME or SKIFF_HOME")
	}
	// In the project's folder, npx would run the project's own copy of the package.
	dir := filepath.Join(cfg.Home, "browser")
	entry := Entry{Type: Stdio, Command: npx, Args: []Word{
		"-y", "@playwright/mcp", "--isolated", "--executable-path", Word(program), "--output-dir", Word(filepath.Join(dir, "output")),
	}}
	if runtime.GOOS == "linux" && cfg.Env.Get("DISPLAY") == "" && cfg.Env.Get("WAYLAND_DISPLAY") == "" {
		entry.Args = append(entry.Args, "--headless")
	}
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		entry.Args = append(entry.Args, "--no-sandbox")
	}
	return Server{Name: "chrome", Scope: config.Flag, Source: option, Entry: entry, Written: entry, Dir: dir}, nil
}

func findBrowser(env environ.Env) string {
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := env.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
