package openai

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/model/endpoint"
	"github.com/skiff/skiff/provider"
)

// A Protocol is one of OpenAI's two ways to ask for a reply.
type Protocol string

// The protocols.
const (
	Responses Protocol = "responses" // POST /responses
	Chat      Protocol = "chat"      // POST /chat/completions
)

// Config holds the options of a [Provider]. The zero value is OpenAI's own
// service, without a key.
type Config struct {
	// Name is recorded with each reply. It defaults to "openai".
	Name string
	// Protocol defaults to Responses.
	Protocol Protocol
	// Server selects the quirks. If it is empty, the host of BaseURL does.
	Server Server

	// BaseURL usually ends in /v1. Empty means OpenAI's own.
	BaseURL string
	// APIKey is sent as a bearer token, if there is one.
	APIKey string
	// KeySource tells the user, in errors, where the key is set.
	KeySource string
	// Header is sent with each request, and wins over the provider's own headers.
	Header http.Header
	// UserAgent defaults to "skiff".
	UserAgent string

	// Client defaults to one without a proxy. Redirects are never followed.
	Client *http.Client
	// FirstByteTimeout is the wait for a reply to begin, by default 10 minutes.
	// IdleTimeout is the longest silence within it, by default 5 minutes.
	FirstByteTimeout, IdleTimeout time.Duration
}

// header returns what is sent with each request.
func (c Config) header() (http.Header, error) {
	header, err := endpoint.CheckHeader(c.Header)
	if err != nil {
		return nil, err
	}
	if err := endpoint.CheckKey(cmp.Or(c.KeySource, "the API key"), c.APIKey); err != nil {
		return nil, err
	}
	if c.APIKey != "" && header.Get("Authorization") == "" {
		header.Set("Authorization", "Bearer "+c.APIKey)
	}
	header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), c.UserAgent, "skiff"))
	return header, nil
}

// credential lists all that a server might echo and an error must not show.
func (c Config) credential(base *url.URL) provider.Credential {
	password, _ := base.User.Password()
	secrets := []string{c.APIKey, password}
	for _, named := range []map[string][]string{c.Header, base.Query()} {
		for _, values := range named {
			for _, value := range values {
				_, token, _ := strings.Cut(value, " ")
				secrets = append(secrets, value, token)
			}
		}
	}
	return provider.Credential{Source: c.KeySource, Secrets: secrets}
}
