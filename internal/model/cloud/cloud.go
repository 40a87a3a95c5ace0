// Package cloud is what the clouds that serve Claude have in common: they speak
// the Messages API behind addresses, credentials and errors of their own.
package cloud

import (
	"bytes"
	"context"
	"iter"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/model/claudewire"
	"github.com/skiff/skiff/internal/model/endpoint"
	"github.com/skiff/skiff/internal/model/transport"
	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// FetchTime is the longest wait for a credential.
const FetchTime = time.Minute

// A Call is one attempt, ready to send.
type Call struct {
	Request *http.Request
	// Reframe, if set, turns the response into one of the Messages API.
	Reframe func(*http.Response)
	// Classify knows the cloud's errors, and the credential that Request holds.
	Classify func(provider.Fault) *provider.Error
}

// A PrepareFunc makes a call from a message, which it may change.
type PrepareFunc func(ctx context.Context, m *Message) (*Call, error)

// A Client sends calls to one cloud.
type Client struct {
	name   string
	guard  *transport.Guard
	header http.Header

	refusals wire.Refusals
}

// NewClient returns the client of the provider with the given name.
func NewClient(name string, s Settings) (*Client, error) {
	given, err := endpoint.CheckHeader(s.Header)
	if err != nil {
		return nil, err
	}
	header := http.Header{"User-Agent": {"skiff"}, "Content-Type": {"application/json"}}
	maps.Copy(header, given)
	return &Client{name: name, guard: transport.NewGuard(s.Client, s.Limits), header: header}, nil
}

// Close closes idle connections.
func (c *Client) Close() { c.guard.CloseIdleConnections() }

// NewRequest returns a POST of m with c's headers.
func (c *Client) NewRequest(ctx context.Context, address string, m *Message) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(m.Body))
	if err != nil {
		return nil, provider.Classify(provider.Fault{Type: "invalid_request_error", Text: "the request has no valid address"})
	}
	maps.Copy(req.Header, c.header)
	addBetas(req.Header, m.Betas)
	return req, nil
}

// Stream does the work of [provider.Provider.Stream].
func (c *Client) Stream(ctx context.Context, req *provider.Request, prepare PrepareFunc) iter.Seq2[message.Delta, error] {
	attempt := func(optional *wire.Optional, yield func(message.Delta) bool) error {
		return c.attempt(ctx, req, optional, prepare, yield)
	}
	return wire.Stream(ctx, func(yield func(message.Delta) bool) error {
		return c.refusals.Send(req, func(d message.Delta) bool {
			if d.Reply != nil {
				d.Reply.Provider = c.name
			}
			return yield(d)
		}, attempt)
	})
}

func (c *Client) attempt(ctx context.Context, req *provider.Request, optional *wire.Optional, prepare PrepareFunc, yield func(message.Delta) bool) error {
	plain := *req
	plain.TaskBudget = 0 // Its beta is documented only for Anthropic's own service.
	body, betas, err := claudewire.Encode(nil, &plain, optional, nil)
	if err != nil {
		return err
	}
	call, err := prepare(ctx, &Message{Model: req.Model.ID, Body: body, Betas: betas, Warn: req.Warn})
	if err != nil {
		return err
	}
	res, err := c.guard.Do(call.Request) //nolint:bodyclose // it is closed below, once reframed
	fault := &provider.Fault{Err: err}
	if err == nil {
		if call.Reframe != nil {
			call.Reframe(res)
		}
		stream := res.Body
		defer stream.Close()
		fault = claudewire.Decode(ctx, func() { _ = stream.Close() }, res, req.Model.ID, optional, yield)
		if fault == nil {
			return nil
		}
	}
	fault.Credential.Secrets = endpoint.Secrets(call.Request.Header, func(name string) bool {
		return name == "Content-Type" || name == "X-Amz-Date" || name == "X-Goog-User-Project" || strings.HasPrefix(name, "Anthropic-")
	})
	return call.Classify(*fault)
}

// NoCredential returns the error for a credential that cannot be had.
func NoCredential(cause, remedy string, secrets ...string) *provider.Error {
	e := provider.Classify(provider.Fault{Type: "authentication_error", Text: cause, Credential: provider.Credential{Secrets: secrets}})
	e.Remedy = remedy
	return e
}
