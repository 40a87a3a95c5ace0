package permission

import (
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// secretRules deny reading [Options.Secrets], even before they exist, as a login may come
// at any time. They are kept apart from the user's rules, which make every command that
// skiff cannot follow ask.
func (p *Policy) secretRules() (rules pathRules) {
	for _, path := range p.opts.Secrets {
		r := &Rule{
			text: p.ruleText(tool.RuleRead, "/"+path), behavior: message.Deny, from: Source{Name: "skiff's own rules"},
			path: &pathPattern{glob: "."},
		}
		rules = append(rules, p.anchorAt(r, path)...)
	}
	return rules
}

// hiddenBy returns the rule that keeps a route from the model altogether, or nil.
func (p *Policy) hiddenBy(route fspath.Route) *Rule {
	if r := p.deny.reads().matchAny(route); r != nil {
		return r
	}
	return p.secrets().matchAny(route)
}
