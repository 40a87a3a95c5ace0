package openai

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// isLocal reports whether s is a program that users run for themselves.
func (s Server) isLocal() bool { return s == Ollama || s == LlamaCpp || s == LMStudio }

// nativeURL returns an address of the server's own API, which lies beside /v1.
func (p *Provider) nativeURL(path string) *url.URL {
	root := *p.base
	root.Path = strings.TrimSuffix(strings.TrimSuffix(root.Path, "/v1"), "/") + path
	return &root
}

func (p *Provider) llamaWindow(ctx context.Context, id string) (int, error) {
	var props struct {
		Settings struct {
			Window float64 `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	address := p.nativeURL("/props")
	query := address.Query()
	query.Set("model", id)
	address.RawQuery = query.Encode()
	err := p.probe(ctx, address, nil, "default_generation_settings", &props)
	return count(props.Settings.Window), err
}

// lmStudioModels returns what is known under each name of a model or an instance.
func (p *Provider) lmStudioModels(ctx context.Context) (map[string]listedModel, error) {
	var library struct {
		Models []struct {
			Key       string `json:"key"`
			Type      string `json:"type"`
			Size      string `json:"params_string"`
			Instances []struct {
				ID     string `json:"id"`
				Config struct {
					Window float64 `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
		} `json:"models"`
	}
	err := p.probe(ctx, p.nativeURL("/api/v1/models"), nil, "models", &library)
	known := map[string]listedModel{}
	for _, m := range library.Models {
		o := listedModel{noChat: strings.HasPrefix(m.Type, "embedding"), loaded: len(m.Instances) > 0}
		o.Parameters = parseSize(m.Size)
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

// describeLMStudio adds to a listing what LM Studio's own API says.
func (p *Provider) describeLMStudio(ctx context.Context, listing []listedModel) {
	known, _ := p.lmStudioModels(ctx)
	for i := range listing {
		o := &listing[i]
		k := known[o.ID]
		o.Window = k.Window
		o.Parameters = k.Parameters
		o.loaded = k.loaded
		o.noChat = o.noChat || k.noChat
	}
}

// parseSize reads a count of parameters such as 7B or 270M. It returns 0 for any other form.
func parseSize(size string) int64 {
	for suffix, unit := range map[string]float64{"M": 1e6, "B": 1e9} {
		number, ok := strings.CutSuffix(size, suffix)
		if n, err := strconv.ParseFloat(number, 32); ok && err == nil {
			return int64(float64(count(n*unit/1e6)) * 1e6)
		}
	}
	return 0
}
