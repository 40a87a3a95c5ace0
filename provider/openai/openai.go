// Package openai is the provider for OpenAI's two protocols, Responses and Chat
// Completions, and for the many servers that speak them.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/transport"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// drainTime is the wait for the end of a body whose reply is complete.
const drainTime = 50 * time.Millisecond

// A Provider streams replies from one server. It is safe for concurrent use.
type Provider struct {
	name     string
	protocol Protocol
	server   Server
	quirks   quirks

	base       *url.URL
	header     http.Header
	credential provider.Credential
	guard      *transport.Guard
}

// New returns a provider. It makes no connection.
func New(config Config) (*Provider, error) {
	p := &Provider{name: cmp.Or(config.Name, "openai"), protocol: cmp.Or(config.Protocol, Responses)}
	if p.protocol != Responses && p.protocol != Chat {
		return nil, fmt.Errorf("the protocol %q is unknown; use %q or %q", p.protocol, Responses, Chat)
	}
	var err error
	if p.base, err = parseBaseURL("the base URL of "+p.name, config.BaseURL); err != nil {
		return nil, err
	}
	p.server = cmp.Or(config.Server, serverAt(p.base.Hostname()))
	if p.quirks, err = p.server.quirks(); err != nil {
		return nil, err
	}
	config.APIKey = strings.TrimSpace(config.APIKey)
	if p.header, err = config.header(); err != nil {
		return nil, err
	}
	p.credential = config.credential(p.base)
	client := config.Client
	if client == nil {
		if client, err = transport.Client(nil); err != nil {
			return nil, err
		}
	}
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
	return func(yield func(message.Delta, error) bool) {
		if err := p.attempt(ctx, req, func(d message.Delta) bool { return yield(d, nil) }); err != nil {
			yield(message.Delta{}, unlessStopped(ctx, err))
		}
	}
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the request was stopped: %w", ctx.Err())
	}
	return err
}

var errUnfinished = errors.New("this provider is not finished")

func (*Provider) attempt(context.Context, *provider.Request, func(message.Delta) bool) error {
	return errUnfinished
}

// Models implements [provider.Lister].
func (*Provider) Models(context.Context) ([]provider.Model, error) { return nil, errUnfinished }

// Window implements [provider.Lister].
func (*Provider) Window(context.Context, string) (int, error) { return 0, errUnfinished }
