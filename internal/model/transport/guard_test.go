package transport_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff/internal/model/transport"
)

const never = 1000 * time.Hour

// A trickle is a server that sends its body in pieces, each after a wait.
type trickle struct {
	status, piece int
	headerWait    time.Duration
	waits         []time.Duration // the last is repeated if endless is set
	endless       bool

	req *http.Request
}

func (s *trickle) wait(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-s.req.Context().Done():
		return s.req.Context().Err()
	}
}

func (s *trickle) RoundTrip(req *http.Request) (*http.Response, error) {
	s.req = req
	if err := s.wait(s.headerWait); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: s.status, Body: io.NopCloser(s)}, nil
}

func (s *trickle) Read(p []byte) (int, error) {
	if len(s.waits) == 0 {
		return 0, io.EOF
	}
	if err := s.wait(s.waits[0]); err != nil {
		return 0, err
	}
	if len(s.waits) > 1 || !s.endless {
		s.waits = s.waits[1:]
	}
	return min(len(p), max(s.piece, 1)), nil
}

func (s *trickle) fetch(to io.Writer) (int64, error) {
	guard := transport.NewGuard(&http.Client{Transport: s}, transport.Limits{})
	res, err := guard.Do(must(http.NewRequest(http.MethodGet, "http://model.test", nil)))
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	return io.Copy(to, res.Body)
}

func TestGuardTimes(t *testing.T) {
	const m = time.Minute
	type waits = []time.Duration
	for name, c := range map[string]struct {
		server  trickle
		timeout string
		took    time.Duration
	}{
		"slow but alive":   {trickle{status: 200, headerWait: m, waits: waits{8 * m, 4 * m, 4 * m}}, "", 17 * m},
		"no header":        {trickle{headerWait: never}, "no reply in 10m", 10 * m},
		"no body":          {trickle{status: 200, headerWait: m, waits: waits{never}}, "no reply in 10m", 10 * m},
		"silence":          {trickle{status: 200, waits: waits{m, never}}, "silent for 5m", 6 * m},
		"endless trickle":  {trickle{status: 200, waits: waits{m + time.Second}, endless: true}, "not ended after 3h", 180 * m},
		"stalled on error": {trickle{status: 500, waits: waits{never}}, "", 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				_, err := c.server.fetch(io.Discard)
				if took := time.Since(start); took != c.took {
					t.Errorf("took %v, want %v", took, c.took)
				}
				e, _ := errors.AsType[net.Error](err)
				if c.timeout == "" && err != nil || c.timeout != "" && (e == nil || !e.Timeout() || !strings.Contains(e.Error(), c.timeout)) {
					t.Errorf("got %v, want %q", err, c.timeout)
				}
			})
		})
	}
}

type slowWriter struct{}

func (slowWriter) Write(p []byte) (int, error) {
	time.Sleep(20 * time.Minute)
	return len(p), nil
}

func TestSlowReaderIsNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := trickle{status: 200, waits: []time.Duration{1, 1, 1}}
		if n, err := s.fetch(slowWriter{}); n != 3 || err != nil {
			t.Errorf("read %d bytes, %v", n, err)
		}
	})
}

func TestGuardSizes(t *testing.T) {
	s := trickle{status: 200, piece: 1 << 20, waits: []time.Duration{0}, endless: true}
	n, err := s.fetch(io.Discard)
	if wantFinal(t, err, "base URL"); n != 64<<20 {
		t.Errorf("read %d bytes of a reply", n)
	}
	s.status = 500
	if n, err := s.fetch(io.Discard); n != 64<<10 || err != nil {
		t.Errorf("read %d bytes of an error, %v", n, err)
	}
}

func TestByLine(t *testing.T) {
	body := transport.ByLine(io.NopCloser(iotest.OneByteReader(strings.NewReader("ab\ncdefgh"))))
	buf := make([]byte, 4)
	for _, want := range []string{"ab\n", "cdef", "gh", ""} {
		if n, _ := body.Read(buf); string(buf[:n]) != want {
			t.Errorf("read %q, want %q", buf[:n], want)
		}
	}
}
