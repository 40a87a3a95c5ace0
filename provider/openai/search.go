package openai

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// maxSearchTokens includes the reasoning between the searches.
const maxSearchTokens = 8192

type searchFilters struct {
	Allowed []string `json:"allowed_domains,omitempty"`
	Blocked []string `json:"blocked_domains,omitempty"`
}

// CanSearch reports whether [Provider.Search] works for a model. Only GPT models have
// a search, and only over Responses.
func (p *Provider) CanSearch(model provider.Model) bool {
	return p.protocol == Responses && !model.Local && (model.Family == provider.GPT || p.server == OpenAI && mayReason(model.ID))
}

// Search implements [provider.Searcher], as one request of up to three searches.
func (p *Provider) Search(ctx context.Context, req *provider.SearchRequest) (*provider.SearchResult, error) {
	if !p.CanSearch(req.Model) {
		return nil, errors.New("only GPT models over Responses can search here, so fetch a page instead")
	}
	ask := wire.SearchRequest(req, maxSearchTokens)
	found := &searchState{filters: searchFilters{req.AllowedDomains, req.BlockedDomains}}
	err := p.exchange(ctx, ask, found, found.add)
	found.reply.Usage.WebSearches = found.searches
	result := &provider.SearchResult{Reply: found.reply}
	switch {
	case err != nil:
		return result, wire.UnlessStopped(ctx, err)
	case found.reply.Stop == message.StopRefusal:
		return result, errors.New("the service refused this search")
	case !found.worked:
		return result, wire.ErrNoSearch
	}
	result.Text = strings.TrimSpace(found.text.String())
	result.Hits = found.hits()
	return result, nil
}

// A searchState collects what a reply says about its searches.
type searchState struct {
	filters searchFilters

	reply          message.Reply
	text           strings.Builder
	cited, sources []provider.Hit
	searches       int  // Searches are billed, but opened pages are not.
	worked         bool // At least one use of the tool succeeded.
}

func (f *searchState) add(d message.Delta) bool {
	if d.Reply != nil {
		f.reply = *d.Reply
	}
	if d.Type == message.BlockEnd && d.Block.Type == message.TextBlock {
		f.text.WriteString(d.Block.Text + "\n")
	}
	return true
}

// read notes the searches and the citations in an event, which may be of any type.
func (f *searchState) read(event gjson.Result) {
	if event.Get("type").Str != "response.output_item.done" {
		return
	}
	item := event.Get("item")
	if item.Get("type").Str == "web_search_call" && item.Get("status").Str != "failed" {
		f.worked = true
		if action := item.Get("action.type").Str; action == "search" || action == "" {
			f.searches++
		}
		f.sources = appendHits(f.sources, item.Get("action.sources"))
	}
	for _, part := range item.Get("content").Array() {
		f.cited = appendHits(f.cited, part.Get("annotations"))
	}
}

func appendHits(hits []provider.Hit, list gjson.Result) []provider.Hit {
	for _, entry := range list.Array() {
		hits = append(hits, provider.Hit{Title: entry.Get("title").Str, URL: entry.Get("url").Str})
	}
	return hits
}

// hits returns each page once, those that the text cites first. The service's filter
// lets some blocked pages through.
func (f *searchState) hits() (hits []provider.Hit) {
	seen := map[string]bool{}
	for _, hit := range slices.Concat(f.cited, f.sources) {
		hit.URL = strings.TrimSuffix(strings.TrimSuffix(hit.URL, "?utm_source=openai"), "&utm_source=openai")
		page, err := url.Parse(hit.URL)
		if err != nil || page.Host == "" || seen[hit.URL] || isWithin(page.Hostname(), f.filters.Blocked) {
			continue
		}
		seen[hit.URL] = true
		hit.Title = cmp.Or(hit.Title, page.Hostname())
		hits = append(hits, hit)
	}
	return hits
}

func isWithin(host string, domains []string) bool {
	return slices.ContainsFunc(domains, func(domain string) bool {
		return strings.HasSuffix(strings.ToLower("."+host), strings.ToLower("."+domain))
	})
}
