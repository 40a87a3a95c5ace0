package login

import (
	"net/url"

	"github.com/skiff/skiff/internal/model/endpoint"
)

const openRouter = "openrouter"

// A service is what a new user needs to know of a vendor.
type service struct {
	about string
	// host is the vendor's own, and keysPage the page that makes keys for it.
	host, keysPage string
	// model is the id or alias to start with. An alias of the vendor's does not go stale.
	model string
}

func services() map[string]service {
	return map[string]service{
		"anthropic": {"Claude", "api.anthropic.com", "https://platform.claude.com/settings/keys", "sonnet"},
		"openai":    {"GPT", "api.openai.com", "https://platform.openai.com/api-keys", "sonnet"},
		openRouter:  {"many vendors' models; signs in with a browser", "openrouter.ai", "https://openrouter.ai/settings/keys", "~anthropic/claude-sonnet-latest"},
		"deepseek":  {"DeepSeek", "api.deepseek.com", "https://platform.deepseek.com/api_keys", "deepseek-v4-pro"},
		"gemini":    {"Google Gemini", "generativelanguage.googleapis.com", "https://aistudio.google.com/apikey", "gemini-pro-latest"},
	}
}

// serviceAt returns the zero value if the provider has been moved to another host.
func serviceAt(name, address string) service {
	s := services()[name]
	if u, err := url.Parse(address); err != nil || u.Host != s.host {
		return service{}
	}
	return s
}

// describe says what a login to a provider is for. A cloud's address need be no URL.
func describe(name, address string) string {
	if about := serviceAt(name, address).about; about != "" {
		return about
	}
	if _, ok := endpoint.ParseURL(address); !ok {
		return "an API key, in place of the cloud's own credentials"
	}
	return "a key for " + address
}
