package sandbox

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/config"
)

// Exemptions say which commands may run outside.
type Exemptions struct{ settings config.Sandbox }

// Exemptions returns those of the options in force.
func (s *Sandbox) Exemptions() Exemptions { return Exemptions{s.options().Settings} }

// AllowsEscape reports whether a call may ask to run outside.
func (e Exemptions) AllowsEscape() bool {
	allowed := e.settings.AllowUnsandboxedCommands
	return allowed == nil || *allowed
}

// Excludes reports whether excludedCommands has a simple command. An entry is a
// command's first words, in which * stands for any text.
func (e Exemptions) Excludes(words []string) bool {
	command := strings.Join(words, " ")
	return slices.ContainsFunc(e.settings.ExcludedCommands, func(entry string) bool {
		entry = strings.Join(strings.Fields(entry), " ")
		entry = strings.TrimSuffix(strings.TrimSuffix(entry, ":*"), " *")
		return entry != "" && (match.Stars(entry).Matches(command) || match.Stars(entry+" *").Matches(command))
	})
}
