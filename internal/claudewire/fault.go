package claudewire

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/endpoint"
	"github.com/skiff/skiff/provider"
)

// responseFault describes a response that is not a stream.
func responseFault(res *http.Response) *provider.Fault {
	body, _ := io.ReadAll(io.LimitReader(res.Body, endpoint.PageBytes)) // the status says enough without it
	fault := parseFault(body)
	switch {
	case res.StatusCode >= http.StatusBadRequest:
	case res.StatusCode >= http.StatusMultipleChoices:
		target, _, _ := strings.Cut(res.Header.Get("Location"), "?")
		fault = &provider.Fault{Text: "the server redirects to " + target + ", and a key never follows a redirect"}
	case gjson.GetBytes(body, "error").Exists():
		return fault // an error that a gateway sent as a success
	default:
		fault = &provider.Fault{Text: "the answer is not a stream of events: " + fault.Text}
	}
	fault.Status, fault.Header = res.StatusCode, res.Header
	return fault
}

// parseFault reads an error's body. Gateways and proxies stray from its form.
func parseFault(body []byte) *provider.Fault {
	body = bytes.TrimSpace(body[:min(len(body), endpoint.PageBytes)])
	if bytes.HasPrefix(body, []byte("<")) {
		if title := pageTitle().FindSubmatch(body); title != nil {
			return &provider.Fault{Text: "a web page titled " + string(title[1])}
		}
		return &provider.Fault{Text: "a web page"}
	}
	get := func(path string) string { return gjson.GetBytes(body, path).Str }
	return &provider.Fault{
		Type: get("error.type"),
		Code: cmp.Or(get("error.details.error_code"), get("error.code")),
		Text: cmp.Or(get("error.message"), get("message"), get("error"), string(body)),
	}
}

var pageTitle = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<title[^>]*>([^<]+)<`) })
