//go:build unix

package screen

import (
	"os"
	"os/signal"
	"syscall"
)

// Resizes returns a channel that delivers when the window changes size.
func Resizes() (_ <-chan os.Signal, stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGWINCH)
	return signals, func() { signal.Stop(signals) }
}
