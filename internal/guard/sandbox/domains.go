package sandbox

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/message"
)

// canonical returns the one spelling of a host, or of a pattern for hosts.
func canonical(host string) string {
	host = strings.Trim(strings.TrimSpace(host), "[]")
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.Unmap().String()
	}
	host, _ = idna.Punycode.ToASCII(strings.ToLower(strings.TrimRight(host, ".")))
	return host
}

// refusal says why commands may not reach a host, or is "" if they may.
func (o *Options) refusal(host string) string {
	listed := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return match.Stars(canonical(pattern)).Matches(host) })
	}
	switch network, rule := o.Settings.Network, o.Rules.Domain(host); {
	case listed(network.DeniedDomains):
		return "it is in sandbox.network.deniedDomains"
	case rule == message.Deny || rule == message.Ask:
		return "a WebFetch " + string(rule) + " rule covers it"
	case rule == message.Allow || listed(network.AllowedDomains):
		return ""
	}
	return "the user can add it to sandbox.network.allowedDomains"
}

func (o *Options) allows(host string) bool { return host != "" && o.refusal(host) == "" }

// names reports whether a host is allowed by its very name, and so may be private.
func (o *Options) names(host string) bool {
	host = canonical(host)
	return o.Rules.NamesHost(host) ||
		slices.ContainsFunc(o.Settings.Network.AllowedDomains, func(pattern string) bool { return canonical(pattern) == host })
}
