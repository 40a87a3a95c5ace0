package provider_test

import (
	"math"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

func TestLookup(t *testing.T) {
	for _, c := range []struct {
		name, id           string
		window, output     int
		priced, taskBudget bool
	}{
		{"sonnet", "claude-sonnet-5-6", 1_000_000, 128_000, true, true},
		{"Opus", "claude-opus-5-6", 1_000_000, 128_000, true, true},
		{"haiku[1m]", "claude-haiku-5-5", 1_000_000, 128_000, true, true},
		{"fable", "claude-fable-5-2", 1_000_000, 128_000, true, true},
		{"claude-sonnet-5", "claude-sonnet-5", 1_000_000, 128_000, true, false},
		{"claude-opus-4-6", "claude-opus-4-6", 1_000_000, 128_000, true, false},
		{"claude-haiku-4-5-20251001", "claude-haiku-4-5-20251001", 200_000, 64_000, true, false},
		{"Other", "Other", 200_000, 32_000, false, false},
		{"other[1m]", "other", 1_000_000, 32_000, false, false},
	} {
		m := provider.Lookup(c.name)
		if m.ID != c.id || m.Window != c.window || m.MaxOutput != c.output || (m.Price != nil) != c.priced || m.TaskBudgets != c.taskBudget {
			t.Errorf("Lookup(%q) = %+v, want %+v", c.name, m, c)
		}
	}
}

func TestCost(t *testing.T) {
	for _, c := range []struct {
		model string
		usage message.Usage
		want  message.Cost
	}{
		{"sonnet", message.Usage{Input: 1e6, Output: 1e6, CacheRead: 1e6}, message.Cost{USD: 12.1}},
		{"sonnet", message.Usage{CacheWrite: 3e6, CacheWriteHour: 1e6}, message.Cost{USD: 9}},
		{"haiku", message.Usage{Input: 100_000, Output: 1e6}, message.Cost{USD: 0.51}},
		{"haiku", message.Usage{Input: 100_000, CacheRead: 100_000, Output: 1e6}, message.Cost{USD: 2.555}},
		{"other", message.Usage{Input: 1}, message.Cost{Unknown: true}},
	} {
		got := provider.Lookup(c.model).Cost(c.usage)
		if got.Unknown != c.want.Unknown || math.Abs(got.USD-c.want.USD) > 1e-9 {
			t.Errorf("%s, %+v: cost %v, want %v", c.model, c.usage, got, c.want)
		}
	}
}

func TestNearestEffort(t *testing.T) {
	for _, c := range []struct {
		model      provider.Model
		wish, want provider.Effort
	}{
		{provider.Lookup("opus"), "xhigh", "xhigh"},
		{provider.Lookup("opus"), "", ""},
		{provider.Lookup("opus"), "huge", ""},
		{provider.Lookup("claude-opus-4-6"), "xhigh", "high"},
		{provider.Lookup("claude-haiku-4-5"), "low", ""},
		{provider.Model{Efforts: []provider.Effort{"high", "max"}}, "low", "high"},
	} {
		if got := c.model.NearestEffort(c.wish); got != c.want {
			t.Errorf("%s: nearest to %q is %q, want %q", c.model.ID, c.wish, got, c.want)
		}
	}
}

func TestMessageIsEncodedOnceForEachFormat(t *testing.T) {
	var m provider.Message
	calls := 0
	for _, format := range []string{"a", "a", "b", "b"} {
		got, err := m.Encoded(format, func(*provider.Message) ([]byte, error) { calls++; return []byte(format), nil })
		if err != nil || string(got) != format {
			t.Errorf("Encoded(%q) = %q, %v", format, got, err)
		}
	}
	if calls != 2 {
		t.Errorf("encoded %d times, want 2", calls)
	}
}
