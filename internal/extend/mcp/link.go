package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// lastHandshake is the newest version of the protocol that begins with
	// initialize. It goes first because older servers may hang or crash on the
	// probe with which later versions begin.
	lastHandshake = "2025-11-25"

	farewellTime = 500 * time.Millisecond
	relistPause  = 100 * time.Millisecond
)

var (
	errReplaced = errors.New("it was reconnected")
	errDisabled = errors.New("it is disabled; use /mcp enable, or take it out of disabledMcpjsonServers or disabledMcpServers")
)

// A link is one connection to a server, or the attempt at one.
type link struct {
	*client
	session *sdk.ClientSession // set once ready is closed
	release func()             // frees what the transport holds

	// life ends, with the reason, when the link is of no more use. wire ends a
	// little later, which leaves time to take leave of the server.
	life, wire context.Context
	end        context.CancelCauseFunc
	cut        context.CancelFunc

	ready   chan struct{} // closed when its tools can be called
	settled chan struct{} // closed when all is listed, or it has failed
	gone    chan struct{} // closed when nothing is left of it
	changed chan struct{} // holds a value when a list is out of date
}

func newLink(c *client) *link {
	l := &link{
		client: c, release: func() {},
		ready: make(chan struct{}), settled: make(chan struct{}), gone: make(chan struct{}), changed: make(chan struct{}, 1),
	}
	l.life, l.end = context.WithCancelCause(c.hub.life)
	l.wire, l.cut = context.WithCancel(context.Background())
	return l
}

// run is the link's whole life, which begins when the last one is gone.
func (l *link) run(last *link) {
	defer close(l.gone)
	defer l.close()
	if last != nil {
		<-last.gone
	}
	if err := l.open(); err != nil {
		l.end(err)
		if err = context.Cause(l.life); last == nil && !errors.Is(err, errReplaced) && !errors.Is(err, errDisabled) {
			l.hub.warn(l.explain(err).Error())
		}
		close(l.settled)
		return
	}
	close(l.ready)
	l.listPrompts()
	close(l.settled)
	l.followChanges()
}

func (l *link) open() error {
	if err := l.life.Err(); err != nil {
		return err
	}
	timer := time.AfterFunc(l.hub.connectTime, func() { l.end(tooSlow(l.hub.connectTime, "MCP_TIMEOUT")) })
	defer timer.Stop()
	defer context.AfterFunc(l.life, l.cut)()

	err := l.connect(lastHandshake)
	if refusesHandshake(err) && l.Type != Hosted {
		l.release()
		err = l.connect("")
	}
	if err != nil {
		return err
	}
	l.hub.running.Go(func() { l.end(cmp.Or(l.session.Wait(), errors.New("it closed the connection"))) })
	return l.listTools()
}

func refusesHandshake(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && slices.Contains([]int64{
		sdk.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams,
	}, refusal.Code)
}

func (l *link) connect(version string) error {
	transport, err := l.dial()
	if err != nil {
		return err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "skiff", Version: l.hub.opts.Version}, &sdk.ClientOptions{
		Capabilities:                &sdk.ClientCapabilities{RootsV2: &sdk.RootCapabilities{}}, //nolint:staticcheck // as below
		ElicitationHandler:          l.elicit,
		ProgressNotificationHandler: l.progress,
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { offerTo(l.changed, struct{}{}) },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { offerTo(l.changed, struct{}{}) },
	})
	client.AddReceivingMiddleware(survive)
	client.AddSendingMiddleware(survive)
	root := url.URL{Scheme: "file", Path: filepath.ToSlash(l.hub.opts.Dir)}
	client.AddRoots(&sdk.Root{URI: root.String()}) //nolint:staticcheck // servers in use still ask for roots
	l.session, err = client.Connect(l.wire, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	return err
}

// survive keeps a message that the SDK trips over from ending the process.
func survive(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (result sdk.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				result = nil
				err = fmt.Errorf("a malformed message for %s: %v", method, cause)
			}
		}()
		return next(ctx, method, req)
	}
}

func (l *link) dial() (sdk.Transport, error) {
	switch {
	case l.Dial != nil:
		return l.Dial(l.wire)
	case l.Type == Hosted:
		return newRelay(l.wire, l.Name, l.hub.opts)
	case l.Type == Stdio:
		p, err := startProcess(l.Server, l.hub.opts)
		if err != nil {
			return nil, err
		}
		l.release = p.stop
		return newPipes(p, l.end), nil
	}
	w, err := newWeb(l.wire, l.Server, l.hub.opts)
	if err != nil {
		return nil, err
	}
	l.release = w.base.CloseIdleConnections
	return w.transport(), nil
}

func (l *link) followChanges() {
	for {
		select {
		case <-l.life.Done():
			return
		case <-l.changed:
		}
		_ = l.listTools() // the last list stands
		l.listPrompts()
		select {
		case <-l.life.Done():
		case <-time.After(relistPause):
		}
	}
}

// send makes one request. unheard means that it never reached a session.
func (l *link) send(ctx context.Context, request func(context.Context, *sdk.ClientSession) error) (unheard bool, err error) {
	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.wire, cancel)()

	switch err = request(sending, l.session); {
	case err == nil:
		return false, nil
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case errors.Is(err, errSessionLost), errors.Is(err, errNeedsAuth):
		l.end(err)
		return errors.Is(err, errSessionLost), err
	case errors.Is(err, sdk.ErrConnectionClosed):
		// A server can also answer with this error's code, and then lives on.
		select {
		case <-l.life.Done():
			unheard = true
		case <-time.After(farewellTime):
		}
	}
	return unheard, cmp.Or(context.Cause(l.life), err)
}

func (l *link) close() {
	defer l.cut()
	if l.session != nil {
		timer := time.AfterFunc(farewellTime, l.cut)
		defer timer.Stop()
		if l.Type == Stdio {
			l.release() // the session waits for calls, which end with the process
		}
		_ = l.session.Close()
	}
	l.release()
}

// offerTo puts a value in a channel that holds one, in place of any other.
func offerTo[T any](c chan T, value T) {
	for {
		select {
		case c <- value:
			return
		default:
		}
		select {
		case <-c:
		default:
		}
	}
}
