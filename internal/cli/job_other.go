//go:build !unix

package cli

import (
	"errors"
	"os/exec"
)

var errNoJobs = errors.New("background jobs need Linux or macOS; use -p")

func startDetached(*exec.Cmd) error { return errNoJobs }

func holdInheritedFiles() (release func(stderr string) error) {
	return func(string) error { return errNoJobs }
}
