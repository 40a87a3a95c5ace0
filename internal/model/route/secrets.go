package route

import (
	"os"
	"slices"
	"strings"
)

// WithoutKeys returns env less every provider's credentials.
func (r *Router) WithoutKeys(env []string) []string {
	secret := []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_IDENTITY_TOKEN",
		"ANTHROPIC_FOUNDRY_AUTH_TOKEN", "AZURE_OPENAI_AD_TOKEN",
	}
	for _, c := range clouds() {
		secret = append(secret, c.keyVariable)
	}
	for _, preset := range presets() {
		secret = append(secret, preset.KeyVariable, preset.OptionalKeyVariable)
	}
	for _, entry := range r.Config.Providers {
		secret = append(secret, entry.KeyVariable)
		for field, value := range entry.Headers {
			if holdsKey(field) {
				os.Expand(value, func(name string) string {
					secret = append(secret, name)
					return ""
				})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(secret, name)
	})
}

// holdsKey judges by a header's name. Other headers may use variables such as $USER,
// which commands need.
func holdsKey(header string) bool {
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret"}, func(word string) bool { return strings.Contains(strings.ToLower(header), word) })
}
