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
	switch id {
	case "claude-opus-4-1":
		date = "20250805"
	case "claude-sonnet-4-5":
		date = "20250929"
	case "claude-haiku-4-5":
		date = "20251001"
	case "claude-opus-4-5":
		date = "20251101"
	}
	return id, date, true
}

var dated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+)-(20\d{6})$`) })
