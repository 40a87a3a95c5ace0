package route

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/config"
)

// Qualify returns what the model's name in an agent's or a skill's file means. In a
// file that Claude Code reads too, it is an id for the gateway or the cloud.
func (r *Router) Qualify(name, file string) string {
	if !strings.Contains(name, "/") || r.Only != nil || !r.isRedirected() || r.namesOwnServer(name) || !r.isShared(file) {
		return name
	}
	return r.defaultProvider() + "/" + r.trimCloudPrefix(name)
}

// isFromClaudeCode reports whether a name comes from Claude Code's variables or settings,
// in which it is an id, whatever it begins with.
func (r *Router) isFromClaudeCode(name string) bool {
	isName := func(given string) bool {
		id, _ := cutWide(given)
		return id == name
	}
	if slices.ContainsFunc(r.namedModels(), isName) {
		return true
	}
	return !r.namesOwnServer(name) && slices.ContainsFunc(r.Config.Layers, func(layer config.Layer) bool {
		named := isName(layer.Settings.Model) || slices.ContainsFunc(layer.Settings.FallbackModel, isName)
		return named && layer.Scope != config.Flag && r.isShared(layer.Path)
	})
}

// namesOwnServer reports whether a name is meant for the user's own server, where it must stay.
func (r *Router) namesOwnServer(name string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(name), "/")
	return r.Config.Providers[prefix].URL != "" || isLocal(prefix)
}

// isShared reports whether a path is that of a file which is not skiff's alone.
func (r *Router) isShared(path string) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		switch {
		case dir == r.Config.Home, filepath.Base(dir) == ".skiff":
			return false
		case filepath.Base(dir) == ".claude":
			return true
		}
	}
	return filepath.IsAbs(path)
}
