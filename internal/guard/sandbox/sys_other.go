//go:build !linux && !darwin

package sandbox

import (
	"context"
	"errors"
	"os/exec"

	"github.com/skiff/skiff/internal/base/environ"
)

var errUnsupported = errors.New("there is a sandbox only on Linux and macOS; on Windows, use WSL 2")

type confinement struct{}

func probe(context.Context, *Options) error         { return errUnsupported }
func (*Cell) build(context.Context, *Sandbox) error { return errUnsupported }
func (*Cell) wrap(*exec.Cmd) error                  { return errUnsupported }

type isolator struct{}

func (*Isolation) chooseMethod() error         { return errUnsupported }
func (*isolator) symptoms() ([]string, string) { return nil, "" }
func (*isolator) close()                       {}

// Start fails, as nothing isolates a command here.
func (*Isolation) Start(*exec.Cmd, func(*exec.Cmd) error) error { return errUnsupported }

// Env returns env.
func (*Isolation) Env(env environ.Env) environ.Env { return env }
