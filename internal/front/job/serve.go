package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/queue"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// maxStall is how long a client may read nothing before it is dropped. Its events
// wait in memory meanwhile.
const maxStall = time.Minute

// A request is all that a client writes on a connection, and to close that is to call
// it off. It gets one [reply], which for Attach is followed by events.
type request struct {
	Method     string          `json:"method"`
	Text       string          `json:"text,omitempty"` // the method's one string
	Input      message.Input   `json:"input,omitzero"`
	Answer     message.Answer  `json:"answer,omitzero"`
	Rewind     skiff.Rewind    `json:"rewind,omitzero"`
	Value      json.RawMessage `json:"value,omitempty"`
	Everywhere bool            `json:"everywhere,omitempty"`
}

type reply[T any] struct {
	Value T      `json:"value"`
	Error string `json:"error,omitempty"`
}

func replyOf(value any, err error) reply[any] {
	if err != nil {
		return reply[any]{value, err.Error()}
	}
	return reply[any]{Value: value}
}

// A route is what FindCommand returns.
type route struct {
	Command   message.Command `json:"command"`
	Arguments string          `json:"arguments"`
	Found     bool            `json:"found"`
}

func (d *Daemon) accept(serving *sync.WaitGroup) {
	for {
		switch conn, err := d.listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of files, for now
			time.Sleep(pollEvery)
		default:
			serving.Go(func() { d.serve(conn) })
		}
	}
}

func (d *Daemon) serve(conn net.Conn) {
	var reading sync.WaitGroup
	defer reading.Wait()
	ctx, cancel := context.WithCancel(d.ending)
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
	if r.Method == "Attach" {
		d.attach(ctx, write)
	} else {
		write(replyOf(d.call(ctx, r)))
	}
}

// attach writes the earlier turns, and then every event from the start of this one.
func (d *Daemon) attach(ctx context.Context, write func(any) bool) {
	events := queue.New[message.Event](0)
	var missed scene
	d.change(func() { missed, d.watchers[events] = d.scene, true })
	defer d.change(func() { delete(d.watchers, events) })

	history, err := d.session.History()
	past, retold := missed.retell(history)
	if !write(replyOf(past, err)) || err != nil || slices.ContainsFunc(retold, func(e message.Event) bool { return !write(e) }) {
		return
	}
	for e := range events.All(ctx) {
		if !write(e) {
			return
		}
	}
}

func (d *Daemon) call(ctx context.Context, r request) (any, error) {
	switch s := d.session; r.Method {
	case "Stop":
		d.end(errStopped)
	case "Status":
		return s.Status(), nil
	case "Setup":
		return s.Setup(), nil
	case "History":
		return s.History()
	case "Summary":
		return s.Summary()

	case "Send":
		return d.send(r.Input)
	case "Withdraw":
		return d.withdraw(r.Text), nil
	case "Answer":
		return nil, s.Answer(r.Text, r.Answer)
	case "Interrupt":
		s.Interrupt()
	case "RetryNow":
		s.RetryNow()

	case "Commands":
		return s.Commands(), nil
	case "FindCommand":
		command, arguments, found := s.FindCommand(r.Text)
		return route{command, arguments, found}, nil
	case "RunCommand":
		defer d.change(func() {}) // it may rename the job
		return s.RunCommand(ctx, r.Text)

	case "Models":
		return s.Models(), nil
	case "SetModel":
		return nil, s.SetModel(r.Text)
	case "SetEffort":
		return nil, s.SetEffort(provider.Effort(r.Text))
	case "SetMode":
		return nil, s.SetMode(message.Mode(r.Text))
	case "SaveSetting":
		return nil, s.SaveSetting(r.Text, r.Value)

	case "Conversations":
		return s.Conversations(r.Everywhere), nil
	case "Resume":
		return nil, s.Resume(r.Text)
	case "Turns":
		return s.Turns(ctx)
	case "PreviewRewind":
		return s.PreviewRewind(ctx, r.Text)
	case "Rewind": // files are not left half restored
		return s.Rewind(context.WithoutCancel(ctx), r.Rewind)
	case "UndoRewind":
		return s.UndoRewind(context.WithoutCancel(ctx))
	case "Uncommitted":
		return s.Uncommitted(ctx)

	case "Tasks":
		return s.Tasks(), nil
	case "StopTask":
		return nil, s.StopTask(r.Text)
	case "Background":
		return s.Background(), nil
	default:
		return nil, fmt.Errorf("the job's version of skiff has no %s; stop the job and resume it", r.Method)
	}
	return nil, nil
}
