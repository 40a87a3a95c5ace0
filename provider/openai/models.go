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

	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/provider"
)

// The limits on one probe or one whole listing, and on each answer.
const (
	probeTime  = 5 * time.Second
	probeBytes = 8 << 20
)

// A modelEntry is an entry of /models, with what various servers add.
type modelEntry struct {
	ID    string `json:"id"`
	Owner string `json:"owned_by"`

	MaxModelLen      float64 `json:"max_model_len"`         // vLLM and SGLang
	MaxInput         float64 `json:"max_input_tokens"`      // LiteLLM
	MaxOutput        float64 `json:"max_output_tokens"`     // LiteLLM
	ContextWindow    float64 `json:"context_window"`        // Groq
	MaxCompletion    float64 `json:"max_completion_tokens"` // Groq
	MaxContextLength float64 `json:"max_context_length"`    // Mistral
	ContextLength    float64 `json:"context_length"`        // OpenRouter and others
	Meta             struct {
		Window     float64 `json:"n_ctx"`
		Parameters int64   `json:"n_params"`
	} `json:"meta"` // llama.cpp

	// The rest are OpenRouter's.
	Parameters []string `json:"supported_parameters"`
	Pricing    pricing  `json:"pricing"`
	Top        struct {
		MaxOutput float64 `json:"max_completion_tokens"`
	} `json:"top_provider"`
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	} `json:"architecture"`
}

func (m *modelEntry) model() provider.Model {
	inputs := m.Architecture.Inputs
	return provider.Model{
		ID:         m.ID,
		Window:     count(cmp.Or(m.MaxModelLen, m.MaxInput, m.Meta.Window, m.ContextWindow, m.MaxContextLength, m.ContextLength)),
		MaxOutput:  count(cmp.Or(m.MaxOutput, m.MaxCompletion, m.Top.MaxOutput)),
		Parameters: m.Meta.Parameters,
		NoImages:   len(inputs) > 0 && !slices.Contains(inputs, "image"),
	}
}

// pricing is in US dollars for one token.
type pricing struct {
	Input      json.Number `json:"prompt"`
	Output     json.Number `json:"completion"`
	CacheRead  json.Number `json:"input_cache_read"`
	CacheWrite json.Number `json:"input_cache_write"`
}

// A listedModel is a model and what decides its place in a list.
type listedModel struct {
	provider.Model
	loaded, noTools, noChat bool
}

// Models implements [provider.Lister]. The models that can call tools come first,
// and among them those that are loaded.
func (p *Provider) Models(ctx context.Context) ([]provider.Model, error) {
	probing, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	listing, server, err := p.list(probing)
	if err != nil {
		return nil, wire.UnlessStopped(ctx, err)
	}
	switch server {
	case Ollama:
		p.describeOllama(probing, listing)
	case LMStudio:
		p.describeLMStudio(probing, listing)
	case LlamaCpp:
		if len(listing) == 1 && listing[0].Window == 0 { // With several models, asking about one would load it.
			listing[0].Window, _ = p.llamaWindow(probing, listing[0].ID)
		}
	}
	var first, second, last []provider.Model
	for _, o := range listing {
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

// Window implements [provider.Lister].
func (p *Provider) Window(ctx context.Context, id string) (int, error) {
	model, err := p.Describe(ctx, id)
	return model.Window, err
}

// Describe implements [provider.Describer]. It fails only if the server cannot be
// reached: an answer that says nothing of the model leaves it zero.
func (p *Provider) Describe(ctx context.Context, id string) (provider.Model, error) {
	model, err := p.describe(ctx, id)
	model.Provider = p.name
	model.ID = id
	if isUnreachable(err) {
		return model, wire.UnlessStopped(ctx, err)
	}
	return model, nil
}

func isUnreachable(err error) bool {
	e, ok := errors.AsType[*provider.Error](err)
	return ok && e.Err != nil
}

func (p *Provider) describe(ctx context.Context, id string) (model provider.Model, err error) {
	server := p.server
	switch server {
	case OpenAI, DeepSeek, Gemini: // Their lists give no limits.
		if known := provider.Lookup(id); known.Provider == string(server) {
			return provider.Model{Window: known.Window}, nil
		}
		return provider.Model{Window: p.server.usualWindow()}, nil
	case Generic, OpenRouter, LlamaCpp:
		var listing []listedModel
		listing, server, err = p.list(ctx)
		i := slices.IndexFunc(listing, func(o listedModel) bool { return o.ID == id })
		if server == LlamaCpp && len(listing) == 1 { // llama.cpp serves its one model under any name.
			i = 0
		}
		if i >= 0 {
			model = listing[i].Model
		}
		if model.Window > 0 || isUnreachable(err) {
			return model, err
		}
	}
	switch server {
	case Ollama:
		return p.ollamaModel(ctx, id)
	case LlamaCpp:
		model.Window, err = p.llamaWindow(ctx, id)
	case LMStudio:
		var known map[string]listedModel
		known, err = p.lmStudioModels(ctx)
		model = known[id].Model
	}
	model.Local = server.isLocal()
	return model, err
}

// list returns the server's models, and which server a Generic one turns out to be.
func (p *Provider) list(ctx context.Context) (listing []listedModel, server Server, err error) {
	var list struct {
		Data []modelEntry `json:"data"`
	}
	server = p.server
	if err := p.probe(ctx, p.base.JoinPath("models"), nil, "data", &list); err != nil {
		return nil, server, err
	}
	for _, m := range list.Data {
		if server == Generic {
			server = cmp.Or(map[string]Server{"llamacpp": LlamaCpp, "library": Ollama, "organization_owner": LMStudio}[m.Owner], Generic)
		}
		o := listedModel{Model: m.model(), noChat: !p.isChatModel(m.ID)}
		o.Provider = p.name
		o.Local = server.isLocal()
		o.Window = cmp.Or(o.Window, p.server.usualWindow())
		switch p.server {
		case Gemini:
			o.ID = strings.TrimPrefix(o.ID, "models/")
		case OpenRouter:
			o.Price = m.Pricing.price()
			o.noTools = m.Parameters != nil && !slices.Contains(m.Parameters, "tools")
		}
		listing = append(listing, o)
	}
	return listing, server, nil
}

// isChatModel judges by the name, because most lists say nothing else.
func (p *Provider) isChatModel(id string) bool {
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

// probe decodes what it can of a quick answer, which must be an object with key.
func (p *Provider) probe(ctx context.Context, address *url.URL, body []byte, key string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	answer, err := p.fetch(ctx, address, body, key)
	if e, ok := errors.AsType[*provider.Error](err); ok && e.Kind == provider.Timeout && e.Err != nil { // No variable raises this timeout.
		e.Detail = p.base.Host + " gave no answer in " + probeTime.String()
		e.Remedy = "check that the server is well, and its address"
	}
	_ = json.Unmarshal(answer, into) // a field of an odd type stays zero
	return err
}

// fetch returns an answer that is an object with key.
func (p *Provider) fetch(ctx context.Context, address *url.URL, body []byte, key string) ([]byte, error) {
	res, err := p.send(ctx, address, body, nil)
	if err != nil {
		return nil, p.classify(connectionFault(err))
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(res.Body, probeBytes))
	if err != nil {
		return nil, p.classify(connectionFault(err))
	}
	answer = bytes.TrimPrefix(answer, []byte("\ufeff"))
	var object map[string]json.RawMessage
	if res.StatusCode != http.StatusOK || json.Unmarshal(answer, &object) != nil || object[key] == nil {
		return nil, p.responseError(res, answer, "a list of models")
	}
	return answer, nil
}
