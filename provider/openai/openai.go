// Package openai is the provider for OpenAI's two protocols, Responses and Chat
// Completions, and for the many servers that speak them.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/skiff/skiff/internal/endpoint"
	"github.com/skiff/skiff/internal/transport"
	"github.com/skiff/skiff/internal/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Provider streams replies from one server. It is safe for concurrent use.
type Provider struct {
	name     string
	protocol Protocol
	server   Server
	quirks   quirks
	// format names all that the encoding of a message depends on.
	format string

	base       *url.URL
	header     http.Header
	credential provider.Credential
	guard      *transport.Guard

	// unverified is set once OpenAI has refused this account summaries of reasoning.
	unverified atomic.Bool
}

// New returns a provider. It makes no connection.
func New(config Config) (*Provider, error) {
	p := &Provider{name: cmp.Or(config.Name, "openai"), protocol: cmp.Or(config.Protocol, Responses)}
	if p.protocol != Responses && p.protocol != Chat {
		return nil, fmt.Errorf("the protocol %q is unknown; use %q or %q", p.protocol, Responses, Chat)
	}
	var err error
	if p.base, err = endpoint.ParseOpenAIURL("the base URL of "+p.name, config.BaseURL); err != nil {
		return nil, err
	}
	p.server = cmp.Or(config.Server, serverAt(p.base.Hostname()))
	if p.quirks, err = p.server.quirks(); err != nil {
		return nil, err
	}
	p.format = string(p.protocol) + " for " + string(p.server)
	config.APIKey = strings.TrimSpace(config.APIKey)
	if p.header, err = config.header(); err != nil {
		return nil, err
	}
	p.credential = config.credential(p.base)
	client := cmp.Or(config.Client, transport.Direct())
	p.guard = transport.NewGuard(client, transport.Limits{FirstByte: config.FirstByteTimeout, Idle: config.IdleTimeout})
	return p, nil
}

// Name returns [Config.Name].
func (p *Provider) Name() string { return p.name }

// Close closes idle connections. The provider remains usable.
func (p *Provider) Close() { p.guard.CloseIdleConnections() }

// Stream implements [provider.Provider]. An error is a [*provider.Error], unless
// ctx has ended, in which case it wraps ctx's.
func (p *Provider) Stream(ctx context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	return wire.Stream(ctx, func(yield func(message.Delta) bool) error { return p.attempt(ctx, req, yield) })
}

// attempt returns nil once yield has returned false.
func (p *Provider) attempt(ctx context.Context, req *provider.Request, yield func(message.Delta) bool) error {
	out := &emitter{yield: yield, reply: message.Reply{Provider: p.name, Model: req.Model.ID}}
	path, encode, d := "responses", p.encodeResponses, decoder(newResponsesDecoder(out, req.MaxTokens))
	if p.protocol == Chat {
		path, encode, d = "chat/completions", p.encodeChat, newChatDecoder(out, req.Tools)
	}
	body, err := encode(req)
	if err != nil {
		return p.classify(invalid("cannot encode the request: " + err.Error()))
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	res, err := p.send(ctx, p.base.JoinPath(path), body)
	if err != nil {
		return p.classify(broken(err))
	}
	defer res.Body.Close()
	if !wire.IsStream(res) {
		return p.refusal(res, wire.ReadPage(res.Body, cancel), "a stream of events")
	}

	out.reply.RequestID = res.Header.Get("X-Request-Id")
	if f := out.run(ctx, res.Body, d); f != nil {
		return p.classify(f)
	}
	if out.complete {
		wire.Drain(res.Body, cancel)
	}
	return nil
}

// send posts body, or gets the address if body is nil.
func (p *Provider) send(ctx context.Context, address *url.URL, body []byte) (*http.Response, error) {
	method, header := http.MethodGet, p.header.Clone()
	if body != nil {
		method = http.MethodPost
		header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), "application/json"))
	}
	req, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	return p.guard.Do(req)
}
