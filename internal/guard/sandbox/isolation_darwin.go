package sandbox

import (
	"os/exec"

	"github.com/skiff/skiff/internal/base/environ"
)

type isolator struct{}

func (i *Isolation) chooseMethod() error {
	return i.Start(&exec.Cmd{Path: "/usr/bin/true", Args: []string{"true"}, Env: []string{}}, (*exec.Cmd).Run)
}

// Start passes cmd to start in a way that isolates it.
func (i *Isolation) Start(cmd *exec.Cmd, start func(*exec.Cmd) error) error {
	underProfile(cmd, isolationProfile(i.zones()))
	return start(cmd)
}

// Env returns env, which needs no change here.
func (*Isolation) Env(env environ.Env) environ.Env { return env }

func (*isolator) symptoms() (signs []string, sideEffects string) {
	return []string{"operation not permitted"}, "Nor can they use sudo or another setuid program, or start a sandbox of their own."
}

func (*isolator) close() {}
