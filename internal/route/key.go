package route

import (
	"cmp"
	"errors"
)

// ErrNoKey matches the error of any provider that lacks only a key.
var ErrNoKey = errors.New("no API key")

// A noKeyError keeps a provider's own words for [ErrNoKey].
type noKeyError struct{ error }

func (e noKeyError) Unwrap() []error { return []error{ErrNoKey, e.error} }

// KeyVariable returns the variable that holds a provider's key, or "" if the
// provider takes none.
func (r *Router) KeyVariable(name string) string {
	if name == Anthropic {
		return "ANTHROPIC_API_KEY"
	}
	entry := r.Config.Providers[name]
	if entry.URL != "" {
		return entry.KeyVariable
	}
	p, _ := findPreset(name)
	return cmp.Or(entry.KeyVariable, p.KeyVariable, p.OptionalKeyVariable)
}
