//go:build !linux

package credential

import (
	"context"
	"runtime"

	"github.com/skiff/skiff/internal/base/environ"
)

func systemKeychain(env environ.Env) keychain {
	if runtime.GOOS == "darwin" {
		return macKeychain{program: "/usr/bin/security", env: env}
	}
	return noKeychain{}
}

type noKeychain struct{}

func (noKeychain) get(context.Context, item) (string, error) { return "", ErrNoKeychain }
func (noKeychain) set(context.Context, item, string) error   { return ErrNoKeychain }
func (noKeychain) delete(context.Context, item) error        { return ErrNoKeychain }
