package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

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

	fetch    func(context.Context) (string, error) // nil if the key is fixed
	fetching chan struct{}                         // a lock whose wait can be given up
	current  atomic.Pointer[key]
}

func newKeyring(config Config, header http.Header, gateway bool) (*keyring, error) {
	secrets := endpoint.Secrets(header, func(name string) bool { return strings.HasPrefix(name, "Anthropic-") })
	r := &keyring{gateway: gateway, credential: provider.Credential{Source: config.KeySource, Secrets: secrets}}
	switch fixed := config.APIKey + config.AuthToken; {
	case !endpoint.IsToken(fixed):
		return nil, fmt.Errorf("the key from %s holds a space or a character that no key has; copy it again", r.source())
	case fixed == "" && config.KeyFunc != nil:
		r.fetch, r.fetching, r.credential.Refreshable = config.KeyFunc, make(chan struct{}, 1), true
	case fixed != "" || holdsKey(header):
		r.current.Store(r.newKey(config.APIKey, config.AuthToken))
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

func (r *keyring) get(ctx context.Context) (*key, error) {
	if k := r.current.Load(); k != nil {
		return k, nil
	}
	select {
	case r.fetching <- struct{}{}:
		defer func() { <-r.fetching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if k := r.current.Load(); k != nil {
		return k, nil
	}
	text, err := r.fetch(ctx)
	if text = strings.TrimSpace(text); err == nil && (text == "" || !endpoint.IsToken(text)) {
		err = errors.New("it must give the key, and nothing else")
	}
	if err != nil {
		e := provider.Classify(provider.Fault{Type: "authentication_error", Text: "no key from " + r.source() + ": " + err.Error()})
		e.Remedy, e.Err = "run "+r.source()+" by itself to see what is wrong", err
		return nil, e
	}
	k := r.newKey(text, text) // a gateway may look in either header
	r.current.Store(k)
	return k, nil
}

// reject forgets k, unless it is fixed or has been replaced already.
func (r *keyring) reject(k *key) {
	if r.fetch != nil {
		r.current.CompareAndSwap(k, nil)
	}
}

func (r *keyring) source() string { return cmp.Or(r.credential.Source, "the configuration") }
