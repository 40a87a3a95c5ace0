package transport_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/model/transport"
)

// A network is a resolver and a dialer. It connects to nothing but its server.
type network struct {
	answers []string // one for each look-up, of addresses with spaces between
	server  *httptest.Server
	dialled []string
}

func (n *network) lookup(context.Context, string, string) (addrs []netip.Addr, err error) {
	for text := range strings.FieldsSeq(n.answers[0]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	n.answers = n.answers[1:]
	return addrs, nil
}

func (n *network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	n.dialled = append(n.dialled, address)
	if n.server == nil {
		return nil, errors.New("unreachable")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*transport.PrivateError](err)
	return ok
}

func TestPublicOnlyRefusesPrivateAddresses(t *testing.T) {
	const private = `127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 100.127.255.255
		0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 240.0.0.1 192.0.0.8 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00::1 fec0::1%1 ff02::1
		::ffff:127.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::100.64.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1`
	for addr := range strings.FieldsSeq(private) {
		n := &network{answers: []string{addr, "203.0.113.1 " + addr}}
		dial := transport.PublicOnlyWith(n.dial, n.lookup, nil)
		for _, host := range []string{addr, "only.test", "mixed.test"} {
			if _, err := dial(t.Context(), "tcp", net.JoinHostPort(host, "80")); !isRefusal(err) || n.dialled != nil {
				t.Errorf("%s as %s: %v, having dialled %v", addr, host, err, n.dialled)
			}
		}
	}
}

func TestPublicOnlyDialsWhatItChecked(t *testing.T) {
	n := &network{answers: []string{"2001:db8::1 64:ff9b::203.0.113.1 ::ffff:203.0.113.2", "127.0.0.1"}}
	dial := transport.PublicOnlyWith(n.dial, n.lookup, func(host string) bool { return host == "named.test" })
	for _, address := range []string{"rebinding.test:443", "named.test:80"} {
		if _, err := dial(t.Context(), "tcp", address); isRefusal(err) {
			t.Error(err)
		}
	}
	want := []string{"[2001:db8::1]:443", "[64:ff9b::cb00:7101]:443", "203.0.113.2:443", "named.test:80"}
	if !slices.Equal(n.dialled, want) || len(n.answers) != 1 {
		t.Errorf("dialled %v, with %v left to look up", n.dialled, n.answers)
	}
}

func TestPublicClientGuardsBehindAProxy(t *testing.T) {
	for _, c := range []struct {
		url, answer string
		sent        bool
	}{
		{"http://public.test/", "203.0.113.1", true},
		{"http://named.test/", "10.0.0.2", true},
		{"http://private.test/", "10.0.0.2", false},
		{"https://private.test/", "10.0.0.2", false},
		{"http://10.0.0.2/", "", false},
		{"http://localhost/", "127.0.0.1", false},
		{"http://unknown.test/", "", false},
	} {
		n := &network{answers: []string{c.answer}, server: serve(t, nil, say("proxied"))}
		env := environ.Env{"HTTP_PROXY=10.0.0.1:3128", "HTTPS_PROXY=10.0.0.1:3128"}
		res, err := must(transport.PublicClientWith(env, n.dial, n.lookup, func(host string) bool { return host == "named.test" })).Get(c.url)
		var want []string
		if err == nil {
			_, want = res.Body.Close(), []string{"10.0.0.1:3128"}
		}
		if (err == nil) != c.sent || !slices.Equal(n.dialled, want) {
			t.Errorf("%s: %v, having dialled %v", c.url, err, n.dialled)
		}
	}
}

func TestPublicClientPresentsNoCertificate(t *testing.T) {
	id := newIdentity(t)
	config := &tls.Config{Certificates: []tls.Certificate{id.Certificate}, ClientAuth: tls.RequestClientCert}
	n := &network{answers: []string{"203.0.113.1"}, server: serve(t, config, func(_ http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) > 0 {
			t.Error("the site saw the client's certificate")
		}
	})}
	env := environ.Env{"NODE_EXTRA_CA_CERTS=" + id.certFile, "CLAUDE_CODE_CLIENT_CERT=" + id.certFile, "CLAUDE_CODE_CLIENT_KEY=" + id.keyFile}
	res, err := must(transport.PublicClientWith(env, n.dial, n.lookup, nil)).Get("https://model.test/")
	if err != nil {
		t.Fatal(err)
	}
	_ = res.Body.Close()
}
