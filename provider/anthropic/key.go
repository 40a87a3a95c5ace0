package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/endpoint"
	"github.com/skiff/skiff/provider"
)

// A key is a credential in the form in which it is sent.
type key struct {
	header     http.Header
	credential provider.Credential
}

// A keyring holds the current key, and fetches another after it is rejected.
type keyring struct {
	gateway bool
	// credential is what all keys have in common.
	credential provider.Credential

	*endpoint.Cache[key]
}

func newKeyring(config Config, header http.Header, gateway bool) (*keyring, error) {
	secrets := endpoint.Secrets(header, func(name string) bool { return strings.HasPrefix(name, "Anthropic-") })
	r := &keyring{gateway: gateway, credential: provider.Credential{Source: config.KeySource, Secrets: secrets}}
	switch fixed := config.APIKey + config.AuthToken; {
	case !endpoint.IsToken(fixed):
		return nil, fmt.Errorf("the key from %s holds a space or a character that no key has; copy it again", r.source())
	case fixed == "" && config.KeyFunc != nil:
		r.credential.Refreshable = true
		r.Cache = endpoint.NewCache(func(ctx context.Context) (*key, error) { return r.fetch(ctx, config.KeyFunc) })
	case fixed != "" || holdsKey(header):
		r.Cache = endpoint.NewCache(func(context.Context) (*key, error) { return r.newKey(config.APIKey, config.AuthToken), nil })
	default:
		return nil, ErrNoKey
	}
	return r, nil
}

func (r *keyring) newKey(apiKey, token string) *key {
	k := &key{header: http.Header{}, credential: r.credential}
	k.credential.Secrets = slices.Concat(r.credential.Secrets, []string{apiKey, token})
	if !r.gateway {
		apiKey, token = "", cmp.Or(apiKey, token)
	}
	if apiKey != "" {
		k.header.Set("X-Api-Key", apiKey)
	}
	if token != "" {
		k.header.Set("Authorization", "Bearer "+token)
	}
	return k
}

func (r *keyring) fetch(ctx context.Context, keyFunc func(context.Context) (string, error)) (*key, error) {
	text, err := keyFunc(ctx)
	if text = strings.TrimSpace(text); err == nil && (text == "" || !endpoint.IsToken(text)) {
		err = errors.New("it must give the key, and nothing else")
	}
	if err != nil {
		e := provider.Classify(provider.Fault{Type: "authentication_error", Text: "no key from " + r.source() + ": " + err.Error()})
		e.Remedy, e.Err = "run "+r.source()+" by itself to see what is wrong", err
		return nil, e
	}
	return r.newKey(text, text), nil // a gateway may look in either header
}

func (r *keyring) source() string { return cmp.Or(r.credential.Source, "the configuration") }
