package openai

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/jsonc"
)

// Ollama describes one model at a time. These bound how many are asked about, and
// how many at once.
const (
	maxDescribed = 100
	maxProbes    = 4
)

// native returns an address of the server's own API, which lies beside /v1.
func (p *Provider) native(path string) *url.URL {
	root := *p.base
	root.Path = strings.TrimSuffix(strings.TrimSuffix(root.Path, "/v1"), "/") + path
	return &root
}

// ollamaName returns the one name of a model that goes by several.
func ollamaName(id string) string { return strings.TrimSuffix(strings.ToLower(id), ":latest") }

// ollamaWindows returns the windows of the models that are loaded.
func (p *Provider) ollamaWindows(ctx context.Context) (map[string]int, error) {
	var running struct {
		Models []struct {
			Name   string  `json:"name"`
			Model  string  `json:"model"`
			Window float64 `json:"context_length"`
		} `json:"models"`
	}
	err := p.probe(ctx, p.native("/api/ps"), nil, "models", &running)
	windows := map[string]int{}
	for _, m := range running.Models {
		windows[ollamaName(m.Name)], windows[ollamaName(m.Model)] = count(m.Window), count(m.Window)
	}
	return windows, err
}

// describeOllama adds to offers what it can learn.
func (p *Provider) describeOllama(ctx context.Context, offers []offer) {
	windows, _ := p.ollamaWindows(ctx)
	var probes sync.WaitGroup
	defer probes.Wait()
	slots := make(chan struct{}, maxProbes)
	for i := range offers {
		o := &offers[i]
		if o.Window, o.loaded = windows[ollamaName(o.ID)]; o.noChat || i >= maxDescribed {
			continue
		}
		slots <- struct{}{}
		probes.Go(func() {
			defer func() { <-slots }()
			var shown struct {
				Capabilities []string `json:"capabilities"`
			}
			if p.probe(ctx, p.native("/api/show"), jsonc.Encode(map[string]string{"model": o.ID}), "capabilities", &shown) == nil && len(shown.Capabilities) > 0 {
				o.noChat, o.noTools = !slices.Contains(shown.Capabilities, "completion"), !slices.Contains(shown.Capabilities, "tools")
			}
		})
	}
}

func (p *Provider) llamaWindow(ctx context.Context, id string) (int, error) {
	var props struct {
		Settings struct {
			Window float64 `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	address := p.native("/props")
	query := address.Query()
	query.Set("model", id)
	address.RawQuery = query.Encode()
	err := p.probe(ctx, address, nil, "default_generation_settings", &props)
	return count(props.Settings.Window), err
}

// lmStudioOffers returns what is known under each name of a model or an instance.
func (p *Provider) lmStudioOffers(ctx context.Context) (map[string]offer, error) {
	var library struct {
		Models []struct {
			Key       string `json:"key"`
			Type      string `json:"type"`
			Instances []struct {
				ID     string `json:"id"`
				Config struct {
					Window float64 `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
		} `json:"models"`
	}
	err := p.probe(ctx, p.native("/api/v1/models"), nil, "models", &library)
	known := map[string]offer{}
	for _, m := range library.Models {
		o := offer{noChat: strings.HasPrefix(m.Type, "embedding"), loaded: len(m.Instances) > 0}
		for _, instance := range slices.Backward(m.Instances) {
			o.Window = count(instance.Config.Window)
			known[instance.ID] = o
		}
		if _, taken := known[m.Key]; !taken {
			known[m.Key] = o
		}
	}
	return known, err
}

// describeLMStudio adds to offers what it can learn.
func (p *Provider) describeLMStudio(ctx context.Context, offers []offer) {
	known, _ := p.lmStudioOffers(ctx)
	for i := range offers {
		o, k := &offers[i], known[offers[i].ID]
		o.Window, o.loaded, o.noChat = k.Window, k.loaded, o.noChat || k.noChat
	}
}
