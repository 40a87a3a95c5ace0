package skiff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/permission"
	"github.com/skiff/skiff/message"
)

// Allow adds allow rules for the rest of the session. With save it also writes
// them to the project's local settings.
func (s *Session) Allow(rules []string, save bool) error {
	cfg := s.currentConfig()
	if err := checkRules(cfg, message.Allow, rules); err != nil {
		return err
	}
	if save {
		if _, err := cfg.SaveRules(rules); err != nil {
			return err
		}
	}
	s.changeRules(message.AddRules, message.Allow, rules)
	return nil
}

// AddDir makes a folder one of the working folders, for the rest of the session.
// The model hears of it, and of its instruction files, at the next turn.
func (s *Session) AddDir(path string) error {
	return s.update(message.Update{Type: message.AddDirectories, Directories: []string{path}})
}

// grant puts an answer's rules and mode into force, both or neither, and then its
// updates. One of those that fails costs a warning, not the answer.
func (s *Session) grant(answer message.Answer) error {
	if _, err := s.checkMode(answer.Mode, s.currentConfig()); err != nil {
		return err
	}
	if answer.Allow && len(answer.Rules) > 0 {
		if err := s.Allow(answer.Rules, answer.Save); err != nil {
			return err
		}
	}
	for _, u := range answer.Updates {
		if err := s.update(u); err != nil {
			s.report([]string{"a change of permissions was not made: " + err.Error()})
		}
	}
	if answer.Mode == "" {
		return nil
	}
	return s.SetMode(answer.Mode)
}

func (s *Session) update(u message.Update) (err error) {
	switch u.Type {
	case message.AddRules, message.ReplaceRules, message.RemoveRules:
		if err = checkRules(s.currentConfig(), u.Behavior, u.Values()); err == nil {
			s.changeRules(u.Type, u.Behavior, u.Values())
		}
	case message.AddDirectories, message.RemoveDirectories:
		err = s.changeDirs(u.Type, u.Directories)
	case message.SetMode:
		err = s.SetMode(u.Mode)
	default:
		err = fmt.Errorf("%.40q is no type of update", u.Type)
	}
	if err != nil || !u.Destination.IsFile() {
		return err
	}
	if err := s.currentConfig().SaveUpdate(u); err != nil {
		return err
	}
	s.reload() // what has left a file must not hold to the end of the turn
	s.enforce(s.current())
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
		if _, err := permission.ParseRule(text, behavior, permission.Source{Anchor: cfg.Root}); err != nil {
			return fmt.Errorf("the rule %q is not valid: %w", text, err)
		}
	}
	return nil
}

var behaviors = []message.Behavior{message.Deny, message.Ask, message.Allow}

func (s *Session) changeRules(how message.UpdateType, behavior message.Behavior, rules []string) {
	defer s.enforce(s.current())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.granted[behavior] = changeList(s.granted[behavior], how, rules)
}

func (s *Session) changeDirs(how message.UpdateType, paths []string) (err error) {
	dirs := make([]string, len(paths))
	for i, path := range paths {
		if dirs[i], err = s.resolveDir(path, s.opts.Dir); err != nil {
			return err
		}
	}
	defer s.enforce(s.current())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addedDirs = changeList(s.addedDirs, how, dirs)
	return nil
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
