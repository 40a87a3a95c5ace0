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

func probe(context.Context, environ.Env) error      { return errUnsupported }
func (*Cell) build(context.Context, *janitor) error { return errUnsupported }
func (*Cell) wrap(*exec.Cmd) error                  { return errUnsupported }
