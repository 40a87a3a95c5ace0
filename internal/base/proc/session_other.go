//go:build !linux && !darwin

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/skiff/skiff/internal/base/environ"
)

// Start fails, as this system has no sessions that skiff can end.
func Start(*exec.Cmd) error {
	return errors.New("commands run only on Linux and macOS; on Windows, use WSL")
}

// Isolate does nothing on this system.
func Isolate(*exec.Cmd) {}

// LeaderGroupExists is false on this system.
func (Session) LeaderGroupExists() bool { return false }

// StartOnTerminal fails as [Start] does.
func StartOnTerminal(cmd *exec.Cmd) error { return Start(cmd) }

// Signal does nothing on this system.
func (Session) Signal(syscall.Signal, ...int) {}

// Forward fails on this system.
func Forward(*os.File, string) error { return errors.ErrUnsupported }

// Writers finds none on this system.
func Writers(*os.File) []Session { return nil }

// Environ is empty on this system.
func Environ(int) environ.Env { return nil }

// Has is false on this system.
func (Session) Has(int) bool { return false }

func processIDs() []int        { return nil }
func parentOf(int) int         { return 0 }
func isZombie(int) bool        { return false }
func describe(pid int) Process { return Process{ID: pid} }
func argsOf(int) []string      { return nil }
