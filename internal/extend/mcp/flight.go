package mcp

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

const (
	silenceTime   = 10 * time.Minute // ends a call for which the user set no limit
	progressPause = 50 * time.Millisecond
	maxQuestions  = 16 // that one call may have waiting
)

// A flight is a call under way, as the server's own messages reach it.
type flight struct {
	token     string
	progress  chan string // the latest
	questions chan question
	landed    chan struct{}
}

type question struct {
	ctx    context.Context
	params *sdk.ElicitParams
	answer chan *sdk.ElicitResult
}

type flightKey struct{}

// attend makes a request, and meanwhile passes on its progress and questions.
func (c *client) attend(ctx context.Context, call *tool.Call, request func(ctx context.Context, session *sdk.ClientSession, token string) error) (err error) {
	f := &flight{rand.Text(), make(chan string, 1), make(chan question, maxQuestions), make(chan struct{})}
	defer c.track(f)()
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, flightKey{}, f))
	go func() {
		defer close(f.landed)
		defer cancel(nil)
		err = c.use(ctx, func(ctx context.Context, session *sdk.ClientSession) error { return request(ctx, session, f.token) })
	}()

	limit, setting := c.callLimit()
	timer := time.AfterFunc(limit, func() { cancel(tooSlow(limit, setting)) })
	defer timer.Stop()
	deadline := time.Now().Add(limit)
	allow := func(d time.Duration) {
		deadline = time.Now().Add(d)
		timer.Reset(d)
	}
	for {
		select {
		case <-f.landed:
			return err
		case latest := <-f.progress:
			if c.Timeout <= 0 && c.hub.callTime == 0 {
				allow(limit)
			}
			call.Progress(message.Progress{Text: latest})
			select {
			case <-f.landed:
			case <-time.After(progressPause):
			}
		case q := <-f.questions:
			timer.Stop() // the user's time is not the server's
			left := time.Until(deadline)
			asking, stop := context.WithCancel(ctx)
			unhook := context.AfterFunc(q.ctx, stop)
			q.answer <- interview(asking, call, c.Name, q.params)
			unhook()
			stop()
			allow(left)
		}
	}
}

func (c *client) callLimit() (limit time.Duration, setting string) {
	switch {
	case c.Timeout > 0:
		return time.Duration(min(c.Timeout, 1<<31) * float64(time.Millisecond)), `its "timeout"`
	case c.hub.callTime > 0:
		return c.hub.callTime, "MCP_TOOL_TIMEOUT"
	}
	return silenceTime, "MCP_TOOL_TIMEOUT"
}

func (c *client) track(f *flight) (untrack func()) {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	c.flights = append(c.flights, f)
	return func() {
		c.hub.mu.Lock()
		defer c.hub.mu.Unlock()
		c.flights = slices.DeleteFunc(c.flights, func(other *flight) bool { return other == f })
	}
}

// flight returns the newest call that matches, or nil.
func (c *client) flight(matches func(*flight) bool) *flight {
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	for _, f := range slices.Backward(c.flights) {
		if matches(f) {
			return f
		}
	}
	return nil
}

func (c *client) progress(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
	p := req.Params
	f := c.flight(func(f *flight) bool { return p.ProgressToken == f.token })
	if f == nil {
		return
	}
	count := fmt.Sprintf("%.10g", p.Progress)
	if p.Total > 0 {
		count += fmt.Sprintf("/%.10g", p.Total)
	}
	offerTo(f.progress, strings.TrimSpace(count+" "+plain.Clip(p.Message, maxTextBytes)))
}

// elicit hands a server's question to a call, which alone has a way to the user.
// Older versions of the protocol do not say which call it is about.
func (c *client) elicit(ctx context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	own, known := ctx.Value(flightKey{}).(*flight)
	f := c.flight(func(f *flight) bool { return !known || f == own })
	if f == nil {
		return &sdk.ElicitResult{Action: declined}, nil
	}
	q := question{ctx, req.Params, make(chan *sdk.ElicitResult, 1)}
	select {
	case f.questions <- q:
	default:
		return &sdk.ElicitResult{Action: declined}, nil
	}
	select {
	case result := <-q.answer:
		return result, nil
	case <-f.landed:
	case <-ctx.Done():
	}
	return &sdk.ElicitResult{Action: dismissed}, nil
}
