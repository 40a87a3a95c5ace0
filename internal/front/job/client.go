package job

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net"
	"strings"
	"sync/atomic"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/front"
	"github.com/skiff/skiff/message"
)

// A client is the session of a job, for a process that is attached to it.
type client struct {
	remote
	conn   net.Conn
	events *json.Decoder
	past   atomic.Pointer[[]message.Message]
	status atomic.Pointer[skiff.Status]
}

// Attach returns the job's session, and keeps the job alive until that is closed. To
// close it leaves the job at its work. Once the job has gone, the methods that cannot
// fail return nothing, and Status what it last knew.
func (j Job) Attach(ctx context.Context) (front.Session, error) {
	conn, err := j.dial(ctx)
	if err != nil {
		return nil, j.unreachable(err)
	}
	c := &client{remote: remote{j}, conn: conn, events: json.NewDecoder(conn)}
	past, err := exchange[[]message.Message](ctx, j, conn, c.events, request{Method: "Attach"})
	if err != nil {
		conn.Close()
		return nil, err
	}
	c.past.Store(&past)
	c.status.Store(&skiff.Status{ID: j.ID, Dir: j.Dir})
	return c, nil
}

func (c *client) Close() error {
	if err := c.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Events begins with those of the running turn, open questions included, and goes on
// until the job ends or the client is closed. The end of ctx closes it.
func (c *client) Events(ctx context.Context) iter.Seq[message.Event] {
	return func(yield func(message.Event) bool) {
		defer context.AfterFunc(ctx, func() { c.conn.Close() })()
		for {
			var e message.Event
			if c.events.Decode(&e) != nil || !yield(e) {
				return
			}
		}
	}
}

// History returns, the first time, only the messages that come before the events.
func (c *client) History() ([]message.Message, error) {
	if past := c.past.Swap(nil); past != nil {
		return *past, nil
	}
	return c.remote.History()
}

func (c *client) Status() skiff.Status {
	if status := c.remote.Status(); status.ID != "" {
		c.status.Store(&status)
	}
	return *c.status.Load()
}

var detachCommand = message.Command{Name: "detach", Description: "Leave the job running in the background", Kind: message.ScreenCommand}

func (c *client) Commands() []message.Command { return append(c.remote.Commands(), detachCommand) }

func (c *client) FindCommand(line string) (_ message.Command, arguments string, ok bool) {
	if strings.EqualFold(strings.TrimSpace(line), "/detach") {
		return detachCommand, "", true
	}
	found := get[foundCommand](c.remote, request{Method: "FindCommand", Text: line})
	return found.Command, found.Arguments, found.Found
}
