package login

import (
	"context"
	"os"
	"runtime"

	"github.com/skiff/skiff/internal/base/environ"
)

// browser returns the program that opens a web address, or "" if the user has no screen here.
func browser(env environ.Env) string {
	switch {
	case env.Get("BROWSER") != "":
		return env.Get("BROWSER")
	case runtime.GOOS == "darwin" && env.Get("SSH_CONNECTION") == "":
		return "open"
	case env.Get("DISPLAY") != "", env.Get("WAYLAND_DISPLAY") != "":
		return "xdg-open"
	}
	return ""
}

// OpenBrowser does nothing if it cannot, so show the user the address too.
func OpenBrowser(env environ.Env, address string) {
	cmd, err := env.Command(context.Background(), string(os.PathSeparator), browser(env), address)
	if err == nil && cmd.Start() == nil {
		_ = cmd.Process.Release() // The browser outlives skiff.
	}
}
