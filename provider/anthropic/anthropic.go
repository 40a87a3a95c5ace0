// Package anthropic is the provider for the Anthropic Messages API, and for
// gateways that speak it.
package anthropic

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"mime"
	"net/http"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/sjson"

	"github.com/skiff/skiff/internal/transport"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	name           = "anthropic"
	gatewayVersion = "2023-06-01"
	maxRequestBody = 32 << 20
	// drainTime is the wait for the end of a body whose reply is complete.
	drainTime = 50 * time.Millisecond
)

// A Provider streams replies from one service. It is safe for concurrent use.
type Provider struct {
	client sdk.Client
	guard  *transport.Guard
	keys   *keyring
	header http.Header
}

// New returns a provider. It makes no connection, and does not call KeyFunc.
func New(config Config) (*Provider, error) {
	base, err := parseBaseURL("the base URL", config.BaseURL)
	if err != nil {
		return nil, err
	}
	gateway := !strings.EqualFold(base.Hostname(), serviceHost)
	header, err := checkHeader(config.Header)
	if err != nil {
		return nil, err
	}
	keys, err := newKeyring(config, header, gateway)
	if err != nil {
		return nil, err
	}
	client := config.Client
	if client == nil {
		if client, err = transport.Client(nil); err != nil {
			return nil, err
		}
	}
	guard := transport.NewGuard(client, transport.Limits{FirstByte: config.FirstByteTimeout, Idle: config.IdleTimeout})
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(),
		option.WithoutOpenTelemetry(),
		option.WithMaxRetries(0),
		option.WithHTTPClient(guard),
		option.WithBaseURL(base.String()),
		option.WithHeader("User-Agent", cmp.Or(config.UserAgent, "skiff")),
	}
	if gateway {
		options = append(options, option.WithHeader("Anthropic-Version", gatewayVersion))
	}
	return &Provider{client: sdk.NewClient(options...), guard: guard, keys: keys, header: header}, nil
}

// Name returns "anthropic".
func (*Provider) Name() string { return name }

// Close closes idle connections. The provider remains usable.
func (p *Provider) Close() { p.guard.CloseIdleConnections() }

// Stream implements [provider.Provider]. An error is a [*provider.Error], unless
// ctx has ended, in which case it wraps ctx's.
func (p *Provider) Stream(ctx context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	return func(yield func(message.Delta, error) bool) {
		if err := p.attempt(ctx, req, nil, func(d message.Delta) bool { return yield(d, nil) }); err != nil {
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

// attempt returns nil once yield has returned false. A search, if there is one,
// is the request's only tool.
func (p *Provider) attempt(ctx context.Context, req *provider.Request, search *searchTool, yield func(message.Delta) bool) error {
	body, betas, err := encodeChecked(req, search)
	if err != nil {
		return err
	}
	key, err := p.keys.get(ctx)
	if err != nil {
		return err
	}
	fail := func(fault *provider.Fault) error {
		fault.Credential = key.credential
		e := provider.Classify(*fault)
		if e.Kind == provider.Authentication {
			p.keys.reject(key)
		}
		return e
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var res *http.Response
	err = p.client.Post(ctx, "v1/messages", body, &res, option.WithMiddleware(p.setHeaders(key, betas)))
	if res == nil {
		return fail(&provider.Fault{Err: err})
	}
	defer res.Body.Close()
	if fault := readReply(ctx, cancel, res, req.Model.ID, yield); fault != nil {
		return fail(fault)
	}
	return nil
}

// encodeChecked is encodeRequest, refusing what the service would.
func encodeChecked(req *provider.Request, search *searchTool) (body []byte, betas []string, err error) {
	body, betas, err = encodeRequest(req)
	if err == nil && search != nil {
		body, err = sjson.SetBytes(body, "tools.-1", search)
	}
	switch {
	case err != nil:
		return nil, nil, provider.Classify(provider.Fault{Type: "invalid_request_error", Text: "cannot encode the request: " + err.Error()})
	case len(body) > maxRequestBody:
		text := fmt.Sprintf("the request is %.1f MB, and the service takes %d", float64(len(body))/(1<<20), maxRequestBody>>20)
		return nil, nil, provider.Classify(provider.Fault{Type: "request_too_large", Text: text})
	}
	return body, betas, nil
}

// readReply yields what res streams. It calls hangUp to end a read that is not
// worth waiting for.
func readReply(ctx context.Context, hangUp func(), res *http.Response, model string, yield func(message.Delta) bool) *provider.Fault {
	if !isStream(res) {
		defer time.AfterFunc(pageTime, hangUp).Stop()
		return responseFault(res)
	}

	d := newDecoder(model, res.Header.Get("Request-Id"), yield)
	if fault := d.run(ctx, res); fault != nil {
		return fault
	}
	if d.complete {
		// A connection is reused only if its body was read to the end.
		defer time.AfterFunc(drainTime, hangUp).Stop()
		_, _ = io.Copy(io.Discard, res.Body)
	}
	return nil
}

// setHeaders runs last because the SDK adds some of its telemetry as it sends.
func (p *Provider) setHeaders(key *key, betas []string) option.Middleware {
	return func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Stainless-") })
		maps.Copy(req.Header, key.header)
		maps.Copy(req.Header, p.header)
		if betas != nil {
			req.Header.Set("Anthropic-Beta", strings.Join(append(betas, p.header.Values("Anthropic-Beta")...), ","))
		}
		return next(req)
	}
}

// isStream is lenient because some gateways label their events as plain text.
func isStream(res *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(res.Header.Get("Content-Type"))
	return res.StatusCode == http.StatusOK && mediaType != "text/html" && mediaType != "application/json"
}
