//go:build unix

package checkpoint

import (
	"os"

	"golang.org/x/sys/unix"
)

// stampOf returns the zero stamp if there is nothing at path.
func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano(), stat.Ino}
}

// copyOwner gives to the owner of from, as far as this process may.
func copyOwner(to, from string) {
	var stat unix.Stat_t
	if unix.Lstat(from, &stat) == nil {
		_ = os.Lchown(to, int(stat.Uid), int(stat.Gid))
	}
}
