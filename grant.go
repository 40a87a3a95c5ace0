package skiff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/message"
)

// A ruleList names some of the rules that a session has gained. One that was saved
// is also kept here, as its file may be untrusted or not among the setting sources.
type ruleList struct {
	kept     message.Destination
	behavior message.Behavior
}

// allow adds allow rules for the rest of the session. With save it also writes
// them to the project's local settings.
func (s *Session) allow(rules []string, save bool) error {
	cfg := s.currentConfig()
	if err := checkRules(cfg, message.Allow, rules); err != nil {
		return err
	}
	list := ruleList{message.ToSession, message.Allow}
	if save {
		if _, err := cfg.SaveRules(rules); err != nil {
			return err
		}
		list.kept = message.ToLocalSettings
	}
	s.changeRules(message.AddRules, list, rules)
	return nil
}

// grant puts an answer's rules and mode into force, both or neither, and then its
// updates. One of those that fails costs a warning, not the answer.
func (s *Session) grant(answer message.Answer) error {
	if _, err := s.checkMode(answer.Mode, s.currentConfig()); err != nil {
		return err
	}
	if answer.Allow && len(answer.Rules) > 0 {
		if err := s.allow(answer.Rules, answer.Save); err != nil {
			return err
		}
	}
	for _, u := range answer.Updates {
		if err := s.update(u); err != nil {
			s.report([]string{"a change of permissions failed: " + err.Error()})
		}
	}
	if answer.Mode == "" {
		return nil
	}
	return s.SetMode(answer.Mode)
}

func (s *Session) update(u message.Update) (err error) {
	if !u.Destination.IsFile() {
		u.Destination = message.ToSession
	}
	switch u.Type {
	case message.AddRules, message.ReplaceRules, message.RemoveRules:
		if err = checkRules(s.currentConfig(), u.Behavior, u.Values()); err == nil {
			s.changeRules(u.Type, ruleList{u.Destination, u.Behavior}, u.Values())
		}
	case message.AddDirectories, message.RemoveDirectories:
		u.Directories, err = s.changeDirs(u)
	case message.SetMode:
		if u.Mode, err = s.checkMode(u.Mode, s.currentConfig()); err == nil {
			err = s.SetMode(u.Mode)
		}
	default:
		err = fmt.Errorf("%.40q is no type of update", u.Type)
	}
	if err != nil || !u.Destination.IsFile() {
		return err
	}
	err = s.currentConfig().SaveUpdate(u)
	s.reload() // what has left a file must not hold to the end of the turn
	s.enforce(s.current())
	if err != nil {
		return fmt.Errorf("it was made for this session, but %w", err)
	}
	return nil
}

func checkRules(cfg *config.Config, behavior message.Behavior, rules []string) error {
	switch {
	case !slices.Contains(behaviors, behavior):
		return fmt.Errorf("%.40q is no behavior; use allow, ask or deny", behavior)
	case behavior == message.Allow && cfg.AllowManagedPermissionRulesOnly:
		return errors.New("the managed settings allow no other rules (allowManagedPermissionRulesOnly); allow each call once")
	}
	for _, text := range rules {
		if _, err := permission.ParseRule(builtInSpecs(), text, behavior, permission.Source{Anchor: cfg.Root}); err != nil {
			return fmt.Errorf("the rule %q is not valid: %w", text, err)
		}
	}
	return nil
}

var behaviors = []message.Behavior{message.Deny, message.Ask, message.Allow}

func (s *Session) changeRules(how message.UpdateType, list ruleList, rules []string) {
	defer s.enforce(s.current())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.granted[list] = changeList(s.granted[list], how, rules)
}

// grantedRules needs s.mu held.
func (s *Session) grantedRules(behavior message.Behavior) (rules []string) {
	for _, kept := range []message.Destination{message.ToUserSettings, message.ToProjectSettings, message.ToLocalSettings, message.ToSession} {
		rules = append(rules, s.granted[ruleList{kept, behavior}]...)
	}
	return rules
}

// changeList leaves list as it is, for whoever is reading it.
func changeList(list []string, how message.UpdateType, values []string) []string {
	others := slices.DeleteFunc(slices.Clone(list), func(value string) bool { return slices.Contains(values, value) })
	switch how {
	case message.ReplaceRules:
		return values
	case message.RemoveRules, message.RemoveDirectories:
		return others
	}
	return append(others, values...)
}
