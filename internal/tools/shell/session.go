package shell

import (
	"context"
	"syscall"
	"time"
)

// termGrace is how long processes get to clean up before they are killed.
const termGrace = time.Second

// A session is a shell and its descendants, named by the shell's process id.
// Its process group would miss those that make their own, as `timeout` does.
type session int

func (s session) alive() bool { return len(s.groups()) > 0 }

// end asks every process to exit, and kills those that will not.
func (s session) end() {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		s.signal(signal)
		ctx, cancel := context.WithTimeout(context.Background(), termGrace)
		gone := s.await(ctx, 50*time.Millisecond)
		cancel()
		if gone {
			return
		}
	}
}

// await reports whether the session ended before ctx. Only a parent can wait
// for a process, so it polls, ever more slowly.
func (s session) await(ctx context.Context, longestPause time.Duration) bool {
	for pause := time.Millisecond; s.alive(); pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(pause):
		}
	}
	return true
}
