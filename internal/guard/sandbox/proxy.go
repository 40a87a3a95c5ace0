package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/model/transport"
)

// A proxy is a command's only way to the network. It speaks HTTP and CONNECT.
type proxy struct {
	options func() Options
	dial    transport.DialFunc
	refused func(host, why string)

	server   http.Server
	upstream http.Transport
	ctx      context.Context // ends when the proxy closes
	cancel   context.CancelFunc

	mu      sync.Mutex // orders additions to running before the wait for it
	running sync.WaitGroup
}

// A refusal is the error of a host that is not allowed.
type refusal struct{ host, why string }

func (r refusal) Error() string { return fmt.Sprintf("skiff's sandbox blocked %s: %s", r.host, r.why) }

// proxyVars leads programs to a proxy at address. Loopback stays direct, for a
// command's own servers.
func proxyVars(vars map[string]string, address string) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
		vars[name] = "http://" + address
	}
	const direct = "localhost,127.0.0.1,::1"
	vars["NO_PROXY"] = direct
	vars["no_proxy"] = direct
	vars["NODE_USE_ENV_PROXY"] = "1"
}

func newProxy(options func() Options, dial transport.DialFunc, refused func(host, why string)) *proxy {
	p := &proxy{options: options, refused: refused}
	p.dial = transport.PublicOnly(dial, func(host string) bool {
		opts := options()
		return opts.names(host)
	})
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.upstream = http.Transport{DialContext: p.connect, DisableKeepAlives: true, DisableCompression: true}
	p.server = http.Server{
		Handler:           p,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
		BaseContext:       func(net.Listener) context.Context { return p.ctx },
	}
	return p
}

// serve answers on the listener that listen returns, until the proxy closes.
func (p *proxy) serve(listen func() (net.Listener, error)) {
	p.running.Go(func() {
		if listener, err := listen(); err == nil {
			_ = p.server.Serve(listener)
		}
	})
}

func (p *proxy) close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	p.server.Close()
	p.running.Wait()
}

func (p *proxy) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.running.Add(1)
	return true
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !p.enter() {
		return
	}
	defer p.running.Done()
	switch {
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.IsAbs():
		forward := httputil.ReverseProxy{
			Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
			Transport:     &p.upstream,
			FlushInterval: -1,
			ErrorLog:      p.server.ErrorLog,
			ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, err) },
		}
		forward.ServeHTTP(w, r)
	default:
		http.Error(w, "This is the proxy of skiff's sandbox.", http.StatusBadRequest)
	}
}

// connect is the one place where the proxy dials, and so where it decides.
func (p *proxy) connect(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	host = canonical(host)
	if err != nil || host == "" {
		return nil, cmp.Or(err, errors.New("the request names no host"))
	}
	opts := p.options()
	why := opts.refusal(host)
	if why == "" {
		conn, err := p.dial(ctx, network, net.JoinHostPort(host, port))
		if _, private := errors.AsType[*transport.PrivateError](err); !private {
			return conn, err
		}
		why = "its address is private, so sandbox.network.allowedDomains must name it exactly"
	}
	p.refused(host, why)
	return nil, refusal{host, why}
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if errors.As(err, new(refusal)) {
		status = http.StatusForbidden
	}
	http.Error(w, err.Error(), status)
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	remote, err := p.connect(p.ctx, "tcp", r.Host)
	if err != nil {
		fail(w, err)
		return
	}
	defer remote.Close()
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		fail(w, err)
		return
	}
	defer local.Close()
	defer context.AfterFunc(p.ctx, func() {
		local.Close()
		remote.Close()
	})()

	_, _ = io.WriteString(local, "HTTP/1.1 200 Connection established\r\n\r\n")
	var sending sync.WaitGroup
	sending.Go(func() { relay(remote, buffered.Reader) })
	relay(local, remote)
	sending.Wait()
}

// relay copies one direction of a tunnel, and passes its end on.
func relay(to net.Conn, from io.Reader) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
	} else {
		to.Close()
	}
}
