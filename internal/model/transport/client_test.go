package transport_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/model/transport"
	"github.com/skiff/skiff/provider"
)

// An identity is a self-signed certificate for model.test, in memory and on disk.
type identity struct {
	tls.Certificate
	certFile, keyFile string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newIdentity(t *testing.T) identity {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"model.test"}, NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "test"
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	asOnWindows := "\ufeff" + strings.ReplaceAll(string(cert), "\n", "\r\n")
	return identity{must(tls.X509KeyPair(cert, key)), writeFile(t, asOnWindows), writeFile(t, string(key))}
}

func serve(t *testing.T, config *tls.Config, handler http.HandlerFunc) *httptest.Server {
	s := httptest.NewUnstartedServer(handler)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if s.TLS = config; config != nil {
		s.EnableHTTP2 = true
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s
}

func say(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

// get fetches url through a dialer that knows only the given hosts.
func get(t *testing.T, env environ.Env, hosts map[string]*httptest.Server, url string) (string, error) {
	t.Helper()
	client, err := transport.NewClient(env, func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		if hosts[host] == nil {
			t.Errorf("dialled %s", address)
			return nil, errors.New("no such host")
		}
		return new(net.Dialer).DialContext(ctx, network, hosts[host].Listener.Addr().String())
	})
	if err != nil {
		t.Fatal(err)
	}
	defer client.CloseIdleConnections()
	res, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	return string(body), err
}

func wantFinal(t *testing.T, err error, remedy string) {
	t.Helper()
	if err == nil {
		t.Fatal("no error")
	}
	if e := provider.Classify(provider.Fault{Err: err}); e.Retryable || !strings.Contains(e.Remedy, remedy) {
		t.Errorf("got %v (retryable %v), want a final error that names %s", e, e.Retryable, remedy)
	}
}

func TestExtraAuthority(t *testing.T) {
	id := newIdentity(t)
	s := serve(t, &tls.Config{Certificates: []tls.Certificate{id.Certificate}}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto)
	})
	hosts := map[string]*httptest.Server{"model.test": s, "other.test": s, "127.0.0.1": s}
	env := environ.Env{"NODE_EXTRA_CA_CERTS=" + id.certFile}
	if got, err := get(t, env, hosts, "https://model.test"); got != "HTTP/2.0" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := get(t, nil, hosts, "https://model.test")
	wantFinal(t, err, "NODE_EXTRA_CA_CERTS")
	for _, wrongName := range []string{"https://other.test", s.URL} {
		_, err = get(t, env, hosts, wrongName)
		wantFinal(t, err, "check the address")
	}
}

func TestOpenSSLVariables(t *testing.T) {
	id := newIdentity(t)
	hosts := map[string]*httptest.Server{"model.test": serve(t, &tls.Config{Certificates: []tls.Certificate{id.Certificate}}, say("in"))}
	missing := filepath.Join(t.TempDir(), "missing")
	for _, env := range []environ.Env{
		{"SSL_CERT_FILE=" + id.certFile},
		{"SSL_CERT_DIR=" + missing + string(filepath.ListSeparator) + filepath.Dir(id.certFile)},
		{"SSL_CERT_FILE=" + missing, "NODE_EXTRA_CA_CERTS=" + id.certFile},
	} {
		if got, err := get(t, env, hosts, "https://model.test"); got != "in" {
			t.Errorf("%v: got %q, %v", env, got, err)
		}
	}
	_, err := get(t, environ.Env{"SSL_CERT_FILE=" + missing}, hosts, "https://model.test")
	wantFinal(t, err, "check the address")
	if !strings.Contains(err.Error(), "SSL_CERT_FILE") {
		t.Errorf("%v does not name the file that could not be read", err)
	}
}

func TestHostsExemptFromTheProxy(t *testing.T) {
	hosts := map[string]*httptest.Server{"model.test": serve(t, nil, say("direct")), "proxy.test": serve(t, nil, say("proxied"))}
	for exempt, want := range map[string]string{
		"other.test model.test": "direct", "other.test, model.test": "direct", "other.test\t*": "direct", "other.test third.test": "proxied",
	} {
		env := environ.Env{"HTTP_PROXY=http://proxy.test:1", "NO_PROXY=" + exempt}
		if got, err := get(t, env, hosts, "http://model.test"); got != want {
			t.Errorf("NO_PROXY=%q: got %q, %v", exempt, got, err)
		}
	}
}

