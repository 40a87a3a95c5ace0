//go:build unix

package usershell

import "golang.org/x/sys/unix"

func (in emptyInput) wasRead() bool {
	var stat unix.Stat_t
	return unix.Fstat(int(in.Fd()), &stat) == nil && stat.Atim.Sec != neverRead
}
