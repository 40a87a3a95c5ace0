// Package vertex is the provider for Claude on Google Cloud's Vertex AI.
//
// The credential is the first of: [Config.TokenSource], the file that
// GOOGLE_APPLICATION_CREDENTIALS names, the one that `gcloud auth
// application-default login` writes, and the machine's own service account.
//
// Google's libraries still read the process's own environment for
// GCE_METADATA_HOST, and for what a federated (external_account) credential
// needs: AWS's variables, GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES and the
// environment of the program that it runs.
package vertex

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/cloud"
	"github.com/skiff/skiff/internal/model/transport"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	name = "vertex"
	// version is the one that every model takes.
	version = "vertex-2023-10-16"
)

// A Provider streams replies from Vertex AI. It is safe for concurrent use.
type Provider struct {
	config   *Config
	client   *cloud.Client
	accounts *cloud.Accounts[account]
}

// New returns a provider. It looks for no credential until the first request.
func New(config Config) (*Provider, error) {
	config.Region = cmp.Or(config.Region, globalRegion)
	config.Client = cmp.Or(config.Client, transport.Direct())
	limits := transport.Limits{FirstByte: config.FirstByteTimeout, Idle: config.IdleTimeout}
	client, err := cloud.NewClient(name, cloud.Settings{Header: config.Header, Client: config.Client, Limits: limits})
	if err = cmp.Or(config.check(), err); err != nil {
		return nil, err
	}
	var refresh cloud.Refresh
	if !config.SkipAuth {
		refresh = cloud.Refresh{Setting: "gcpAuthRefresh", Command: config.AuthRefresh, Env: config.Env}
	}
	return &Provider{config: &config, client: client, accounts: cloud.NewAccounts(config.findAccount, refresh)}, nil
}

// Name returns "vertex".
func (*Provider) Name() string { return name }

// Close closes idle connections. The provider remains usable.
func (p *Provider) Close() { p.client.Close() }

// Stream implements [provider.Provider]. An id of Anthropic's own is given the
// date that Vertex AI needs, if any; any other is sent as it is. An error is a
// [*provider.Error], unless ctx has ended, in which case it wraps ctx's.
func (p *Provider) Stream(ctx context.Context, req *provider.Request) iter.Seq2[message.Delta, error] {
	return p.client.Stream(ctx, req, p.prepare)
}

func (p *Provider) prepare(ctx context.Context, m *cloud.Message) (*cloud.Call, error) {
	if err := m.Rewrite(version, "model"); err != nil {
		return nil, err
	}
	a, err := p.accounts.Get(ctx, m.Warn)
	if err != nil {
		return nil, err
	}
	if a.project == "" {
		return nil, cloud.NoCredential("no Google Cloud project is named", "set ANTHROPIC_VERTEX_PROJECT_ID")
	}
	model := m.Model
	if id, date, _ := cloud.Snapshot(model); date != "" {
		model = id + "@" + date
	}
	region := p.config.regionOf(model)
	address := fmt.Sprintf("%s/projects/%s/locations/%s/publishers/anthropic/models/%s:streamRawPredict",
		p.config.endpoint(region), url.PathEscape(a.project), region, url.PathEscape(model))
	req, err := p.client.NewRequest(ctx, address, m)
	if err != nil {
		return nil, err
	}
	a.authorize(req)
	return &cloud.Call{Request: req, Classify: func(f provider.Fault) *provider.Error { return p.classify(f, a, model) }}, nil
}

func (p *Provider) classify(f provider.Fault, a *account, model string) *provider.Error {
	region := p.config.regionOf(model)
	if strings.HasPrefix(f.Text, "[") { // Google's own errors come in a list
		f.Text = cmp.Or(gjson.Get(f.Text, "0.error.message").Str, f.Text)
	}
	f.Credential.Refreshable = a.token != nil
	e := provider.Classify(f)
	switch e.Kind {
	case provider.Authentication:
		p.accounts.Refuse(a)
		e.Remedy = a.remedy
	case provider.Permission:
		e.Remedy = fmt.Sprintf("check that the project %q has the Vertex AI API enabled, and that you have roles/aiplatform.user in it", a.project)
	case provider.UnknownModel:
		e.Remedy = fmt.Sprintf("enable %q in the project's Model Garden, and check that its region (%s) offers it; CLOUD_ML_REGION sets that", model, region)
	case provider.RateLimit:
		e.Remedy = fmt.Sprintf("wait, or raise the project's quota for %q in %s", model, region)
	default:
	}
	return e
}
