package bedrock

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/skiff/skiff/internal/cloud"
	"github.com/skiff/skiff/internal/endpoint"
	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/provider"
)

// Config holds the options of a [Provider]. None is required.
type Config struct {
	// Region defaults to the profile's, and then to us-east-1.
	Region string
	// BearerToken is a Bedrock API key.
	BearerToken string
	// Credentials replaces AWS's chain. It is asked again when what it gave has
	// expired or been refused.
	Credentials aws.CredentialsProvider
	// SkipAuth sends no AWS credential, for a gateway that adds its own.
	SkipAuth bool
	// Env, a list of NAME=value, guides the chain: HOME, AWS_PROFILE,
	// AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE, AWS_ACCESS_KEY_ID,
	// AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, AWS_WEB_IDENTITY_TOKEN_FILE,
	// AWS_ROLE_ARN, AWS_ROLE_SESSION_NAME and AWS_EC2_METADATA_DISABLED.
	Env []string

	// BaseURL is the address of a gateway or a private endpoint, without /model.
	BaseURL string
	// Header is sent with each request.
	Header http.Header
	// Client defaults to one without a proxy. It fetches credentials too, except
	// from a container's agent or where AWS is given a bundle of certificates.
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

// ConfigFromEnv reads env, a list of NAME=value: AWS_REGION, AWS_DEFAULT_REGION,
// AWS_BEARER_TOKEN_BEDROCK, ANTHROPIC_BEDROCK_BASE_URL,
// CLAUDE_CODE_SKIP_BEDROCK_AUTH, and the timeouts, proxies and certificates that
// package anthropic takes. Of ANTHROPIC_CUSTOM_HEADERS, a base URL gets all, and
// AWS itself only X-Amzn-*.
func ConfigFromEnv(env []string) (Config, error) {
	s, err := cloud.SettingsFrom(env, "ANTHROPIC_BEDROCK_BASE_URL", "X-Amzn-")
	if err != nil {
		return Config{}, err
	}
	return Config{
		Region:           strings.ToLower(cloud.First(env, "AWS_REGION", "AWS_DEFAULT_REGION")),
		BearerToken:      cloud.First(env, "AWS_BEARER_TOKEN_BEDROCK"),
		SkipAuth:         environ.Env(env).Bool("CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
		Env:              env,
		BaseURL:          s.BaseURL,
		Header:           s.Header,
		Client:           s.Client,
		FirstByteTimeout: s.Limits.FirstByte,
		IdleTimeout:      s.Limits.Idle,
	}, nil
}

func (c Config) check() error {
	if !endpoint.IsToken(c.BearerToken) {
		return errors.New("AWS_BEARER_TOKEN_BEDROCK holds a space or a character that no key has; copy it again")
	}
	return cmp.Or(cloud.CheckBaseURL("the base URL", c.BaseURL), checkRegion(c.Region))
}

const defaultRegion = "us-east-1"

func checkRegion(region string) error { return cloud.CheckRegion(region, "AWS_REGION", defaultRegion) }
