package provider_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/skiff/skiff/provider"
)

func header(pairs ...string) http.Header {
	h := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		h.Set(pairs[i], pairs[i+1])
	}
	return h
}

func TestClassifyKinds(t *testing.T) {
	type fault = provider.Fault
	invalid := func(text string) fault { return fault{Status: 400, Type: "invalid_request_error", Text: text} }
	yes, no := header("x-should-retry", "true"), header("x-should-retry", "false")
	for _, c := range []struct {
		fault fault
		kind  provider.ErrorKind
		retry bool
	}{
		{invalid("tools.2.input_schema.properties.image: bad"), provider.InvalidRequest, false},
		{invalid("Your credit balance is too low to access the API"), provider.Billing, false},
		{invalid("messages.1.content.0: Invalid `signature` in `thinking` block"), provider.BadSignature, false},
		{invalid("messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: x"), provider.CallMismatch, false},
		{invalid("messages.2.content.0: unexpected `tool_use_id` found in `tool_result` blocks"), provider.CallMismatch, false},
		{invalid("messages.0.content.1.image.source.base64: image exceeds 5 MB maximum"), provider.BadImage, false},
		{invalid("Could not process image"), provider.BadImage, false},
		{invalid("A maximum of 100 PDF pages may be provided."), provider.BadImage, false},
		{invalid("Output blocked by content filtering policy"), provider.Refusal, false},
		{fault{Status: 400, Header: yes}, provider.InvalidRequest, true},
		{fault{Status: 401, Header: yes}, provider.Authentication, false},
		{fault{Status: 401, Header: no, Credential: provider.Credential{Refreshable: true}}, provider.Authentication, true},
		{fault{Status: 402}, provider.Billing, false},
		{fault{Status: 403}, provider.Permission, false},
		{fault{Status: 404}, provider.UnknownModel, false},
		{fault{Status: 408}, provider.Timeout, true},
		{fault{Status: 413}, provider.BodyTooLarge, false},
		{fault{Status: 429, Text: "your prompt is too long for this minute"}, provider.RateLimit, true},
		{fault{Status: 429, Code: "enforced_spend_limit_reached", Header: yes}, provider.Billing, false},
		{fault{Status: 500}, provider.ServerError, true},
		{fault{Status: 500, Text: "upstream: prompt is too long"}, provider.Overflow, false},
		{fault{Status: 503, Header: no}, provider.ServerError, false},
		{fault{Status: 504}, provider.Timeout, true},
		{fault{Status: 529}, provider.Overloaded, true},
		{fault{Type: "overloaded_error"}, provider.Overloaded, true},
		{fault{Type: "invalid_request_error"}, provider.InvalidRequest, false},
		{fault{Type: "novel_error"}, provider.ServerError, true},
		{fault{Err: io.ErrUnexpectedEOF}, provider.Network, true},
		{fault{Err: context.DeadlineExceeded}, provider.Timeout, true},
		{fault{Err: &tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}}}, provider.Network, false},
		{fault{Err: errors.New("remote error: tls: certificate required")}, provider.Network, false},
		{fault{Err: http.ErrSchemeMismatch}, provider.Network, false},
	} {
		e := provider.Classify(c.fault)
		if e.Kind != c.kind || e.Retryable != c.retry || e.Status != c.fault.Status || e.Detail == "" || e.Remedy == "" {
			t.Errorf("%+v:\n got %#v\nwant %s, retryable %v", c.fault, e, c.kind, c.retry)
		}
	}
}

func TestClassifyNumbers(t *testing.T) {
	type numbers struct {
		kind                      provider.ErrorKind
		tokens, window, maxTokens int
	}
	for text, want := range map[string]numbers{
		"prompt is too long: 213462 tokens > 200000 maximum":                                      {provider.Overflow, 213462, 200000, 0},
		"prompt is too long: 99999999999999999999999 tokens > 200000 maximum":                     {provider.Overflow, 0, 200000, 0},
		"Input is too long for requested model.":                                                  {provider.Overflow, 0, 0, 0},
		"input length and `max_tokens` exceed context limit: 188059 + 20000 > 200000":             {provider.Overflow, 188059, 200000, 11941},
		"input length and `max_tokens` exceed context limit: 200001 + 20000 > 200000":             {provider.Overflow, 200001, 200000, 0},
		"maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.":  {provider.Overflow, 9000, 8192, 0},
		"max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens for it": {provider.InvalidRequest, 0, 0, 64000},
	} {
		e := provider.Classify(provider.Fault{Status: 400, Text: text})
		if got := (numbers{e.Kind, e.Tokens, e.Window, e.MaxTokens}); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{header("retry-after", "2"), 2 * time.Second},
		{header("retry-after", "2", "retry-after-ms", "250"), 250 * time.Millisecond},
		{header("retry-after", "2", "retry-after-ms", "soon"), 2 * time.Second},
		{header("retry-after", "Fri, 25 Dec 2026 10:01:00 GMT", "date", "Fri, 25 Dec 2026 10:00:00 GMT"), time.Minute},
		{header("retry-after", "Mon, 01 Jan 1990 00:00:00 GMT"), 0},
		{header("retry-after", "-1"), 0},
		{header("retry-after", "NaN"), 0},
		{header("retry-after", "1e300"), 24 * time.Hour},
	} {
		if got := provider.Classify(provider.Fault{Status: 429, Header: c.header}).RetryAfter; got != c.want {
			t.Errorf("%v: wait %v, want %v", c.header, got, c.want)
		}
	}
}

func TestRateLimitSaysWhichAndWhen(t *testing.T) {
	const p = "anthropic-ratelimit-"
	for want, h := range map[string]http.Header{
		"Slow down":                          nil,
		"Slow down (the limit resets in 9s)": header("retry-after", "9"),
		"Slow down (the limit of 30000 input tokens a minute resets at 2026-12-25 10:00:30 UTC)": header(
			p+"requests-limit", "50", p+"requests-remaining", "40", p+"requests-reset", "2026-12-25T10:00:50Z",
			p+"input-tokens-limit", "30000", p+"input-tokens-remaining", "1000", p+"input-tokens-reset", "2026-12-25T10:00:30Z"),
	} {
		if got := provider.Classify(provider.Fault{Status: 429, Header: h, Text: "Slow down"}).Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzClassify(f *testing.F) {
	const secret = "sk-very-secret"
	f.Add(401, "bad key "+secret)
	f.Add(400, "one\r\ntwo\x1b[2J\u2028\u202e\xff")
	f.Add(500, strings.Repeat("é", 295)+secret+strings.Repeat("x", 5000))
	f.Add(400, "sk-very\xff-secret")
	f.Fuzz(func(t *testing.T, status int, text string) {
		e := provider.Classify(provider.Fault{Status: status, Text: text, Credential: provider.Credential{Secrets: []string{"", secret}}})
		line := e.Error()
		if strings.Contains(line, secret) || len(line) > 2000 || !utf8.ValidString(line) ||
			strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("unsafe error: %q", line)
		}
	})
}
