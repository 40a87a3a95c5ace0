package endpoint_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff/internal/model/endpoint"
)

func TestCacheRenewsWhatIsOldOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := endpoint.NewCache[int]()
		renewals := 0
		var wasRefused bool
		renew := func(_ *int, refused bool) (*int, time.Time, error) {
			renewals++
			wasRefused = refused
			return new(renewals), time.Now().Add(time.Minute), nil
		}
		get := func(want int, wantRefused bool) *int {
			t.Helper()
			got, err := cache.Get(t.Context(), renew)
			if err != nil || *got != want || wasRefused != wantRefused {
				t.Fatalf("got credential %d, refused %t, error %v; want %d, %t", renewals, wasRefused, err, want, wantRefused)
			}
			return got
		}
		first := get(1, false)
		get(1, false)
		time.Sleep(time.Minute)
		second := get(2, false)

		// Neither a late refusal of an older credential nor a failure hides the refusal.
		cache.Refuse(second)
		cache.Refuse(first)
		outage := errors.New("outage")
		_, err := cache.Get(t.Context(), func(*int, bool) (*int, time.Time, error) { return nil, time.Time{}, outage })
		if !errors.Is(err, outage) {
			t.Fatalf("got %v, want the outage", err)
		}
		get(3, true)
	})
}
