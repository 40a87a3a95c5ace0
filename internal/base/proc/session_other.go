//go:build !linux && !darwin

package proc

import (
	"errors"
	"os/exec"
	"syscall"
)

// Start fails, as this system has no sessions that skiff can end.
func Start(*exec.Cmd) error {
	return errors.New("commands run only on Linux and macOS; on Windows, use WSL")
}

// Isolate does nothing on this system.
func Isolate(*exec.Cmd) {}

// LeaderGroupExists is false on this system.
func (Session) LeaderGroupExists() bool { return false }

func (Session) groups() map[int]bool  { return nil }
func (Session) signal(syscall.Signal) {}
