// Package anthropic is the provider for the Anthropic Messages API, and for
// gateways that speak it.
package anthropic

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/skiff/skiff/internal/model/claudewire"
	"github.com/skiff/skiff/internal/model/endpoint"
	"github.com/skiff/skiff/internal/model/transport"
	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	serviceVersion = "2026-10-21"
	gatewayVersion = "2023-06-01"
)

// A Provider streams replies from one service. It is safe for concurrent use.
type Provider struct {
	guard *transport.Guard
	keys  *keyring
	base  *url.URL
	// standard is sent unless the key or header, which is the user's, says otherwise.
	standard, header http.Header
	// room is the memory of an earlier request, which would be half of all garbage.
	room     spareRoom
	refusals wire.Refusals
}

// New returns a provider. It makes no connection, and does not call KeyFunc.
func New(config Config) (*Provider, error) {
	base, err := parseBaseURL("the base URL", config.BaseURL)
	if err != nil {
		return nil, err
	}
	gateway := !strings.EqualFold(base.Hostname(), serviceHost)
	header, err := endpoint.CheckHeader(config.Header)
	if err != nil {
		return nil, err
	}
	keys, err := newKeyring(config, header, gateway)
	if err != nil {
		return nil, err
	}
	client := cmp.Or(config.Client, transport.Direct())
	guard := transport.NewGuard(client, transport.Limits{FirstByte: config.FirstByteTimeout, Idle: config.IdleTimeout})
	standard := http.Header{
		"Accept": {"application/json"}, "Content-Type": {"application/json"},
		"Anthropic-Version": {serviceVersion}, "User-Agent": {cmp.Or(config.UserAgent, "skiff")},
	}
	if gateway {
		standard.Set("Anthropic-Version", gatewayVersion)
	}
	return &Provider{guard: guard, keys: keys, base: base, standard: standard, header: header}, nil
}

// Name returns "anthropic".
func (*Provider) Name() string { return claudewire.Provider }

// Close closes idle connections. The provider remains usable.
func (p *Provider) Close() { p.guard.CloseIdleConnections() }

// Stream implements [provider.Provider]. An error is a [*provider.Error], unless
// ctx has ended, in which case it wraps ctx's.
func (p *Provider) Stream(ctx context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	return wire.Stream(ctx, func(yield func(message.Delta) bool) error { return p.send(ctx, req, nil, yield) })
}

// send returns nil once yield has returned false. search is nil, or the [searchTool].
func (p *Provider) send(ctx context.Context, req *provider.Request, search any, yield func(message.Delta) bool) error {
	return p.refusals.Send(req, yield, func(optional *wire.Optional, yield func(message.Delta) bool) error {
		return p.attempt(ctx, req, optional, search, yield)
	})
}

func (p *Provider) attempt(ctx context.Context, req *provider.Request, optional *wire.Optional, search any, yield func(message.Delta) bool) error {
	room := p.room.take()
	body, betas, err := claudewire.Encode(*room, req, optional, search)
	if err != nil {
		return err
	}
	key, err := p.keys.get(ctx)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	res, err := p.post(ctx, body, key, betas)
	if err != nil {
		return p.classify(&provider.Fault{Err: err}, key)
	}
	defer res.Body.Close()
	if fault := claudewire.Decode(ctx, cancel, res, req.Model.ID, optional, yield); fault != nil {
		return p.classify(fault, key)
	}
	*room = body // a service that has replied to a request has read all of it
	p.room.put(room)
	return nil
}

func (p *Provider) classify(fault *provider.Fault, key *key) *provider.Error {
	fault.Credential = key.credential
	e := provider.Classify(*fault)
	if e.Kind == provider.Authentication {
		p.keys.reject(key)
	}
	return e
}

// post does without the SDK's client, which would add 6 MB to the binary and have
// nothing to do: the body is encoded already, and keys and retries are handled here.
func (p *Provider) post(ctx context.Context, body []byte, key *key, betas []string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.base.JoinPath("v1/messages").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = p.headerWith(key)
	if betas != nil {
		req.Header.Set("Anthropic-Beta", strings.Join(append(betas, p.header.Values("Anthropic-Beta")...), ","))
	}
	return p.guard.Do(req)
}

func (p *Provider) headerWith(key *key) http.Header {
	header := p.standard.Clone()
	maps.Copy(header, key.header)
	maps.Copy(header, p.header)
	return header
}
