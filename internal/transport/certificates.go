package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/textfile"
)

const maxPEMKB = 4096

// roots is a pool of authorities that stays empty until load has returned.
type roots struct {
	pool *x509.CertPool
	load func()
}

func rootsFrom(env environ.Env) (*roots, error) {
	const name = "NODE_EXTRA_CA_CERTS"
	extra, err := readPEM(env, name)
	if err != nil {
		return nil, err
	}
	if extra != nil && !holdsCertificate(extra) {
		return nil, fmt.Errorf("%s: %q holds no certificate; point it at a PEM file, or unset it", name, env.Get(name))
	}
	pool := x509.NewCertPool()
	return &roots{pool, sync.OnceFunc(func() {
		if system, err := x509.SystemCertPool(); err == nil {
			*pool = *system
		}
		pool.AppendCertsFromPEM(extra)
	})}, nil
}

// loadDuring returns a dial that hides the loading of the roots behind the wait
// for the network, and has them ready for the handshake.
func (r *roots) loadDuring(dial DialFunc) DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		var loading sync.WaitGroup
		loading.Go(r.load)
		defer loading.Wait()
		return dial(ctx, network, address)
	}
}

// holdsCertificate stops at the first, since the file may be a whole bundle.
func holdsCertificate(data []byte) bool {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			return true
		}
	}
	return false
}

// certificatesFrom returns the client's certificate, if it has one. The key may
// be in the certificate's file.
func certificatesFrom(env environ.Env) ([]tls.Certificate, error) {
	const certName, keyName = "CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"
	cert, certErr := readPEM(env, certName)
	key, keyErr := readPEM(env, keyName)
	if err := cmp.Or(certErr, keyErr); err != nil || cert == nil && key == nil {
		return nil, err
	}
	if key == nil {
		key = cert
	}
	pair, err := tls.X509KeyPair(cert, key)
	switch {
	case err == nil:
		return []tls.Certificate{pair}, nil
	case strings.Contains(string(key), "ENCRYPTED"):
		return nil, fmt.Errorf("%s is encrypted; point it at a copy without a passphrase (openssl pkey makes one)", keyName)
	default:
		return nil, fmt.Errorf("%s and %s are not a pair (%w); point them at the PEM files of a certificate and its key", certName, keyName, err)
	}
}

// readPEM returns the file that a variable names, or nil if it is not set.
func readPEM(env environ.Env, name string) ([]byte, error) {
	path := env.Get(name)
	if path == "" {
		return nil, nil
	}
	text, err := textfile.Read(env.ExpandHome(path), maxPEMKB)
	if err != nil {
		return nil, fmt.Errorf("%s: %q: %w", name, path, err)
	}
	return []byte(text), nil
}
