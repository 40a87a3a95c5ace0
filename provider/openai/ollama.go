package openai

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/provider"
)

// Ollama describes one model at a time. These bound how many are asked about, and
// how many at once.
const (
	maxDescribed = 100
	maxProbes    = 4
)

// An ollamaEntry is a model in Ollama's lists of those installed and those loaded.
type ollamaEntry struct {
	Name       string  `json:"name"`
	Window     float64 `json:"context_length"`
	RemoteHost string  `json:"remote_host"`
}

type ollamaRequest struct {
	Model string `json:"model"`
}

// ollamaName returns the one name of a model that goes by several.
func ollamaName(id string) string { return strings.TrimSuffix(strings.ToLower(id), ":latest") }

// hasCloudTag reports whether a name makes Ollama pass requests on to its hosted service.
func hasCloudTag(id string) bool {
	_, tag, _ := strings.Cut(strings.ToLower(id), ":")
	return tag == "cloud" || strings.HasSuffix(tag, ":cloud") || strings.HasSuffix(tag, "-cloud")
}

// ollamaList returns the entries at path by their [ollamaName].
func (p *Provider) ollamaList(ctx context.Context, path string) (map[string]ollamaEntry, error) {
	var list struct {
		Models []ollamaEntry `json:"models"`
	}
	err := p.probe(ctx, p.nativeURL(path), nil, "models", &list)
	entries := map[string]ollamaEntry{}
	for _, entry := range list.Models {
		entries[ollamaName(entry.Name)] = entry
	}
	return entries, err
}

// describeOllama adds to a listing what it can learn without loading a model.
func (p *Provider) describeOllama(ctx context.Context, listing []listedModel) {
	installed, _ := p.ollamaList(ctx, "/api/tags")
	running, _ := p.ollamaList(ctx, "/api/ps")
	var probes sync.WaitGroup
	defer probes.Wait()
	slots := make(chan struct{}, maxProbes)
	for i := range listing {
		o := &listing[i]
		entry, loaded := running[ollamaName(o.ID)]
		o.Window = count(entry.Window)
		o.loaded = loaded
		o.Local = !hasCloudTag(o.ID) && installed[ollamaName(o.ID)].RemoteHost == ""
		if o.noChat || i >= maxDescribed {
			continue
		}
		slots <- struct{}{}
		probes.Go(func() {
			defer func() { <-slots }()
			_ = p.showOllama(ctx, o) // the model is listed all the same
		})
	}
}

// showOllama adds to o what Ollama knows of the model itself.
func (p *Provider) showOllama(ctx context.Context, o *listedModel) error {
	var shown struct {
		Capabilities []string           `json:"capabilities"`
		RemoteHost   string             `json:"remote_host"`
		Info         map[string]float64 `json:"model_info"`
	}
	if err := p.probe(ctx, p.nativeURL("/api/show"), jsonc.Encode(ollamaRequest{o.ID}), "capabilities", &shown); err != nil {
		return err
	}
	o.Local = o.Local && shown.RemoteHost == ""
	o.Parameters = int64(shown.Info["general.parameter_count"])
	for key, value := range shown.Info {
		// A local model is loaded with less than it could hold.
		if !o.Local && strings.HasSuffix(key, ".context_length") {
			o.Window = max(o.Window, count(value))
		}
	}
	if len(shown.Capabilities) == 0 {
		return nil
	}
	o.noChat = !slices.Contains(shown.Capabilities, "completion")
	o.noTools = !slices.Contains(shown.Capabilities, "tools")
	o.NoImages = !slices.Contains(shown.Capabilities, "vision")
	if slices.Contains(shown.Capabilities, "thinking") {
		o.Efforts = []provider.Effort{provider.EffortLow, provider.EffortMedium, provider.EffortHigh}
	}
	return nil
}

// ollamaModel describes one model. Ollama chooses a window when it loads a model, and
// then cuts longer prompts in silence. So a model that is not loaded yet is loaded here.
func (p *Provider) ollamaModel(ctx context.Context, id string) (provider.Model, error) {
	o := listedModel{Model: provider.Model{ID: id, Local: !hasCloudTag(id)}}
	err := p.showOllama(ctx, &o)
	if isUnreachable(err) || !o.Local {
		return o.Model, err
	}
	running, err := p.ollamaList(ctx, "/api/ps")
	if _, loaded := running[ollamaName(id)]; !loaded && err == nil {
		// A request with no prompt only loads the model, which may take minutes.
		if _, err := p.fetch(ctx, p.nativeURL("/api/generate"), jsonc.Encode(ollamaRequest{id}), "done"); err != nil {
			return o.Model, err
		}
		running, err = p.ollamaList(ctx, "/api/ps")
	}
	o.Window = count(running[ollamaName(id)].Window)
	return o.Model, err
}
