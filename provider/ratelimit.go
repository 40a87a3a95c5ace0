package provider

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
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

// describeLimit returns a remark on which limit was hit and when it resets. The
// headers list every limit, so it takes the one with the least left.
func describeLimit(h http.Header, wait time.Duration) string {
	name, least := "the limit", 1.0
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
			name, least, reset = "the limit on "+unit, left, at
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
