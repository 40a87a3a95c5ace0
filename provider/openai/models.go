package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/wire"
	"github.com/skiff/skiff/provider"
)

// The limits on all the probes of one question, and on each answer.
const (
	probeTime  = 5 * time.Second
	probeBytes = 8 << 20
)

// A listed model is an entry of /models, with what various servers add.
type listed struct {
	ID    string `json:"id"`
	Owner string `json:"owned_by"`

	MaxModelLen float64 `json:"max_model_len"` // vLLM
	Meta        struct {
		Window float64 `json:"n_ctx"`
	} `json:"meta"` // llama.cpp

	// The rest are OpenRouter's.
	ContextLength float64  `json:"context_length"`
	Parameters    []string `json:"supported_parameters"`
	Pricing       pricing  `json:"pricing"`
	Top           struct {
		MaxOutput float64 `json:"max_completion_tokens"`
	} `json:"top_provider"`
}

// pricing is in US dollars for one token.
type pricing struct {
	Input      json.Number `json:"prompt"`
	Output     json.Number `json:"completion"`
	CacheRead  json.Number `json:"input_cache_read"`
	CacheWrite json.Number `json:"input_cache_write"`
}

// An offer is a model and what decides its place in a list.
type offer struct {
	provider.Model
	loaded, noTools, noChat bool
}

// Models implements [provider.Lister]. The models that can call tools come first,
// and among them those that are loaded.
func (p *Provider) Models(ctx context.Context) ([]provider.Model, error) {
	probing, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	offers, server, err := p.list(probing)
	if err != nil {
		return nil, wire.UnlessStopped(ctx, err)
	}
	switch server {
	case Ollama:
		p.describeOllama(probing, offers)
	case LMStudio:
		p.describeLMStudio(probing, offers)
	case LlamaCpp:
		if len(offers) == 1 && offers[0].Window == 0 { // among several, to ask about one would load it
			offers[0].Window, _ = p.llamaWindow(probing, offers[0].ID)
		}
	}
	var first, second, last []provider.Model
	for _, o := range offers {
		switch {
		case o.noChat:
		case o.noTools:
			last = append(last, o.Model)
		case o.loaded:
			first = append(first, o.Model)
		default:
			second = append(second, o.Model)
		}
	}
	return slices.Concat(first, second, last), nil
}

// Window implements [provider.Lister]. It fails only if the server cannot be
// reached: an answer that says nothing of the window gives 0.
func (p *Provider) Window(ctx context.Context, id string) (int, error) {
	probing, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	window, err := p.window(probing, id)
	if e, ok := errors.AsType[*provider.Error](err); ok && e.Err != nil {
		return 0, wire.UnlessStopped(ctx, err)
	}
	return window, nil
}

func (p *Provider) window(ctx context.Context, id string) (int, error) {
	server := p.server
	switch server {
	case OpenAI:
		if model := provider.Lookup(id); model.Provider == "openai" {
			return model.Window, nil
		}
		return 0, nil
	case DeepSeek, Gemini:
		return p.quirks.window, nil
	case Generic, OpenRouter, LlamaCpp:
		offers, found, err := p.list(ctx)
		if i := slices.IndexFunc(offers, func(o offer) bool { return o.ID == id }); i >= 0 && offers[i].Window > 0 {
			return offers[i].Window, nil
		}
		if server = found; err != nil && server != LlamaCpp {
			return 0, err
		}
	}
	switch server {
	case Ollama:
		loaded, err := p.ollamaWindows(ctx)
		return loaded[ollamaName(id)], err
	case LlamaCpp:
		return p.llamaWindow(ctx, id)
	case LMStudio:
		known, err := p.lmStudioOffers(ctx)
		return known[id].Window, err
	}
	return 0, nil
}

// list also tells which server a Generic one turns out to be.
func (p *Provider) list(ctx context.Context) (offers []offer, server Server, err error) {
	var list struct {
		Data []listed `json:"data"`
	}
	server = p.server
	if err := p.probe(ctx, p.base.JoinPath("models"), nil, "data", &list); err != nil {
		return nil, server, err
	}
	for _, m := range list.Data {
		if server == Generic {
			server = cmp.Or(map[string]Server{"llamacpp": LlamaCpp, "library": Ollama, "organization_owner": LMStudio}[m.Owner], Generic)
		}
		o := offer{noChat: !p.chats(m.ID), Model: provider.Model{
			Provider: p.name, ID: m.ID, Window: cmp.Or(count(m.MaxModelLen), count(m.Meta.Window), p.quirks.window),
		}}
		switch p.server {
		case Gemini:
			o.ID = strings.TrimPrefix(o.ID, "models/")
		case OpenRouter:
			o.Window, o.MaxOutput, o.Price = count(m.ContextLength), count(m.Top.MaxOutput), m.Pricing.price()
			o.noTools = m.Parameters != nil && !slices.Contains(m.Parameters, "tools")
		}
		offers = append(offers, o)
	}
	return offers, server, nil
}

// chats goes by the name, as most lists tell nothing else.
func (p *Provider) chats(id string) bool {
	others := []string{"embed", "rerank", "whisper"}
	if p.server == OpenAI || p.server == Gemini {
		others = append(others, "tts", "transcribe", "audio", "realtime", "-live", "dall-e", "image", "sora", "veo-", "moderation", "davinci", "babbage", "/aqa")
	}
	id = strings.ToLower(id)
	return id != "" && !slices.ContainsFunc(others, func(word string) bool { return strings.Contains(id, word) })
}

// price is nil for a model whose price is missing or varies.
func (p pricing) price() *provider.Price {
	known := true
	perMillion := func(n json.Number) float64 {
		dollars, err := n.Float64()
		known = known && err == nil && dollars >= 0 && dollars < 1
		return math.Round(dollars*1e12) / 1e6
	}
	write := perMillion(cmp.Or(p.CacheWrite, p.Input))
	price := provider.Price{
		Input: perMillion(p.Input), Output: perMillion(p.Output),
		CacheRead: perMillion(cmp.Or(p.CacheRead, p.Input)), CacheWrite: write, CacheWriteHour: write,
	}
	if !known {
		return nil
	}
	return &price
}

// probe decodes what it can of an answer, which must be an object with key.
func (p *Provider) probe(ctx context.Context, address *url.URL, body []byte, key string, into any) error {
	res, err := p.send(ctx, address, body)
	var answer []byte
	if err == nil {
		defer res.Body.Close()
		answer, err = io.ReadAll(io.LimitReader(res.Body, probeBytes))
	}
	if err != nil {
		e := p.classify(broken(err))
		if e.Kind == provider.Timeout { // which no variable raises
			e.Detail, e.Remedy = p.base.Host+" gave no answer in "+probeTime.String(), "check that the server is well, and its address"
		}
		return e
	}
	answer = bytes.TrimPrefix(answer, []byte("\ufeff"))
	var object map[string]json.RawMessage
	if res.StatusCode != http.StatusOK || json.Unmarshal(answer, &object) != nil || object[key] == nil {
		return p.refusal(res, answer, "a list of models")
	}
	_ = json.Unmarshal(answer, into) // a field of an odd type stays zero
	return nil
}
