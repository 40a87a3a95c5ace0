package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/queue"
	"github.com/skiff/skiff/message"
)

// maxStall is how long a client may read nothing before it is dropped. Its events
// wait in memory meanwhile.
const maxStall = time.Minute

func (d *Daemon) accept(serving *sync.WaitGroup) {
	for {
		switch conn, err := d.listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // The process is out of file descriptors for now.
			time.Sleep(pollInterval)
		default:
			serving.Go(func() { d.serve(conn) })
		}
	}
}

func (d *Daemon) serve(conn net.Conn) {
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(d.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })

	var r request
	if json.NewDecoder(conn).Decode(&r) != nil {
		return
	}
	reading.Go(func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	})
	out := json.NewEncoder(conn)
	write := func(v any) bool {
		return conn.SetWriteDeadline(time.Now().Add(maxStall)) == nil && out.Encode(v) == nil
	}
	switch r.Method {
	case "Attach":
		d.attach(ctx, write)
	case "Stop":
		d.end(errStopped)
		write(replyOf(nil, nil))
	case "FindCommand":
		command, arguments, found := d.session.FindCommand(r.Text)
		write(replyOf(foundCommand{command, arguments, found}, nil))
	default:
		write(replyOf(dispatch(ctx, servedSession{d.session, d}, r)))
	}
}

// attach writes the earlier turns, and then every event from the start of this one.
func (d *Daemon) attach(ctx context.Context, write func(any) bool) {
	events := queue.New[message.Event](0)
	var state liveState
	d.change(func() {
		state = d.live
		d.subscribers[events] = true
	})
	defer d.change(func() { delete(d.subscribers, events) })

	history, err := d.session.History()
	past, missedEvents := state.splitHistory(history)
	if !write(replyOf(past, err)) || err != nil {
		return
	}
	for _, e := range missedEvents {
		if !write(e) {
			return
		}
	}
	for e := range events.All(ctx) {
		if !write(e) {
			return
		}
	}
}

// A servedSession is a daemon's session as its clients get it.
type servedSession struct {
	*skiff.Session
	daemon *Daemon
}

// Send keeps the daemon alive until a turn has finished with the input.
func (s servedSession) Send(in message.Input) (string, error) {
	d := s.daemon
	in.ID = cmp.Or(in.ID, uuid.NewString())
	d.change(func() { d.activity.Expect(in.ID) })
	id, err := s.Session.Send(in)
	if err != nil {
		d.change(func() { d.activity.Forget(in.ID) })
	}
	return id, err
}

func (s servedSession) Withdraw(id string) bool {
	withdrawn := s.Session.Withdraw(id)
	if withdrawn {
		s.daemon.change(func() { s.daemon.activity.Forget(id) })
	}
	return withdrawn
}

// RunCommand saves the job's record afterwards, since a command may rename the job.
func (s servedSession) RunCommand(ctx context.Context, line string) (string, error) {
	defer s.daemon.change(func() {})
	return s.Session.RunCommand(ctx, line)
}

// Rewind and UndoRewind go on when the client leaves, so that no file is half restored.
func (s servedSession) Rewind(ctx context.Context, r skiff.Rewind) (message.Changes, error) {
	return s.Session.Rewind(context.WithoutCancel(ctx), r)
}

func (s servedSession) UndoRewind(ctx context.Context) (message.Changes, error) {
	return s.Session.UndoRewind(context.WithoutCancel(ctx))
}
