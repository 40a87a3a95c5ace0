package endpoint

import (
	"context"
	"sync/atomic"
)

// A Cache holds a credential from its first use until it is forgotten.
type Cache[T any] struct {
	fetch    func(context.Context) (*T, error)
	fetching chan struct{} // a lock whose wait can be given up
	current  atomic.Pointer[T]
}

// NewCache returns a cache that makes one call of fetch at a time.
func NewCache[T any](fetch func(context.Context) (*T, error)) *Cache[T] {
	return &Cache[T]{fetch: fetch, fetching: make(chan struct{}, 1)}
}

// Get returns the credential, fetching it if need be. A failure is not kept.
func (c *Cache[T]) Get(ctx context.Context) (*T, error) {
	select {
	case c.fetching <- struct{}{}:
		defer func() { <-c.fetching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if v := c.current.Load(); v != nil {
		return v, nil
	}
	v, err := c.fetch(ctx)
	if err != nil {
		return nil, err
	}
	c.current.Store(v)
	return v, nil
}

// Forget drops v, unless it has been replaced already.
func (c *Cache[T]) Forget(v *T) { c.current.CompareAndSwap(v, nil) }
