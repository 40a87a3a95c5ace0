package sandbox

import (
	"context"

	"github.com/skiff/skiff/internal/model/transport"
)

// UseDial replaces the network behind the proxy.
func (s *Sandbox) UseDial(dial transport.DialFunc) { s.dial = dial }

// SeatbeltProfile returns what macOS would be given.
func SeatbeltProfile(o Options, scratch string, proxyPort int) string {
	l := New(new(Network)).newLayout(context.Background(), o, scratch, false)
	l.private = []string{scratch + "/tmp"}
	return seatbeltProfile(l, o, proxyPort)
}

// IsolationProfile returns what macOS would be given for a command in a worktree.
func (s *Sandbox) IsolationProfile() string { return isolationProfile((&Isolation{box: s}).zones()) }
