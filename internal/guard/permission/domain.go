package permission

import (
	"errors"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/message"
)

// Domain returns what the WebFetch(domain:…) rules say of a host, or "".
func (p *Policy) Domain(host string) message.Behavior {
	for _, rules := range []*ruleSet{&p.deny, &p.ask, &p.allow} {
		if r := rules.forHost(host); r != nil {
			return r.behavior
		}
	}
	return ""
}

// NamesHost reports whether an allow rule names exactly this host.
func (p *Policy) NamesHost(host string) bool {
	host = canonicalHost(host)
	return !strings.Contains(host, "*") && slices.ContainsFunc(p.allow.domains, func(r *Rule) bool { return r.domain == host })
}

func (s *ruleSet) forHost(host string) *Rule {
	host = canonicalHost(host)
	return first(s.domains, func(r *Rule) bool { return matchesHost(r.domain, host) })
}

func parseDomain(text string) (string, error) {
	host := canonicalHost(text)
	if _, err := netip.ParseAddr(host); err != nil && (host == "" || strings.ContainsAny(host, "/:@ ")) {
		return "", errors.New("a domain is a host alone; write it without a scheme, port or path, as in WebFetch(domain:example.com)")
	}
	return host, nil
}

func canonicalHost(host string) string {
	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return addr.Unmap().String()
	}
	host, wild := strings.CutPrefix(host, "*.")
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	if wild {
		host = "*." + host
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}

// matchesHost lets a first label of * stand for one or more. Any other * stays
// within its label.
func matchesHost(pattern, host string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == host
	}
	want, got := strings.Split(pattern, "."), strings.Split(host, ".")
	if want[0] == "*" && len(got) > len(want) {
		got = got[len(got)-len(want):]
	}
	return slices.EqualFunc(want, got, func(want, got string) bool { return match.Stars(want).Matches(got) })
}
