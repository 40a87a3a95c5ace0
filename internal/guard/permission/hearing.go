package permission

import (
	"slices"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

const uncovered = "no rule covers this"

// A hearing weighs all that one call would do. The gravest finding decides.
type hearing struct {
	*Policy
	mode     message.Mode
	blanket  *Rule    // allows whatever the call needs plain consent for
	confined bool     // the sandbox stands in for consent
	walked   int      // folder entries looked at
	written  []string // by the steps heard so far
	decision message.Decision
}

// The gravities of a finding, the least first. Of two that are otherwise alike,
// the one that can name a rule explains more.
const (
	undecided = iota
	allowed
	allowedByRule
	asks
	asksUser
	asksUserByRule
	denied
)

func gravity(d message.Decision) int {
	switch {
	case d.Behavior == message.Deny:
		return denied
	case d.UserOnly && d.Rule != "":
		return asksUserByRule
	case d.UserOnly:
		return asksUser
	case d.Behavior == message.Ask:
		return asks
	case d.Rule != "":
		return allowedByRule
	case d.Behavior == message.Allow:
		return allowed
	}
	return undecided
}

func (h *hearing) find(d message.Decision) {
	held := &h.decision
	switch {
	case gravity(d) > gravity(*held):
		*held = d
	case d.Behavior == message.Ask && held.Behavior == message.Ask:
		// A remedy is offered only if it settles every question.
		if d.Mode != held.Mode {
			held.Mode = ""
		}
		if len(d.Rules) == 0 || len(held.Rules) == 0 {
			held.Rules = nil
			return
		}
		for _, rule := range d.Rules {
			if !slices.Contains(held.Rules, rule) {
				held.Rules = append(held.Rules, rule)
			}
		}
	}
}

func (h *hearing) permit(reason string) {
	h.find(message.Decision{Behavior: message.Allow, Reason: reason})
}

// insist asks the user, whatever is allowed.
func (h *hearing) insist(reason, part string) {
	h.find(message.Decision{Behavior: message.Ask, Reason: reason, Part: part, UserOnly: true})
}

// suspect asks the user because a deny or ask rule may apply.
func (h *hearing) suspect(r *Rule, reason, part string) {
	d := r.decision(part)
	d.Behavior = message.Ask
	d.Reason = reason
	d.UserOnly = true
	h.find(d)
}

// restrict applies the deny rule that match finds, or else the ask rule.
func (h *hearing) restrict(part string, match func(*ruleSet) *Rule) {
	if r := match(&h.deny); r != nil {
		h.find(r.decision(part))
	} else if r := match(&h.ask); r != nil {
		h.find(r.decision(part))
	}
}

// restrictTool applies the rules that name a call's tool, whatever the call touches.
func (h *hearing) restrictTool(c Call) {
	h.restrict("", func(s *ruleSet) *Rule { return first(s.tools, c.isNamedBy) })
}

// need asks for consent, unless that has been given wholesale.
func (h *hearing) need(d message.Decision) {
	switch {
	case h.blanket != nil:
		h.find(h.blanket.decision(""))
	case h.mode == message.ModeBypass:
		h.permit("permissions are bypassed")
	case h.confined:
		h.permit("the sandbox confines it")
	default:
		d.Behavior = message.Ask
		h.find(d)
	}
}

func (h *hearing) host(host string) {
	match := func(s *ruleSet) *Rule {
		if r := s.forHost(host); r != nil {
			return r
		}
		return s.whole[tool.RuleDomain]
	}
	h.restrict(host, match)
	if r := match(&h.allow); r != nil {
		h.find(r.decision(host))
		return
	}
	h.need(message.Decision{Reason: "no rule covers this host", Part: host, Rules: h.suggestHost(host)})
}
