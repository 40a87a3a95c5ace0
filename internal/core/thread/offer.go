package thread

import (
	"slices"

	"github.com/skiff/skiff/internal/core/access"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/provider"
)

// An offer says which of a thread's tools the chosen model is told of. A call to any of
// the others still runs, unless a rule forbids it.
type offer struct {
	tools    *toolset
	policy   *access.Policy
	model    provider.Model
	names    []string // of the tools that are not deferred
	small    bool     // only the essential tools fit
	searches bool     // the provider can search the web
	// ownTools are those of the model's family, and replaced those that they stand in for.
	ownTools, replaced []string
}

func (s *toolset) offer() offer {
	t := s.thread
	model := t.runtime.Models.Chosen()
	service, err := t.runtime.Models.Provider(model)
	o := offer{
		tools: s, policy: t.Guard.Policy(), model: model, names: s.Names(),
		small:    isSmall(t.Learnt(model)) && t.prefixOptions().Tools == nil, // The user's own list holds in any window.
		searches: err != nil || provider.CanSearch(service, model),
	}
	for _, spec := range t.runtime.builtIns.Specs {
		family := provider.Family(spec.Offer.Family)
		if family != "" && family == model.Family && slices.Contains(o.names, spec.Name) && !o.policy.Removes(spec.Name) {
			o.ownTools = append(o.ownTools, spec.Name)
			o.replaced = append(o.replaced, spec.Offer.Replaces...)
		}
	}
	return o
}

// isSmall reports whether the usual prompt and tools would crowd a model's window, or be
// too much for the model.
func isSmall(model provider.Model) bool { return model.Window < 30_000 || agent.NeedsGuidance(model) }

// withholds reports whether the model is not told of a tool.
func (o offer) withholds(name string) bool {
	r := o.tools.thread.runtime
	switch spec := r.builtIns.named(name); {
	case o.policy.Removes(name):
		return true
	case o.tools.isCustom(name):
		return false
	case spec.Offer.Family != "":
		return !slices.Contains(o.ownTools, name)
	case slices.Contains(o.replaced, name), spec.Offer.NeedsSearch && !o.searches:
		return true
	case spec.Offer.Essential:
		return o.small && agent.NeedsGuidance(o.model) && spec.Simple == nil
	case spec.Offer.Loader:
		return o.small && !r.Servers.exist()
	}
	return o.small
}

// has reports whether the thread has a tool, and the model is told of it.
func (o offer) has(name string) bool { return slices.Contains(o.names, name) && !o.withholds(name) }

// hasOrReplaces is like has, but also counts a tool that stands in for the named one.
func (o offer) hasOrReplaces(name string) bool {
	return o.has(name) || slices.Contains(o.replaced, name)
}

// OfferedTools returns the names of the tools on offer, the servers' included.
func (t *Thread) OfferedTools() []string {
	names := t.tools.Names()
	for _, served := range t.runtime.Servers.Tools() {
		names = append(names, served.Spec().Name)
	}
	return slices.DeleteFunc(names, t.tools.offer().withholds)
}
