package route

import (
	"cmp"
	"context"
	"errors"

	"github.com/skiff/skiff/provider"
)

// maxProbes is how often a hosted service that cannot be reached is asked about a model.
const maxProbes = 2

// A probe is what a server has said of a model, and how often it has been asked.
type probe struct {
	said  provider.Model // with no Provider until the server has answered
	tries int
}

// Probe returns model with what its server says of it, unless the catalogue has it
// under that very name. A server that does not say is no error.
func (r *Router) Probe(ctx context.Context, model provider.Model) provider.Model {
	if provider.Lookup(model.ID).Provider == model.Provider {
		return model
	}
	if r.probed(model).tries < maxProbes {
		r.ask(ctx, model)
	}
	said := r.probed(model).said
	if said.Provider == "" {
		return model
	}
	probed, _ := r.describe(model.Provider, model.ID) // it has been described before
	if said.Window == 0 {
		probed.Window = model.Window // its name may have had a suffix for that
	}
	return probed
}

// withListing returns model with what its server has said of it, which wins over the catalogue.
func (r *Router) withListing(model provider.Model) provider.Model {
	said := r.probed(model).said
	if said.Provider == "" {
		return model
	}
	if model.Local && !said.Local { // the server passes it on to a service that bills
		model.Price = nil
	}
	model.Local = said.Local
	model.Price = cmp.Or(said.Price, model.Price)
	model.Window = cmp.Or(max(said.Window, 0), model.Window)
	model.MaxOutput = cmp.Or(max(said.MaxOutput, 0), model.MaxOutput)
	model.Parameters = said.Parameters
	model.NoImages = model.NoImages || said.NoImages
	if len(said.Efforts) > 0 {
		model.Efforts = said.Efforts
	}
	if len(said.Thinking) > 0 {
		model.Thinking = said.Thinking
	}
	return model
}

func (r *Router) ask(ctx context.Context, model provider.Model) {
	said, err := r.description(ctx, model)
	fault, _ := errors.AsType[*provider.Error](err)
	tries := 1
	switch {
	case ctx.Err() != nil:
		return
	case said.Window > 0:
		tries = maxProbes
	case fault != nil && fault.Kind == provider.Timeout:
		tries = maxProbes
	case model.Local || said.Local: // it may yet be started or load the model, and to ask costs nothing
		tries = 0
	case err == nil: // it has said all that it knows
		tries = maxProbes
	}
	if err != nil {
		said = provider.Model{ID: model.ID}
	}
	r.note(model.Provider, said, tries)
}

// description asks a model's server about it.
func (r *Router) description(ctx context.Context, model provider.Model) (provider.Model, error) {
	l, err := r.link(model.Provider)
	var said provider.Model
	switch p := l.provider.(type) {
	case provider.Describer:
		said, err = p.Describe(ctx, model.ID)
		said.Provider = model.Provider
	case provider.Lister:
		ctx, cancel := context.WithTimeout(ctx, hostedPatience)
		defer cancel()
		said.Window, err = p.Window(ctx, model.ID)
		said.Provider = model.Provider
	}
	said.ID = model.ID
	return said, err
}

// note keeps what a server has said. A listing does not replace a fuller description.
func (r *Router) note(name string, said provider.Model, tries int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.probes[name+"/"+said.ID]
	if p.tries < maxProbes {
		r.probes[name+"/"+said.ID] = probe{said, p.tries + tries}
	}
}

func (r *Router) probed(model provider.Model) probe {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.probes[model.Provider+"/"+model.ID]
}
