package web

import (
	"slices"
	"sync"
	"time"
)

const (
	cacheTime     = 15 * time.Minute
	maxCacheBytes = 32 << 20
	maxCachePages = 64
)

// A cache holds the newest pages. The zero value is empty.
type cache struct {
	mu      sync.Mutex
	entries []entry // oldest first
}

type entry struct {
	page    *page
	expires time.Time
}

func (c *cache) get(url string) *page {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = slices.DeleteFunc(c.entries, func(e entry) bool { return !time.Now().Before(e.expires) })
	if i := slices.IndexFunc(c.entries, func(e entry) bool { return e.page.url == url }); i >= 0 {
		return c.entries[i].page
	}
	return nil
}

func (c *cache) put(p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, entry{p, time.Now().Add(cacheTime)})
	size := 0
	for i, e := range slices.Backward(c.entries) {
		size += e.page.memory()
		if size > maxCacheBytes || len(c.entries)-i > maxCachePages {
			c.entries = slices.Delete(c.entries, 0, i+1)
			break
		}
	}
}
