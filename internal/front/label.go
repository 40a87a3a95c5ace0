package front

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/skiff/skiff/message"
)

// Subject returns what a call acts on. It names a file in dir by its path from there.
func Subject(label message.Label, dir string) string {
	return cmp.Or(Paths(dir, label.Paths...), label.URL, label.Subject)
}

// Paths lists absolute paths as [Subject] does.
func Paths(dir string, paths ...string) string {
	var names []string
	for _, path := range paths {
		names = append(names, strings.TrimPrefix(path, dir+string(filepath.Separator)))
	}
	return strings.Join(names, ", ")
}
