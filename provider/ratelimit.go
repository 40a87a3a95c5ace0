package provider

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const maxRetryAfter = 24 * time.Hour

// retryAfter returns the wait that a response asks for, or 0.
func retryAfter(h http.Header) time.Duration {
	var seconds float64
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		seconds = s
	} else if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		now, err := http.ParseTime(h.Get("Date")) // our clock may disagree with theirs
		if err != nil {
			now = time.Now()
		}
		seconds = at.Sub(now).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	return 0
}

// amount is a number and a unit of time. Longer spellings come first.
const amount = `(\d+(?:\.\d+)?) ?(milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)`

var (
	amountPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(amount) })
	waitPattern   = sync.OnceValue(func() *regexp.Regexp {
		const lead = `(?:(?:try again|retry|resets?|available again)[ -](?:in|after)|\bwait(?: for)?|retry_?delay)\W*(?:about |at least )?`
		return regexp.MustCompile(lead + `((?:` + amount + `(?:,? and |,? )?)+)\b`)
	})
)

// waitIn returns the wait that an error's text asks for, or 0. Vendors write it as
// 4.2s, 1m30s, 250ms or 7 seconds.
func waitIn(text string) time.Duration {
	match := waitPattern().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0
	}
	var wait float64
	for _, part := range amountPattern().FindAllStringSubmatch(match[1], -1) {
		n, _ := strconv.ParseFloat(part[1], 64) // one that is out of range is infinite
		wait += n * float64(unitOf(part[2]))
	}
	return time.Duration(min(wait, float64(maxRetryAfter)))
}

func unitOf(name string) time.Duration {
	switch {
	case name == "ms", strings.HasPrefix(name, "milli"):
		return time.Millisecond
	case name[0] == 's':
		return time.Second
	case name[0] == 'm':
		return time.Minute
	case name[0] == 'h':
		return time.Hour
	}
	return 24 * time.Hour
}

// describeLimit returns a remark on which limit was hit and when it resets. The
// headers list every limit, so it takes the one with the least left.
func describeLimit(h http.Header, wait time.Duration) string {
	name := "the limit"
	least := 1.0
	var reset time.Time
	for _, unit := range []string{"requests", "input-tokens", "output-tokens", "tokens"} {
		prefix := "Anthropic-Ratelimit-" + unit
		limit, _ := strconv.Atoi(h.Get(prefix + "-Limit"))
		remaining, err := strconv.Atoi(h.Get(prefix + "-Remaining"))
		if err != nil {
			continue
		}
		at, _ := time.Parse(time.RFC3339, h.Get(prefix+"-Reset"))
		if left := float64(remaining) / float64(max(limit, 1)); left < least || left == 0 && at.After(reset) {
			unit = strings.ReplaceAll(unit, "-", " ")
			name = "the limit on " + unit
			least = left
			reset = at
			if limit > 0 {
				name = fmt.Sprintf("the limit of %d %s a minute", limit, unit)
			}
		}
	}
	switch {
	case !reset.IsZero():
		return fmt.Sprintf(" (%s resets at %s UTC)", name, reset.UTC().Format(time.DateTime))
	case wait > 0:
		return fmt.Sprintf(" (%s resets in %v)", name, max(wait.Round(time.Second), time.Second))
	case least < 1:
		return fmt.Sprintf(" (%s was hit)", name)
	}
	return ""
}
