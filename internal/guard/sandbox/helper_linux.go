package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// proxyAddress is in the cell's own network, above the ports that Linux hands out.
const proxyAddress = "127.0.0.1:61080"

// RunHelper does what follows [HelperCommand], and returns an exit status.
func RunHelper(args []string) int {
	err := errors.New("this command is for skiff's own use")
	if len(args) == 3 {
		switch last := inherited(args[2]); {
		case last == nil:
		case args[0] == "enter":
			err = enter(inherited(args[1]), last)
		case args[0] == "janitor":
			err = runJanitor(args[1], last)
		}
	}
	if err != nil {
		_, _ = unix.Write(unix.Stderr, fmt.Appendln(nil, "skiff: sandbox:", err))
		return 126
	}
	return 0
}

func inherited(number string) *os.File {
	fd, err := strconv.Atoi(number)
	if err != nil || fd <= unix.Stderr {
		return nil
	}
	unix.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited")
}

// An execRequest tells the helper in a cell what to run. It is sent as gob, which
// unlike JSON keeps bytes that are not UTF-8.
type execRequest struct {
	Command, Env []string
	LimitSockets bool
	Sockets      []string
}

func (o execRequest) file() (*os.File, error) {
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(o); err != nil {
		return nil, err
	}
	return memoryFile(buf.Bytes())
}

// enter runs first in a cell. It opens the proxy's port there and sends the
// listener out, so that nothing need stay behind to relay. Then it becomes the
// command.
func enter(requestFile, channel *os.File) error {
	var o execRequest
	if err := gob.NewDecoder(requestFile).Decode(&o); err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", proxyAddress)
	if err != nil {
		return err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Sendmsg(int(channel.Fd()), []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0); err != nil {
		return os.NewSyscallError("sendmsg", err)
	}
	runtime.LockOSThread() // Landlock restricts only the calling thread.
	if o.LimitSockets {
		if err := limitSockets(o.Sockets); err != nil {
			return fmt.Errorf("limit Unix sockets: %w", err)
		}
	}
	return syscall.Exec(o.Command[0], o.Command, o.Env)
}

// awaitListener returns a channel, and has the proxy serve what is sent on it.
func (c *Cell) awaitListener() (*os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	ours := os.NewFile(uintptr(pair[0]), "channel")
	theirs := os.NewFile(uintptr(pair[1]), "channel")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, err
	}
	c.onRelease(func() { conn.Close() })
	c.proxy.serve(func() (net.Listener, error) { return receiveListener(conn.(*net.UnixConn)) })
	return theirs, nil
}

func receiveListener(conn *net.UnixConn) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, _ := unix.ParseSocketControlMessage(control[:n])
	if len(messages) == 0 {
		return nil, errors.New("the helper sent no listener")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}
