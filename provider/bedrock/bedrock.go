// Package bedrock is the provider for Claude on Amazon Bedrock.
//
// The credential is the first of: a Bedrock API key, [Config.Credentials], the
// access key in [Config.Env], the web identity in it, and AWS's own chain for
// the profile (keys, roles, SSO, credential_process, container, instance).
//
// The AWS SDK still reads the process's own environment for a container's
// credentials (AWS_CONTAINER_*), the home folder of the SSO and login caches,
// the environment of a credential_process, and its own options, such as
// AWS_ENDPOINT_URL and AWS_CA_BUNDLE. Where no profile is named and there is no
// default one, it also takes the process's profile, keys and web identity.
package bedrock

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"strings"

	"github.com/skiff/skiff/internal/cloud"
	"github.com/skiff/skiff/internal/endpoint"
	"github.com/skiff/skiff/internal/transport"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	name = "bedrock"
	// version is the one that every model takes.
	version = "bedrock-2023-05-31"
)

// A Provider streams replies from Bedrock. It is safe for concurrent use.
type Provider struct {
	baseURL  string
	client   *cloud.Client
	accounts *endpoint.Cache[account]
}

// New returns a provider. It looks for no credential until the first request.
func New(config Config) (*Provider, error) {
	config.Client = cmp.Or(config.Client, transport.Direct())
	limits := transport.Limits{FirstByte: config.FirstByteTimeout, Idle: config.IdleTimeout}
	client, err := cloud.NewClient(name, cloud.Settings{Header: config.Header, Client: config.Client, Limits: limits})
	if err = cmp.Or(config.check(), err); err != nil {
		return nil, err
	}
	return &Provider{
		baseURL:  strings.TrimRight(config.BaseURL, "/"),
		client:   client,
		accounts: endpoint.NewCache(config.findAccount),
	}, nil
}

// Name returns "bedrock".
func (*Provider) Name() string { return name }

// Close closes idle connections. The provider remains usable.
func (p *Provider) Close() { p.client.Close() }

// Stream implements [provider.Provider]. An id such as claude-sonnet-5-6 becomes
// the inference profile for the region; any other is sent as it is. An error is
// a [*provider.Error], unless ctx has ended, in which case it wraps ctx's.
func (p *Provider) Stream(ctx context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	return p.client.Stream(ctx, req, p.prepare)
}

func (p *Provider) prepare(ctx context.Context, model string, body []byte) (*cloud.Call, error) {
	body, err := cloud.Rewrite(body, version, "model", "stream")
	if err != nil {
		return nil, err
	}
	a, err := p.accounts.Get(ctx)
	if err != nil {
		return nil, err
	}
	model = modelID(model, a.region)
	base := cmp.Or(p.baseURL, "https://bedrock-runtime."+a.region+".amazonaws.com")
	req, err := p.client.NewRequest(ctx, base+"/model/"+url.PathEscape(model)+"/invoke-with-response-stream", body)
	if err != nil {
		return nil, err
	}
	if err := a.authorize(req, body); err != nil {
		p.accounts.Forget(a)
		return nil, err
	}
	return &cloud.Call{Request: req, Reframe: reframe, Classify: func(f provider.Fault) *provider.Error {
		e := classify(f, a, model)
		if e.Kind == provider.Authentication {
			p.accounts.Forget(a)
		}
		return e
	}}, nil
}

// modelID returns an inference profile, without which Bedrock serves no recent
// model. One for a geography keeps the conversation within it.
func modelID(id, region string) string {
	id, date, plain := cloud.Snapshot(id)
	switch {
	case !plain:
		return id
	case date != "":
		id += "-" + date + "-v1:0"
	case id == "claude-opus-4-6":
		id += "-v1"
	}
	for _, geography := range []string{"us-gov", "us", "eu"} {
		if strings.HasPrefix(region, geography+"-") {
			return geography + ".anthropic." + id
		}
	}
	return "global.anthropic." + id
}
