package job

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// maxAddress is the longest path that a socket's address holds on every system.
const maxAddress = 103

// listen replaces any socket that a dead process left. The caller holds the lock.
func (j Job) listen() (listener *net.UnixListener, err error) {
	_ = os.Remove(j.path(socketFile))
	err = j.withAddress(func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // The link in its address may be gone by then.
	if err := os.Chmod(j.path(socketFile), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (j Job) dial(ctx context.Context) (conn net.Conn, err error) {
	err = j.withAddress(func(address string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
		return err
	})
	return conn, err
}

// withAddress reaches a socket whose path is too long through a temporary link. The
// socket itself stays in skiff's home, where no confined command can write.
func (j Job) withAddress(use func(address string) error) error {
	if path := j.path(socketFile); len(path) <= maxAddress {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "skiff-") // TMPDIR may be too long as well.
	if err != nil {
		return fmt.Errorf("%w; set SKIFF_HOME to a shorter path", err)
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(j.folder, filepath.Join(short, "job")); err != nil {
		return err
	}
	return use(filepath.Join(short, "job", socketFile))
}
