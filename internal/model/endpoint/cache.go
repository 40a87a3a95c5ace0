package endpoint

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/provider"
)

// A Cache holds a credential until it is due for renewal or a service refuses it. It is
// safe for concurrent use.
type Cache[T any] struct {
	current, refused atomic.Pointer[T]

	lock    chan struct{} // It is held during Get, and a context can stop waiting for it.
	renewAt time.Time
}

// A RenewFunc returns a new credential and when to renew that, or zero for never. It is
// given the last one, which is nil at first, and whether that was refused.
type RenewFunc[T any] func(last *T, refused bool) (credential *T, renewAt time.Time, err error)

// NewCache returns an empty cache.
func NewCache[T any]() *Cache[T] { return &Cache[T]{lock: make(chan struct{}, 1)} }

// Get returns the credential, and calls renew first if need be. It makes one such call
// at a time, and does not keep a failure.
func (c *Cache[T]) Get(ctx context.Context, renew RenewFunc[T]) (*T, error) {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	last := c.current.Load()
	refused := last != nil && last == c.refused.Load()
	if last != nil && !refused && (c.renewAt.IsZero() || time.Now().Before(c.renewAt)) {
		return last, nil
	}
	credential, renewAt, err := renew(last, refused)
	if err != nil {
		return nil, err
	}
	c.current.Store(credential)
	c.renewAt = renewAt
	return credential, nil
}

// Refuse notes that a service did not accept a credential, unless it has been replaced.
func (c *Cache[T]) Refuse(credential *T) {
	if credential == c.current.Load() {
		c.refused.Store(credential)
	}
}

// NoCredential returns the error for a credential that cannot be had.
func NoCredential(cause, remedy string, secrets ...string) *provider.Error {
	e := provider.Classify(provider.Fault{Type: "authentication_error", Text: cause, Credential: provider.Credential{Secrets: secrets}})
	e.Remedy = remedy
	return e
}
