package thread

import (
	"slices"
	"sync"
)

// A list is a slice that is safe for concurrent use.
type list[T any] struct {
	mu     sync.Mutex
	values []T
}

func (l *list[T]) add(values ...T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.values = append(l.values, values...)
}

func (l *list[T]) peek() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.values)
}

func (l *list[T]) isEmpty() bool { return len(l.peek()) == 0 }

func (l *list[T]) take() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	values := l.values
	l.values = nil
	return values
}

func (l *list[T]) deleteFunc(unwanted func(T) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.values = slices.DeleteFunc(l.values, unwanted)
}
