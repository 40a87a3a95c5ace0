package route

import (
	"cmp"
	"context"

	"github.com/skiff/skiff/provider"
)

// A server may load a model only for its first request, so it is asked again.
const maxProbes = 3

// A probe is what a server has said of a model, and how often it has not.
type probe struct {
	window, tries int
	price         *provider.Price
}

// Probe returns model with the window and price that its server gives, if nothing
// else gives them. A server that does not say is no error.
func (r *Router) Probe(ctx context.Context, model provider.Model) provider.Model {
	l, _ := r.link(model.Provider)
	lister, ok := l.provider.(provider.Lister)
	if !ok || provider.Lookup(model.ID).Provider == model.Provider {
		return model
	}
	if r.probed(model).tries < maxProbes {
		r.ask(ctx, lister, model)
	}
	if r.probed(model).window > 0 {
		probed, _ := r.describe(model.Provider, model.ID) // it has been described before
		model.Window, model.Price = probed.Window, probed.Price
	}
	return model
}

// withListing returns model with what its server has said of it.
func (r *Router) withListing(model provider.Model) provider.Model {
	said := r.probed(model)
	model.Price = cmp.Or(model.Price, said.price)
	model.Window = cmp.Or(said.window, model.Window)
	return model
}

func (r *Router) ask(ctx context.Context, lister provider.Lister, model provider.Model) {
	timed, cancel := context.WithTimeout(ctx, patience(model.Provider))
	defer cancel()
	said := provider.Model{ID: model.ID}
	if model.Provider == "openrouter" { // its list has the prices too
		listed, _ := lister.Models(timed)
		for _, other := range listed {
			r.note(model.Provider, other, maxProbes)
		}
	} else {
		said.Window, _ = lister.Window(timed, model.ID)
	}
	local, slow, tries := isLocal(model.Provider), timed.Err() != nil, 1
	switch {
	case ctx.Err() != nil:
		tries = 0
	case said.Window > 0, slow && !local:
		tries = maxProbes
	case local && !slow: // it may yet be started, and to ask costs nothing
		tries = 0
	}
	r.note(model.Provider, said, tries)
}

func (r *Router) note(name string, said provider.Model, tries int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.probes[name+"/"+said.ID]
	r.probes[name+"/"+said.ID] = probe{cmp.Or(max(said.Window, 0), p.window), p.tries + tries, cmp.Or(said.Price, p.price)}
}

func (r *Router) probed(model provider.Model) probe {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.probes[model.Provider+"/"+model.ID]
}
