package cloud

import (
	"context"
	"errors"
	"time"

	"github.com/skiff/skiff/internal/model/endpoint"
	"github.com/skiff/skiff/provider"
)

const (
	// FetchTime is the longest wait for a credential.
	FetchTime = time.Minute
	// renewEarly keeps a credential from expiring on its way to the service.
	renewEarly = 5 * time.Minute
	// usualLifetime is that of a credential which states none.
	usualLifetime = time.Hour
	// refreshPause keeps the retries of one request from each opening a browser.
	refreshPause = 30 * time.Second
)

// An Account is a cloud's credential, with what every cloud must say about one.
type Account[C any] struct {
	Credential C
	// Expires is zero if the credential does not say when it does.
	Expires time.Time
	// Refreshable means that looking again may find another credential.
	Refreshable bool
	// Remedy tells the user what to do if the service refuses the credential.
	Remedy string
}

// Accounts holds an account until it expires or is refused. It is safe for concurrent use.
type Accounts[C any] struct {
	find    func(context.Context) (*Account[C], error)
	refresh Refresh

	cache       *endpoint.Cache[Account[C]]
	refreshedAt time.Time // The cache's lock guards it.
}

// NewAccounts returns a holder that makes one call of find at a time.
func NewAccounts[C any](find func(context.Context) (*Account[C], error), refresh Refresh) *Accounts[C] {
	return &Accounts[C]{find: find, refresh: refresh, cache: endpoint.NewCache[Account[C]]()}
}

// Get returns the account. If there is none to be had, or the last was refused, it
// runs the refresh command, and shows what that prints through warn.
func (a *Accounts[C]) Get(ctx context.Context, warn func(string)) (*Account[C], error) {
	return a.cache.Get(ctx, func(_ *Account[C], refused bool) (*Account[C], time.Time, error) {
		account, err := a.renew(ctx, refused, warn)
		if err != nil || account.Expires.IsZero() {
			return account, time.Now().Add(usualLifetime), err
		}
		return account, account.Expires.Add(-renewEarly), nil
	})
}

func (a *Accounts[C]) renew(ctx context.Context, refused bool, warn func(string)) (*Account[C], error) {
	mayRefresh := a.refresh.Command != "" && time.Since(a.refreshedAt) > refreshPause
	if !refused || !mayRefresh {
		account, err := a.find(ctx)
		if !mayRefresh || !IsRefusal(err) {
			return account, err
		}
	}

	failure := a.refresh.run(ctx, warn)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	a.refreshedAt = time.Now()
	account, err := a.find(ctx) // A command that fails may still have done its work.
	if err != nil && failure != nil {
		return nil, failure
	}
	return account, err
}

// NoteRefusal returns e. If that says the account was refused, it first gives e the
// account's remedy, and has the next Get look for another.
func (a *Accounts[C]) NoteRefusal(account *Account[C], e *provider.Error) *provider.Error {
	if e.Kind == provider.Authentication {
		a.cache.Refuse(account)
		e.Retryable = account.Refreshable
		e.Remedy = account.Remedy
	}
	return e
}

// IsRefusal reports whether err means that a credential is missing or not accepted.
func IsRefusal(err error) bool {
	e, ok := errors.AsType[*provider.Error](err)
	return ok && e.Kind == provider.Authentication
}
