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
	"time"

	"github.com/skiff/skiff/internal/model/endpoint"
	"github.com/skiff/skiff/provider"
)

// A key is a credential in the form in which it is sent.
type key struct {
	header     http.Header
	credential provider.Credential
	secret     string
	made       time.Time
}

// A keyring holds the current key, and fetches another when that is old or rejected.
type keyring struct {
	gateway bool
	// credential is what all keys have in common.
	credential provider.Credential

	// Either cache or tokenFunc supplies the keys.
	cache     *endpoint.Cache[key]
	lifetime  time.Duration
	tokenFunc func(ctx context.Context, rejected string) (string, error)

	// fetched is the last key that was fetched, and rejected the last that was rejected.
	fetched, rejected atomic.Pointer[key]
}

func newKeyring(config Config, header http.Header, gateway bool) (*keyring, error) {
	secrets := endpoint.Secrets(header, func(name string) bool { return strings.HasPrefix(name, "Anthropic-") })
	r := &keyring{gateway: gateway, credential: provider.Credential{Source: config.KeySource, Secrets: secrets}}
	switch fixed := config.APIKey + config.AuthToken; {
	case !endpoint.IsToken(fixed):
		return nil, fmt.Errorf("the key from %s holds a space or a character that no key has; copy it again", r.source())
	case fixed == "" && config.KeyFunc != nil:
		r.credential.Refreshable = true
		r.lifetime = config.KeyLifetime
		r.cache = endpoint.NewCache(func(ctx context.Context) (*key, error) { return r.renew(ctx, config.KeyFunc) })
	case fixed != "" || holdsKey(header):
		r.cache = endpoint.NewCache(func(context.Context) (*key, error) { return r.newKey(config.APIKey, config.AuthToken), nil })
	case config.TokenFunc != nil:
		r.credential.Refreshable = true
		r.tokenFunc = config.TokenFunc
	default:
		return nil, ErrNoKey
	}
	return r, nil
}

func (r *keyring) get(ctx context.Context) (*key, error) {
	if r.tokenFunc != nil {
		return r.token(ctx)
	}
	k, err := r.cache.Get(ctx)
	if err != nil || r.lifetime == 0 || time.Since(k.made) < r.lifetime {
		return k, err
	}
	r.cache.Forget(k)
	return r.cache.Get(ctx)
}

func (r *keyring) reject(k *key) {
	r.rejected.Store(k)
	if r.cache != nil {
		r.cache.Forget(k)
	}
}

func (r *keyring) token(ctx context.Context) (*key, error) {
	token, err := r.tokenFunc(ctx, cmp.Or(r.rejected.Load(), &key{}).secret)
	if err != nil {
		return nil, err
	}
	return r.newKey("", token), nil
}

// renew keeps the old key if it cannot get a newer one, since age alone does not make
// a key invalid. The failure is reported once the service rejects that key.
func (r *keyring) renew(ctx context.Context, keyFunc func(context.Context) (string, error)) (*key, error) {
	k, err := r.fetch(ctx, keyFunc)
	if err != nil {
		old := r.fetched.Load()
		if old == nil || old == r.rejected.Load() || ctx.Err() != nil {
			return nil, err
		}
		k = r.newKey(old.secret, old.secret)
	}
	r.fetched.Store(k)
	return k, nil
}

func (r *keyring) newKey(apiKey, token string) *key {
	k := &key{header: http.Header{}, credential: r.credential, secret: cmp.Or(apiKey, token), made: time.Now()}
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
	text = strings.TrimSpace(text)
	if err == nil && (text == "" || !endpoint.IsToken(text)) {
		err = errors.New("it must give the key, and nothing else")
	}
	if err != nil {
		e := provider.Classify(provider.Fault{Type: "authentication_error", Text: "no key from " + r.source() + ": " + err.Error()})
		e.Remedy = "run " + r.source() + " by itself to see what is wrong"
		e.Err = err
		return nil, e
	}
	return r.newKey(text, text), nil // a gateway may look in either header
}

func (r *keyring) source() string { return cmp.Or(r.credential.Source, "the configuration") }
