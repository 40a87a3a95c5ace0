// Package permission decides which calls may run.
package permission

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A Policy allows reads of the project and whatever the user has named.
type Policy struct {
	Dir     string // the project, with links resolved
	Mode    func() message.Mode
	Allowed []string // names of tools
	// IsOutput reports whether skiff itself saved a file for the model.
	IsOutput func(path string) bool
}

// Authorize returns nil if a call may run. The error is for the model.
func (p *Policy) Authorize(name string, access tool.Access) error {
	if access.ConversationOnly || p.Mode() == message.ModeBypass || slices.Contains(p.Allowed, name) {
		return nil
	}
	if !access.ReadOnly || access.Command != "" || access.Domain != "" {
		return fmt.Errorf("Permission to use %s was denied: the user has not allowed it. They can with --allowedTools %[1]s.", name)
	}
	for _, path := range access.Reads {
		if path = resolve(path); !within(p.Dir, path) && !p.IsOutput(path) {
			return fmt.Errorf("Permission to read %s was denied: it is outside the project. The user can allow it with --allowedTools %s.", path, name)
		}
	}
	return nil
}

// Hides reports whether the model must not see a file.
func (p *Policy) Hides(string) bool { return false }

// resolve follows the links in as much of path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
