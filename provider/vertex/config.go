package vertex

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/skiff/skiff/internal/cloud"
	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/provider"
)

const globalRegion = "global"

// Config holds the options of a [Provider]. None is required.
type Config struct {
	// Region defaults to "global".
	Region string
	// Project defaults to that of the credential.
	Project string
	// TokenSource replaces Google's chain. It is asked again when its token has
	// expired or been refused.
	TokenSource oauth2.TokenSource
	// SkipAuth sends no Google credential, for a gateway that adds its own.
	SkipAuth bool
	// Env, a list of NAME=value, guides the chain: GOOGLE_APPLICATION_CREDENTIALS,
	// CLOUDSDK_CONFIG, and HOME or on Windows APPDATA.
	Env []string

	// BaseURL is a gateway's address up to /projects. A bare host is given /v1.
	BaseURL string
	// Header is sent with each request.
	Header http.Header
	// Client defaults to one without a proxy. It fetches credentials too.
	Client *http.Client
	// FirstByteTimeout is the wait for a reply to begin, by default 10 minutes.
	// IdleTimeout is the longest silence within it, by default 5 minutes.
	FirstByteTimeout, IdleTimeout time.Duration
}

// FromEnv returns the [*Provider] that [ConfigFromEnv] describes. It has the form
// that skiff.Options.Providers takes.
func FromEnv(env []string) (provider.Provider, error) {
	config, err := ConfigFromEnv(env)
	if err != nil {
		return nil, err
	}
	p, err := New(config)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// ConfigFromEnv reads env, a list of NAME=value: CLOUD_ML_REGION,
// ANTHROPIC_VERTEX_PROJECT_ID (or else GOOGLE_CLOUD_PROJECT or GCLOUD_PROJECT),
// ANTHROPIC_VERTEX_BASE_URL, CLAUDE_CODE_SKIP_VERTEX_AUTH, and the timeouts,
// proxies and certificates that package anthropic takes. Of
// ANTHROPIC_CUSTOM_HEADERS, a base URL gets all, and Google itself only
// X-Vertex-*.
func ConfigFromEnv(env []string) (Config, error) {
	s, err := cloud.SettingsFrom(env, "ANTHROPIC_VERTEX_BASE_URL", "X-Vertex-")
	if err != nil {
		return Config{}, err
	}
	return Config{
		Region:           strings.ToLower(cloud.First(env, "CLOUD_ML_REGION")),
		Project:          cloud.First(env, "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"),
		SkipAuth:         environ.Env(env).Bool("CLAUDE_CODE_SKIP_VERTEX_AUTH"),
		Env:              env,
		BaseURL:          s.BaseURL,
		Header:           s.Header,
		Client:           s.Client,
		FirstByteTimeout: s.Limits.FirstByte,
		IdleTimeout:      s.Limits.Idle,
	}, nil
}

func (c Config) check() error {
	return cmp.Or(cloud.CheckBaseURL("the base URL", c.BaseURL), cloud.CheckRegion(c.Region, "CLOUD_ML_REGION", "global or us-east5"))
}

func (c Config) endpoint() string {
	switch base := strings.TrimRight(c.BaseURL, "/"); {
	case strings.Count(base, "/") > len("//"):
		return base
	case base != "":
		return base + "/v1"
	case c.Region == globalRegion:
		return "https://aiplatform.googleapis.com/v1"
	case c.Region == "us", c.Region == "eu":
		return "https://aiplatform." + c.Region + ".rep.googleapis.com/v1"
	}
	return "https://" + c.Region + "-aiplatform.googleapis.com/v1"
}
