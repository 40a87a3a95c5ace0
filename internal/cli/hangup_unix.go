//go:build unix

package cli

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// awaitHangUp returns true once the other end of a pipe or socket has been closed.
func awaitHangUp(f *os.File) bool {
	watched := []unix.PollFd{{Fd: int32(f.Fd())}}
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return err == nil && watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
}
