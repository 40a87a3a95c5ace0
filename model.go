package skiff

import (
	"slices"

	"github.com/skiff/skiff/provider"
)

// SetModel changes the model, from the next request on.
func (s *Session) SetModel(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	model, err := s.resolveModel(name, s.config)
	if err == nil {
		s.model, s.choice = model, name
	}
	return err
}

// SetEffort changes the effort, from the next turn on. "auto" is the model's own.
func (s *Session) SetEffort(effort provider.Effort) error {
	level, err := parseEffort(string(effort))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.effort, s.effortChosen = level, true
	return nil
}

// Models lists the models that are known to be on offer, with the one in use.
// [Session.SetModel] takes the ID of any of them.
func (s *Session) Models() []provider.Model {
	models, current := provider.Catalogue(), s.currentModel()
	if !slices.ContainsFunc(models, func(m provider.Model) bool { return m.ID == current.ID }) {
		models = slices.Insert(models, 0, current)
	}
	return models
}

// SaveSetting sets a top-level key, such as "model", in the user's own settings
// file. The value must marshal to JSON.
func (s *Session) SaveSetting(key string, value any) error {
	return s.currentConfig().SaveUserSetting(key, value)
}
