package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net"
	"strings"
	"sync/atomic"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Client is attached to a job, and stands for its [skiff.Session]. Once the job has
// gone, the methods that cannot fail return nothing, and Status what it last knew.
type Client struct {
	job    Job
	conn   net.Conn
	events *json.Decoder
	past   atomic.Pointer[[]message.Message]
	status atomic.Pointer[skiff.Status]
}

// Attach attends a job, which then lives at least until [Client.Close].
func (j Job) Attach(ctx context.Context) (*Client, error) {
	conn, err := j.dial(ctx)
	if err != nil {
		return nil, j.unreachable(err)
	}
	c := &Client{job: j, conn: conn, events: json.NewDecoder(conn)}
	past, err := exchange[[]message.Message](ctx, j, conn, c.events, request{Method: "Attach"})
	if err != nil {
		conn.Close()
		return nil, err
	}
	c.past.Store(&past)
	c.status.Store(&skiff.Status{ID: j.ID, Dir: j.Dir})
	return c, nil
}

func (j Job) unreachable(err error) error {
	return fmt.Errorf("the job %s does not answer (%w); see skiff ps", j.ShortID(), err)
}

func exchange[T any](ctx context.Context, j Job, conn net.Conn, in *json.Decoder, r request) (T, error) {
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var got reply[T]
	err := json.NewEncoder(conn).Encode(r)
	if err == nil {
		err = in.Decode(&got)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return got.Value, ctx.Err()
	case err != nil:
		return got.Value, j.unreachable(err)
	case got.Error == "":
		return got.Value, nil
	}
	for _, known := range []error{skiff.ErrNoQuestion, skiff.ErrBusy, skiff.ErrClosed} {
		if got.Error == known.Error() {
			return got.Value, known
		}
	}
	return got.Value, errors.New(got.Error)
}

func call[T any](ctx context.Context, j Job, r request) (value T, err error) {
	conn, err := j.dial(ctx)
	if err != nil {
		return value, j.unreachable(err)
	}
	defer conn.Close()
	return exchange[T](ctx, j, conn, json.NewDecoder(conn), r)
}

// get is for a method that cannot fail.
func get[T any](c *Client, r request) T {
	value, _ := call[T](context.Background(), c.job, r)
	return value
}

// do is for a method that returns no value.
func (c *Client) do(r request) error {
	_, err := call[struct{}](context.Background(), c.job, r)
	return err
}

