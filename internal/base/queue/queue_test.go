package queue_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/skiff/skiff/internal/base/queue"
)

func TestEachWritersOrderIsKept(t *testing.T) {
	const writers, each = 4, 500
	q := queue.New[[2]int](3)
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			for i := range each {
				q.Put([2]int{w, i})
			}
		})
	}
	go func() {
		running.Wait()
		q.Close()
	}()
	next := make([]int, writers)
	for value := range q.All(t.Context()) {
		if value[1] != next[value[0]] {
			t.Fatalf("got %v after %v", value, next)
		}
		next[value[0]]++
	}
	if slices.Min(next) != each {
		t.Errorf("got %v values, want %d of each", next, each)
	}
}

func TestOnlyPutWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := queue.New[int](1)
		q.Put(1)
		go q.Put(3)
		synctest.Wait()
		q.PutNow(2)
		q.Unbound()
		synctest.Wait()
		q.Close()
		if got := slices.Collect(q.All(t.Context())); !slices.Equal(got, []int{1, 2, 3}) {
			t.Errorf("got %v, want 1 2 3", got)
		}
	})
}

func TestEndedContextFreesTheReaderAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := queue.New[int](0)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			synctest.Wait()
			cancel()
		}()
		if value, ok := q.Next(ctx); ok {
			t.Errorf("an empty queue gave %d", value)
		}
		q.Put(1)
		if value, ok := q.Next(ctx); ok {
			t.Errorf("an ended context took %d", value)
		}
		if value, ok := q.Next(t.Context()); !ok || value != 1 {
			t.Errorf("got %d, %v; want the value that was left", value, ok)
		}
	})
}
