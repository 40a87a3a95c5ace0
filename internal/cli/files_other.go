//go:build !unix

package cli

import (
	"errors"
	"os"
)

// awaitHangUp cannot tell on this system, so the next write has to.
func awaitHangUp(*os.File) bool { return false }

// isForeground is true where shells have no job control.
func isForeground(*os.File) bool { return true }

func holdInheritedFiles() (release func(stderr string) error) {
	return func(string) error { return errors.New("background jobs need Linux or macOS; use -p") }
}
