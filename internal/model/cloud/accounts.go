package cloud

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/provider"
)

const (
	// renewEarly keeps a credential from expiring on its way to the service.
	renewEarly = 5 * time.Minute
	// usualLifetime is that of a credential which states none.
	usualLifetime = time.Hour
	// refreshPause keeps the retries of one request from each opening a browser.
	refreshPause = 30 * time.Second
)

// A FindFunc looks for a credential. The time is when that expires, or zero.
type FindFunc[T any] func(context.Context) (account *T, expires time.Time, err error)

// Accounts holds a cloud's credential until it expires or is refused. It is safe
// for concurrent use.
type Accounts[T any] struct {
	find    FindFunc[T]
	refresh Refresh

	refused atomic.Pointer[T]

	lock        chan struct{} // It guards the rest, and its wait can be given up.
	current     *T
	renewAt     time.Time
	refreshedAt time.Time
}

// NewAccounts returns a holder that makes one call of find at a time.
func NewAccounts[T any](find FindFunc[T], refresh Refresh) *Accounts[T] {
	return &Accounts[T]{find: find, refresh: refresh, lock: make(chan struct{}, 1)}
}

// Get returns the credential. If there is none to be had, or the last was refused,
// it runs the refresh command, and shows what that prints through warn.
func (a *Accounts[T]) Get(ctx context.Context, warn func(string)) (*T, error) {
	select {
	case a.lock <- struct{}{}:
		defer func() { <-a.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	refused := a.current != nil && a.refused.Load() == a.current
	if !refused && time.Now().Before(a.renewAt) {
		return a.current, nil
	}
	mayRefresh := a.refresh.Command != "" && time.Since(a.refreshedAt) > refreshPause
	if !refused || !mayRefresh {
		account, err := a.renew(ctx)
		if !mayRefresh || !IsRefusal(err) {
			return account, err
		}
	}

	failure := a.refresh.run(ctx, warn)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	a.refreshedAt = time.Now()
	account, err := a.renew(ctx) // A command that fails may still have done its work.
	if err != nil && failure != nil {
		return nil, failure
	}
	return account, err
}

// Refuse notes that the service did not accept a credential.
func (a *Accounts[T]) Refuse(account *T) { a.refused.Store(account) }

func (a *Accounts[T]) renew(ctx context.Context) (*T, error) {
	account, expires, err := a.find(ctx)
	if err != nil {
		return nil, err
	}
	a.current = account
	a.renewAt = expires.Add(-renewEarly)
	if expires.IsZero() {
		a.renewAt = time.Now().Add(usualLifetime)
	}
	return account, nil
}

// IsRefusal reports whether err means that a credential is missing or not accepted.
func IsRefusal(err error) bool {
	e, ok := errors.AsType[*provider.Error](err)
	return ok && e.Kind == provider.Authentication
}
