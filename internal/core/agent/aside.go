package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/core/cost"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	asideMaxTokens = 2000
	asideRetries   = 2
)

// Aside puts a small question to a model, apart from the conversation and with no
// tools. Only its cost is recorded. It may be called at any time.
func (a *Agent) Aside(ctx context.Context, model provider.Model, system, text string) (string, error) {
	return a.AsideFor(ctx, transcript.TopicAside, asideMaxTokens, model, system, text)
}

// AsideFor is [Agent.Aside] with a topic of its own in the bill, and a limit on the reply.
func (a *Agent) AsideFor(ctx context.Context, topic string, maxTokens int, model provider.Model, system, text string) (string, error) {
	req := &provider.Request{
		Model: model, System: []string{system}, MaxTokens: min(maxTokens, model.MaxOutput),
		Messages: []*provider.Message{{Role: message.User, Content: message.Content{message.Text(strings.ToValidUTF8(text, "\uFFFD"))}}},
		Effort:   provider.EffortLow, Thinking: provider.Thinking{Off: true},
	}
	reply, err := a.fetch(ctx, req, retryPolicy{maxRetries: asideRetries, background: true}, nopListener{})
	if err == nil && reply.Stop != message.StopEndTurn {
		err = fmt.Errorf("the model stopped early (%.40s)", reply.Stop)
	}
	return strings.TrimSpace(reply.content.Text()), cmp.Or(a.charge(topic, reply.Reply), err)
}

// Search has the provider search the web, and records the cost.
func (a *Agent) Search(ctx context.Context, req provider.SearchRequest) (*provider.SearchResult, error) {
	req.Model = a.Model()
	p, _ := a.Provider(req.Model)
	searcher, ok := p.(provider.Searcher)
	if !ok || !provider.CanSearch(p, req.Model) {
		return nil, errors.New("this model's provider has no search, so fetch a page instead")
	}
	result, err := searcher.Search(ctx, &req)
	if result == nil {
		return nil, err
	}
	cost.Price(&result.Reply, req.Model)
	return result, cmp.Or(a.charge(transcript.TopicAside, result.Reply), err)
}
