package cloud

import (
	"regexp"
	"strings"
	"sync"
)

// Snapshot splits one of Anthropic's own model ids into its name and, for the
// older models that the clouds know only by one, its date. If id has any other
// form, plain is false.
func Snapshot(id string) (name, date string, plain bool) {
	if !strings.HasPrefix(id, "claude-") || strings.ContainsAny(id, "@:/") {
		return id, "", false
	}
	if match := dated().FindStringSubmatch(id); match != nil {
		return match[1], match[2], true
	}
	dates := map[string]string{
		"claude-opus-4-1":   "20250805",
		"claude-sonnet-4-5": "20250929",
		"claude-haiku-4-5":  "20251001",
		"claude-opus-4-5":   "20251101",
	}
	return id, dates[id], true
}

var dated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+)-(20\d{6})$`) })