// Close detaches, and leaves the job at its work.
func (c *Client) Close() error {
	if err := c.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Events begins with those of the running turn, open questions included, and goes on
// until the job ends or the client is closed. The end of ctx closes it.
func (c *Client) Events(ctx context.Context) iter.Seq[message.Event] {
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

// History returns, the first time, only the messages that come before [Client.Events].
func (c *Client) History() ([]message.Message, error) {
	if past := c.past.Swap(nil); past != nil {
		return *past, nil
	}
	return call[[]message.Message](context.Background(), c.job, request{Method: "History"})
}

func detachCommand() message.Command {
	return message.Command{Name: "detach", Description: "Leave the job running in the background", Kind: message.ScreenCommand}
}

// Commands adds /detach to the session's.
func (c *Client) Commands() []message.Command {
	return append(get[[]message.Command](c, request{Method: "Commands"}), detachCommand())
}

// FindCommand knows /detach too.
func (c *Client) FindCommand(line string) (_ message.Command, arguments string, ok bool) {
	if strings.EqualFold(strings.TrimSpace(line), "/detach") {
		return detachCommand(), "", true
	}
	r := get[route](c, request{Method: "FindCommand", Text: line})
	return r.Command, r.Arguments, r.Found
}

// Status is [skiff.Session.Status].
func (c *Client) Status() skiff.Status {
	if status := get[*skiff.Status](c, request{Method: "Status"}); status != nil {
		c.status.Store(status)
	}
	return *c.status.Load()
}

// SaveSetting is [skiff.Session.SaveSetting].
func (c *Client) SaveSetting(key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.do(request{Method: "SaveSetting", Text: key, Value: data})
}

// Setup is [skiff.Session.Setup].
func (c *Client) Setup() skiff.Setup { return get[skiff.Setup](c, request{Method: "Setup"}) }

// Summary is [skiff.Session.Summary].
func (c *Client) Summary() (string, error) {
	return call[string](context.Background(), c.job, request{Method: "Summary"})
}

// Send is [skiff.Session.Send].
func (c *Client) Send(in message.Input) (string, error) {
	return call[string](context.Background(), c.job, request{Method: "Send", Input: in})
}

// Withdraw is [skiff.Session.Withdraw].
func (c *Client) Withdraw(id string) bool { return get[bool](c, request{Method: "Withdraw", Text: id}) }

// Answer is [skiff.Session.Answer].
func (c *Client) Answer(id string, answer message.Answer) error {
	return c.do(request{Method: "Answer", Text: id, Answer: answer})
}

// Interrupt is [skiff.Session.Interrupt].
func (c *Client) Interrupt() { _ = c.do(request{Method: "Interrupt"}) }

// RetryNow is [skiff.Session.RetryNow].
func (c *Client) RetryNow() { _ = c.do(request{Method: "RetryNow"}) }

// RunCommand is [skiff.Session.RunCommand].
func (c *Client) RunCommand(ctx context.Context, line string) (string, error) {
	return call[string](ctx, c.job, request{Method: "RunCommand", Text: line})
}

// Models is [skiff.Session.Models].
func (c *Client) Models() []provider.Model {
	return get[[]provider.Model](c, request{Method: "Models"})
}

// SetModel is [skiff.Session.SetModel].
func (c *Client) SetModel(name string) error { return c.do(request{Method: "SetModel", Text: name}) }

// SetEffort is [skiff.Session.SetEffort].
func (c *Client) SetEffort(effort provider.Effort) error {
	return c.do(request{Method: "SetEffort", Text: string(effort)})
}

// SetMode is [skiff.Session.SetMode].
func (c *Client) SetMode(mode message.Mode) error {
	return c.do(request{Method: "SetMode", Text: string(mode)})
}

// Conversations is [skiff.Session.Conversations].
func (c *Client) Conversations(everywhere bool) []skiff.Conversation {
	return get[[]skiff.Conversation](c, request{Method: "Conversations", Everywhere: everywhere})
}

// Resume is [skiff.Session.Resume].
func (c *Client) Resume(idOrName string) error {
	return c.do(request{Method: "Resume", Text: idOrName})
}

// Turns is [skiff.Session.Turns].
func (c *Client) Turns(ctx context.Context) ([]skiff.Turn, error) {
	return call[[]skiff.Turn](ctx, c.job, request{Method: "Turns"})
}

// PreviewRewind is [skiff.Session.PreviewRewind].
func (c *Client) PreviewRewind(ctx context.Context, turn string) (message.Changes, error) {
	return call[message.Changes](ctx, c.job, request{Method: "PreviewRewind", Text: turn})
}

// Rewind is [skiff.Session.Rewind].
func (c *Client) Rewind(ctx context.Context, r skiff.Rewind) (message.Changes, error) {
	return call[message.Changes](ctx, c.job, request{Method: "Rewind", Rewind: r})
}

// UndoRewind is [skiff.Session.UndoRewind].
func (c *Client) UndoRewind(ctx context.Context) (message.Changes, error) {
	return call[message.Changes](ctx, c.job, request{Method: "UndoRewind"})
}

// Uncommitted is [skiff.Session.Uncommitted].
func (c *Client) Uncommitted(ctx context.Context) (message.Changes, error) {
	return call[message.Changes](ctx, c.job, request{Method: "Uncommitted"})
}

// Tasks is [skiff.Session.Tasks].
func (c *Client) Tasks() []message.Task { return get[[]message.Task](c, request{Method: "Tasks"}) }

// StopTask is [skiff.Session.StopTask].
func (c *Client) StopTask(id string) error { return c.do(request{Method: "StopTask", Text: id}) }

// Background is [skiff.Session.Background].
func (c *Client) Background() bool { return get[bool](c, request{Method: "Background"}) }
