package provider

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"
)

type errorWithRemedy interface {
	error
	Remedy() string
}

func classifyConnection(err error) *Error {
	e := &Error{Kind: Network, Detail: err.Error(), Err: err}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	netErr, _ := errors.AsType[net.Error](err)
	final, _ := errors.AsType[errorWithRemedy](err)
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
		e.Kind = Timeout
		e.Retryable = true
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
