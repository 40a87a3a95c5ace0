package provider

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// A Fault is what a provider knows about a failed attempt.
type Fault struct {
	// Status and Header are those of the response. An error inside a stream has
	// neither.
	Status int
	Header http.Header
	// Type, Code and Text are what the error's body says.
	Type, Code, Text string
	// Err is set, in place of all the above, when the connection failed. If it has
	// a method Remedy() string, that is the remedy and it is not retried.
	Err error

	Credential Credential
}

// A Credential is what an error needs to know about the key that was sent.
type Credential struct {
	// Source says where the user set it, such as "ANTHROPIC_API_KEY".
	Source string
	// Refreshable means that the next attempt will fetch a new one.
	Refreshable bool
	// Secrets are removed from the error's text.
	Secrets []string
}

// Classify gives a fault its kind and remedy, and decides whether another
// attempt could succeed.
func Classify(f Fault) *Error {
	var e *Error
	if f.Err != nil {
		e = classifyConnection(f.Err)
	} else {
		e = classifyAnswer(f)
	}
	e.Detail = oneLine(redact(e.Detail, f.Credential.Secrets))
	if e.Kind == RateLimit {
		e.Detail += describeLimit(f.Header, e.RetryAfter)
	}
	e.Remedy = cmp.Or(e.Remedy, remedy(e.Kind, f.Credential))
	return e
}

func classifyAnswer(f Fault) *Error {
	e := &Error{
		Kind:       kindOf(f),
		Status:     f.Status,
		Detail:     cmp.Or(strings.TrimSpace(f.Text), f.Type, http.StatusText(f.Status), "the service gave no reason"),
		RetryAfter: retryAfter(f.Header),
	}
	// Gateways pass these on under a status of their own.
	if e.Kind == InvalidRequest || e.Kind == BodyTooLarge || e.Kind == ServerError || e.Kind == UnknownModel {
		e.readWording(f.Type + " " + f.Code + " " + f.Text)
	}
	switch advice := f.Header.Get("X-Should-Retry"); {
	case e.Kind == Authentication: // the advice is about the old key
		e.Retryable = f.Credential.Refreshable
	case f.Code == spendLimitCode:
	case advice == "true" || advice == "false":
		e.Retryable = advice == "true"
	default:
		e.Retryable = slices.Contains([]ErrorKind{RateLimit, Overloaded, ServerError, Timeout}, e.Kind)
	}
	return e
}

const (
	spendLimitCode   = "enforced_spend_limit_reached"
	statusOverloaded = 529
)

func kindOf(f Fault) ErrorKind {
	switch {
	case f.Code == spendLimitCode, f.Type == "insufficient_quota", f.Code == "insufficient_quota":
		return Billing
	case f.Type == "overloaded_error", f.Code == "server_is_overloaded":
		return Overloaded
	}
	switch status := cmp.Or(f.Status, usualStatus(f.Code), usualStatus(f.Type), http.StatusInternalServerError); status {
	case http.StatusUnauthorized:
		return Authentication
	case http.StatusPaymentRequired:
		return Billing
	case http.StatusForbidden:
		return Permission
	case http.StatusNotFound:
		return UnknownModel
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return Timeout
	case http.StatusRequestEntityTooLarge:
		return BodyTooLarge
	case http.StatusTooManyRequests:
		return RateLimit
	case http.StatusProxyAuthRequired:
		return Network
	case statusOverloaded:
		return Overloaded
	default:
		if status >= http.StatusInternalServerError || status == http.StatusConflict {
			return ServerError
		}
		return InvalidRequest
	}
}

// usualStatus returns the status that goes with a type or a code of error, or 0.
func usualStatus(errorType string) int {
	switch errorType {
	case "invalid_request_error", "invalid_prompt":
		return http.StatusBadRequest
	case "authentication_error", "invalid_api_key":
		return http.StatusUnauthorized
	case "billing_error":
		return http.StatusPaymentRequired
	case "permission_error":
		return http.StatusForbidden
	case "not_found_error", "model_not_found":
		return http.StatusNotFound
	case "request_too_large":
		return http.StatusRequestEntityTooLarge
	case "rate_limit_error", "rate_limit_exceeded":
		return http.StatusTooManyRequests
	case "timeout_error":
		return http.StatusGatewayTimeout
	}
	return 0
}

type remedied interface {
	error
	Remedy() string
}

func classifyConnection(err error) *Error {
	e := &Error{Kind: Network, Detail: err.Error(), Err: err}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	netErr, _ := errors.AsType[net.Error](err)
	final, _ := errors.AsType[remedied](err)
	switch {
	case final != nil:
		e.Remedy = final.Remedy()
	case untrusted:
		e.Remedy = "check the address and the clock; if a private authority signed the certificate, set NODE_EXTRA_CA_CERTS to its PEM file"
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		e.Remedy = "the server does not speak TLS: check the scheme of the base URL and of HTTPS_PROXY"
	case rejectsCertificate(err):
		e.Remedy = "set CLAUDE_CODE_CLIENT_CERT and CLAUDE_CODE_CLIENT_KEY to a certificate that the server accepts"
	case netErr != nil && netErr.Timeout():
		e.Kind, e.Retryable = Timeout, true
	default:
		e.Retryable = true
	}
	return e
}

// rejectsCertificate goes by the text because crypto/tls hides the type of the
// alerts that it receives.
func rejectsCertificate(err error) bool {
	_, alert, _ := strings.Cut(err.Error(), "remote error: tls: ")
	return strings.Contains(alert, "certificate") || alert == "handshake failure"
}

func remedy(kind ErrorKind, credential Credential) string {
	switch kind {
	case RateLimit:
		return "wait for the limit to reset, or use another model"
	case Overloaded:
		return "try again shortly, or use another model"
	case ServerError:
		return "try again shortly"
	case Timeout:
		return "check the connection; for a slow server raise API_TIMEOUT_MS or CLAUDE_STREAM_IDLE_TIMEOUT_MS"
	case Network:
		return "check the connection, the base URL and HTTPS_PROXY"
	case Authentication:
		return "check " + credential.name()
	case Billing:
		return "add credit to the account, or raise its spending limit"
	case Permission:
		return "check that " + credential.name() + " may use this model"
	case UnknownModel:
		return "check the model's name, and the base URL if you set one"
	case Overflow:
		return "compact the conversation, or start a new one"
	case BodyTooLarge:
		return "send fewer or smaller images and PDFs, or compact the conversation"
	case BadImage:
		return "convert or shrink the file, or leave it out"
	case BadSignature, CallMismatch:
		return "start a new conversation if it happens again"
	case Refusal:
		return "reword the request, or use another model"
	default:
		return "check the model, its options and the base URL"
	}
}

func (c Credential) name() string {
	if c.Source == "" {
		return "the API key"
	}
	return "the key from " + c.Source
}

// minSecret spares the words of an error from the one-letter keys that people
// give to local servers.
const minSecret = 4

func redact(text string, secrets []string) string {
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), longestFirst) {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

const maxDetail = 600 // bytes

// oneLine makes a service's text short, and harmless in a terminal.
func oneLine(text string) string {
	if len(text) > maxDetail {
		text = text[:maxDetail] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	})
	return strings.Join(words, " ")
}
