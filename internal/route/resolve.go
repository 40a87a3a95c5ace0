package route

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/provider"
)

// Resolve returns the model that the user means by a name: PROVIDER/ID, an id, or
// an alias.
func (r *Router) Resolve(name string) (provider.Model, error) {
	return r.ResolveBeside(name, provider.Model{Provider: r.home()})
}

// ResolveBeside is Resolve for a model that works beside main. Unless the name says
// otherwise it stays with main's provider, where an alias that means nothing there
// means main.
func (r *Router) ResolveBeside(name string, main provider.Model) (provider.Model, error) {
	id, wide := strings.CutSuffix(strings.TrimSpace(name), "[1m]")
	home := main.Provider
	prefix, rest, qualified := strings.Cut(id, "/")
	i := slices.IndexFunc(r.names(), func(name string) bool { return strings.EqualFold(name, prefix) })
	switch known := provider.Lookup(id).Provider; {
	case qualified && i >= 0:
		home, id = r.names()[i], rest
		if id == "" {
			return main, fmt.Errorf("name a model after %s/; skiff models lists them", home)
		}
	case r.Only != nil || IsAlias(id):
	case qualified && home == Anthropic && !r.hasGateway():
		return main, fmt.Errorf("unknown provider %q; choose from %s, or add it to the providers setting", prefix, strings.Join(r.names(), ", "))
	case known == Anthropic && !servesClaude(home):
		home = r.home()
	case known != "" && known != Anthropic && !r.hasGateway():
		home = known
	}

	if IsAlias(id) {
		// A model that is not OpenAI's, at another address, has none of OpenAI's beside it.
		foreign := home == "openai" && r.Config.Env.Get("OPENAI_BASE_URL") != "" && provider.Lookup(main.ID).Provider != home
		if id = r.unalias(id, home); (id == "" || foreign) && home == main.Provider && main.ID != "" {
			return main, nil
		} else if id == "" {
			return main, fmt.Errorf("%s has no aliases; skiff models lists its models", home)
		}
	}
	if wide && !strings.HasSuffix(id, "[1m]") {
		id += "[1m]"
	}
	return r.describe(home, id)
}

// Small returns the model for side requests.
func (r *Router) Small(main provider.Model, setting string) (provider.Model, error) {
	if servesClaude(main.Provider) {
		setting = cmp.Or(setting, r.Config.Env.Get("ANTHROPIC_SMALL_FAST_MODEL"))
	}
	if setting == "" && r.Only != nil && !servesClaude(main.Provider) {
		return main, nil
	}
	return r.ResolveBeside(cmp.Or(setting, "haiku"), main)
}

// IsAlias reports whether a name stands for a model of whichever provider is in use.
func IsAlias(name string) bool {
	return slices.Contains([]string{"", "default", "opusplan", "haiku", "sonnet", "opus", "fable"}, strings.ToLower(name))
}

// unalias returns "" if the provider has no such model.
func (r *Router) unalias(alias, home string) string {
	if alias = strings.ToLower(alias); alias == "" || alias == "default" || alias == "opusplan" {
		alias = "sonnet"
	}
	switch {
	case servesClaude(home) || r.Only != nil:
		return cmp.Or(r.Config.Env.Get("ANTHROPIC_DEFAULT_"+strings.ToUpper(alias)+"_MODEL"), provider.Lookup(alias).ID)
	case home != "openai":
		return ""
	case alias == "haiku":
		return "gpt-6-luna"
	case alias == "sonnet":
		return "gpt-6.2-sol"
	}
	return "gpt-6-astra"
}

// cloudID finds a Claude model's own id inside a cloud's name for it.
var cloudID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`claude-[a-z]+(-\d\d?\b)+`) })

// describe gathers what the catalogue, the settings and the variables say of a model.
func (r *Router) describe(home, id string) (provider.Model, error) {
	model := provider.Lookup(id)
	if own := cloudID().FindString(id); own != "" && (home == Bedrock || home == Vertex) && model.Price == nil {
		named := model
		if model = provider.Lookup(own); strings.HasSuffix(id, "[1m]") {
			model.Window = named.Window
		}
		model.ID = named.ID
	}
	if preset, _ := findPreset(home); preset.Local {
		model.Price = &provider.Price{}
		model.Local = true
	} else if model.Provider != home && !servesClaude(home) && r.Only == nil {
		model.Price = nil // a reseller has its own
	}
	model.Provider = home
	model = r.withListing(model)

	entry := r.Config.Providers[home].Models[model.ID]
	if p := entry.Price; p != nil {
		write := cmp.Or(p.CacheWrite, p.Input)
		model.Price = &provider.Price{Input: p.Input, Output: p.Output, CacheRead: cmp.Or(p.CacheRead, p.Input), CacheWrite: write, CacheWriteHour: write}
	}
	window, err := r.Config.Env.Int("CLAUDE_CODE_MAX_CONTEXT_TOKENS", 0)
	model.Window = cmp.Or(window, max(entry.Window, 0), model.Window)
	model.MaxOutput = cmp.Or(max(entry.MaxOutput, 0), model.MaxOutput)
	return model, err
}
