package modeltest

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/skiff/skiff/message"
)

const (
	maxMarkers = 4
	// lookBack is how many positions a marker searches, its own included.
	lookBack = 20
)

// decodeMarker returns the time to live of a cache_control value, if it is set.
func decodeMarker(data json.RawMessage) ([]time.Duration, *refusal) {
	if !present(data) {
		return nil, nil
	}
	var w struct{ Type, TTL string }
	switch r := decodeStrict(data, &w, "type", "ttl"); {
	case r != nil:
		return nil, r.in("cache_control")
	case w.Type != "ephemeral":
		return nil, invalid("cache_control.type", "Input should be 'ephemeral'")
	case w.TTL == "" || w.TTL == "5m":
		return []time.Duration{5 * time.Minute}, nil
	case w.TTL == "1h":
		return []time.Duration{time.Hour}, nil
	}
	return nil, invalid("cache_control.ttl", "Input should be '5m' or '1h'")
}

// A part is a tool, a block, or some settings that the cache depends on.
type part struct {
	measure
	ttls []time.Duration
	// steps is 1 if the part starts a position, and 0 if it belongs to the last.
	steps int
}

// layOut lists the parts of the prompt in the order in which they are cached.
func (p *prompt) layOut() []part {
	var parts []part
	settings := func(values ...string) {
		parts = append(parts, part{measure: measure{digest: digestOf(values...)}})
	}
	settings(p.Model)
	for _, t := range p.tools {
		if !t.Deferred {
			parts = append(parts, part{t.measure, t.ttls, 1})
		}
	}
	settings(p.Speed)
	for _, b := range p.system {
		parts = append(parts, part{b.measure, b.ttls, 1})
	}
	settings(p.ToolChoice.Type, p.ToolChoice.Name, p.Output.Effort, string(mustMarshal(p.Thinking)))
	var previous message.BlockType
	var lastCacheable int
	for _, b := range p.blocks() {
		steps := 1
		if b.Type == previous && (b.Type == message.ToolUseBlock || b.Type == message.ToolResultBlock) {
			steps = 0
		}
		if !b.IsThinking() {
			lastCacheable = len(parts)
		}
		parts = append(parts, part{b.measure, b.ttls, steps})
		previous = b.Type
	}
	parts[lastCacheable].ttls = slices.Concat(parts[lastCacheable].ttls, p.ttls)
	return parts
}

func (p *prompt) checkMarkers() *refusal {
	var ttls []time.Duration
	for _, part := range p.parts {
		ttls = append(ttls, part.ttls...)
	}
	if len(ttls) > maxMarkers {
		return invalid("", "A maximum of %d blocks with cache_control may be provided. Found %d.", maxMarkers, len(ttls))
	}
	slices.Reverse(ttls)
	if !slices.IsSorted(ttls) {
		return invalid("", "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.")
	}
	return nil
}

// A promptCache knows which prefixes are stored, and until when.
type promptCache struct {
	mu     sync.Mutex
	stored map[digest]lease
}

type lease struct {
	since time.Time
	ttl   time.Duration
}

// A cacheEntry is a prefix that a request writes or renews.
type cacheEntry struct {
	prefix digest
	ttl    time.Duration
}

// lookup returns the usage of a prompt, and what to store if it is answered.
func (c *promptCache) lookup(p *prompt, now time.Time) (usage message.Usage, entries []cacheEntry) {
	prefixes := make([]measure, len(p.parts))
	var whole measure
	for i, part := range p.parts {
		whole = whole.then(part.measure)
		prefixes[i] = whole
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	var read, written, writtenForHour int
	for i, part := range p.parts {
		if len(part.ttls) == 0 || prefixes[i].tokens < p.model.minCached {
			continue
		}
		for j, distance := i, 0; j >= 0 && distance < lookBack; j, distance = j-1, distance+p.parts[j].steps {
			if l, ok := c.stored[prefixes[j].digest]; ok && now.Sub(l.since) < l.ttl {
				read = max(read, prefixes[j].tokens)
				entries = append(entries, cacheEntry{prefixes[j].digest, l.ttl})
				break
			}
		}
		entries = append(entries, cacheEntry{prefixes[i].digest, part.ttls[0]})
		written = prefixes[i].tokens
		if part.ttls[0] == time.Hour {
			writtenForHour = written
		}
	}
	return message.Usage{
		Input:          whole.tokens - written,
		CacheRead:      read,
		CacheWrite:     written - read,
		CacheWriteHour: max(0, writtenForHour-read),
	}, entries
}

func (c *promptCache) store(entries []cacheEntry, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stored == nil {
		c.stored = map[digest]lease{}
	}
	for _, e := range entries {
		if l := c.stored[e.prefix]; now.Add(e.ttl).After(l.since.Add(l.ttl)) {
			c.stored[e.prefix] = lease{now, e.ttl}
		}
	}
}
