package skiff

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/message"
)

// A Rule is a permission rule in force.
type Rule struct {
	Behavior message.Behavior `json:"behavior"`
	Text     string           `json:"text"`   // as in a settings file
	Source   string           `json:"source"` // its file or flag
}

// gatherRules reads the rules of every source. A bad one is reported, and the
// rest hold.
func (s *Session) gatherRules(cfg *config.Config) (listed []Rule, parsed []permission.Rule) {
	tools := builtInSpecs()
	session := permission.Source{Name: "this session", Anchor: cfg.LocalDir}
	add := func(behavior message.Behavior, texts []string, from permission.Source) {
		for _, text := range texts {
			rule, err := permission.ParseRule(tools, text, behavior, from)
			if err != nil {
				s.warn(fmt.Sprintf("%s: ignoring the %s rule %.200q: %v", from.Name, behavior, text, err))
				continue
			}
			// The session also holds each rule that it has saved.
			if from != session || !slices.ContainsFunc(listed, func(r Rule) bool { return r.Behavior == behavior && r.Text == text }) {
				listed = append(listed, Rule{behavior, text, from.Name})
			}
			parsed = append(parsed, rule)
			for _, anchor := range s.worktreeAnchors(cfg, behavior, from.Anchor) {
				rule, _ := permission.ParseRule(tools, text, behavior, permission.Source{Name: from.Name, Anchor: anchor})
				parsed = append(parsed, rule)
			}
		}
	}
	for _, layer := range cfg.Layers {
		rules, from := layer.Settings.Permissions, permission.Source{Name: layer.Name, Anchor: layer.Anchor}
		add(message.Deny, rules.Deny, from)
		add(message.Ask, rules.Ask, from)
		add(message.Allow, rules.Allow, from)
	}
	var allowed []string
	for at := s; at != nil; at = at.opts.Parent { // a child is bound by all that binds its parent
		at.mu.Lock()
		denied := at.favours.deny
		refused := at.grantedRules(message.Deny)
		asked := at.grantedRules(message.Ask)
		allowed = slices.Concat(allowed, at.grantedRules(message.Allow), at.favours.allow)
		at.mu.Unlock()
		add(message.Deny, refused, session)
		add(message.Ask, asked, session)
		if at.role != nil {
			denied = slices.Concat(denied, at.role.DisallowedTools)
		}
		add(message.Deny, denied, permission.Source{Name: "a skill or agent file", Anchor: cfg.Root})
	}
	// To deny is never to loosen what an administrator has set.
	add(message.Deny, s.opts.DisallowedTools, permission.Source{Name: "--disallowedTools", Anchor: s.opts.Dir})
	if cfg.AllowManagedPermissionRulesOnly {
		if len(s.opts.AllowedTools) > 0 {
			s.warn("ignoring --allowedTools, as the managed settings allow no other rules (allowManagedPermissionRulesOnly)")
		}
		return listed, parsed
	}
	add(message.Allow, s.opts.AllowedTools, permission.Source{Name: "--allowedTools", Anchor: s.opts.Dir})
	for _, t := range s.opts.Tools {
		add(message.Allow, []string{t.Spec().Name}, permission.Source{Name: "Options.Tools"})
	}
	add(message.Allow, allowed, session)
	return listed, parsed
}

// worktreeAnchors returns the further folders from which a rule's paths start. A worktree
// is a second copy of the project, and a rule holds in both: an allow at just the same
// place, and a limit wherever it may have been meant.
func (s *Session) worktreeAnchors(cfg *config.Config, behavior message.Behavior, anchor string) []string {
	top, _ := s.top(nil)
	if s.opts.Dir == top.settingsDir {
		return nil
	}
	twin := func(dir string) string {
		below, _ := filepath.Rel(cfg.Root, dir)
		return filepath.Join(s.opts.Dir, below)
	}
	switch inProject := anchor == cfg.Root || anchor == top.settingsDir; {
	case behavior == message.Allow && inProject:
		return []string{twin(anchor)}
	case behavior != message.Allow && (inProject || anchor == s.opts.Dir):
		return []string{top.settingsDir, s.opts.Dir, twin(top.settingsDir)}
	}
	return nil
}

// hider returns the test for a file that the rules keep from the model.
func (s *Session) hider(cfg *config.Config) func(path string) bool {
	_, rules := s.gatherRules(cfg)
	return permission.New(permission.Options{Dir: s.opts.Dir, Home: cfg.Env.Home(), Rules: rules, Tools: builtInSpecs()}).Hides
}
