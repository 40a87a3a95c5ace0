package proc

import (
	"context"
	"syscall"
	"time"
)

// A Session is a process that [Start] or [Isolate] set apart and its descendants,
// named by the id of that process. Its process group would miss the descendants
// that make groups of their own, as `timeout` does.
type Session int

// End asks every process to exit, and kills those that are left after grace.
func (s Session) End(grace time.Duration) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		s.signal(signal)
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		gone := s.Await(ctx, 50*time.Millisecond)
		cancel()
		if gone {
			return
		}
	}
}

// Await reports whether the session ended before ctx. Only a parent can wait
// for a process, so it polls, ever more slowly.
func (s Session) Await(ctx context.Context, longestPause time.Duration) bool {
	for pause := time.Millisecond; len(s.groups()) > 0; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}