func TestClientCertificate(t *testing.T) {
	server, client := newIdentity(t), newIdentity(t)
	trusted := x509.NewCertPool()
	trusted.AddCert(client.Leaf)
	// Under TLS 1.3 the refusal races with the request.
	config := &tls.Config{Certificates: []tls.Certificate{server.Certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted, MaxVersion: tls.VersionTLS12}
	hosts := map[string]*httptest.Server{"model.test": serve(t, config, say("in"))}
	ca := "NODE_EXTRA_CA_CERTS=" + server.certFile
	both := writeFile(t, string(must(os.ReadFile(client.certFile)))+string(must(os.ReadFile(client.keyFile))))
	for _, env := range []environ.Env{
		{ca, "CLAUDE_CODE_CLIENT_CERT=" + client.certFile, "CLAUDE_CODE_CLIENT_KEY=" + client.keyFile},
		{ca, "SKIFF_CLIENT_CERT=" + both},
	} {
		if got, err := get(t, env, hosts, "https://model.test"); got != "in" {
			t.Errorf("%v: got %q, %v", env, got, err)
		}
	}
	_, err := get(t, environ.Env{ca}, hosts, "https://model.test")
	wantFinal(t, err, "CLAUDE_CODE_CLIENT_CERT")
}

func TestPlainProxy(t *testing.T) {
	id := newIdentity(t)
	hosts := map[string]*httptest.Server{
		"api.test":   serve(t, nil, say("direct")),
		"proxy.test": serve(t, nil, say("proxied")),
		"model.test": serve(t, &tls.Config{Certificates: []tls.Certificate{id.Certificate}, NextProtos: []string{"http/1.1"}}, say("proxied over TLS")),
	}
	for _, c := range []struct {
		env  environ.Env
		want string
	}{
		{environ.Env{"HTTP_PROXY=http://proxy.test:3128"}, "proxied"},
		{environ.Env{"http_proxy=proxy.test:3128"}, "proxied"},
		{environ.Env{"HTTP_PROXY=https://model.test", "NODE_EXTRA_CA_CERTS=" + id.certFile}, "proxied over TLS"},
		{environ.Env{"HTTPS_PROXY=http://proxy.test:3128"}, "direct"},
		{environ.Env{"HTTP_PROXY=http://proxy.test:3128", "NO_PROXY=other.test, api.test"}, "direct"},
	} {
		if got, err := get(t, c.env, hosts, "http://api.test"); got != c.want {
			t.Errorf("%v: got %q, %v; want %q", c.env, got, err, c.want)
		}
	}
}

func TestTunnel(t *testing.T) {
	id := newIdentity(t)
	target := serve(t, &tls.Config{Certificates: []tls.Certificate{id.Certificate}}, say("through"))
	hosts := map[string]*httptest.Server{"proxy.test": serve(t, nil, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:pw")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far := must(net.Dial("tcp", target.Listener.Addr().String()))
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer far.Close()
			_, _ = io.Copy(far, near)
		}()
		_, _ = io.Copy(near, far)
	})}
	ca := "NODE_EXTRA_CA_CERTS=" + id.certFile
	if got, err := get(t, environ.Env{ca, "HTTPS_PROXY=http://me:pw@proxy.test"}, hosts, "https://model.test"); got != "through" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := get(t, environ.Env{ca, "HTTPS_PROXY=http://proxy.test"}, hosts, "https://model.test")
	wantFinal(t, err, "user:password")
}

func TestRedirectIsNotFollowed(t *testing.T) {
	hosts := map[string]*httptest.Server{"api.test": serve(t, nil, http.RedirectHandler("http://other.test", http.StatusTemporaryRedirect).ServeHTTP)}
	if got, err := get(t, nil, hosts, "http://api.test"); !strings.Contains(got, "Redirect") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadEnvironment(t *testing.T) {
	one, other := newIdentity(t), newIdentity(t)
	cert := "CLAUDE_CODE_CLIENT_CERT=" + one.certFile
	for want, env := range map[string]environ.Env{
		"HTTPS_PROXY is not":   {"HTTPS_PROXY=http://me:hunter2%@proxy.test"},
		"HTTP_PROXY is not":    {"HTTP_PROXY=ftp://proxy.test"},
		"check the path":       {"NODE_EXTRA_CA_CERTS=" + filepath.Join(t.TempDir(), "absent")},
		"not a regular file":   {"NODE_EXTRA_CA_CERTS=" + t.TempDir()},
		"holds no certificate": {"NODE_EXTRA_CA_CERTS=" + one.keyFile},
		"does not match":       {cert, "CLAUDE_CODE_CLIENT_KEY=" + other.keyFile},
		"are not a pair":       {cert},
		"passphrase":           {cert, "CLAUDE_CODE_CLIENT_KEY=" + writeFile(t, "-----BEGIN ENCRYPTED PRIVATE KEY-----")},
	} {
		if _, err := transport.Client(env); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: got %v, want %q", env, err, want)
		}
	}
}
