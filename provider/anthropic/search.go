package anthropic

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	// Later versions filter the hits by running code, which not every model can.
	searchVersion   = "web_search_20250305"
	maxSearchTokens = 4096
)

// A searchTool is the service's own tool for the web.
type searchTool struct {
	Type           string   `json:"type"`
	Name           string   `json:"name"`
	MaxUses        int      `json:"max_uses"`
	AllowedDomains []string `json:"allowed_domains,omitempty"`
	BlockedDomains []string `json:"blocked_domains,omitempty"`
}

// Search implements [provider.Searcher], as one request of up to three searches.
func (p *Provider) Search(ctx context.Context, req *provider.SearchRequest) (*provider.SearchResult, error) {
	ask := wire.SearchRequest(req, maxSearchTokens)
	ask.Thinking.Off = true
	tool := &searchTool{searchVersion, "web_search", wire.MaxSearches, req.AllowedDomains, req.BlockedDomains}
	found := searchState{seen: map[string]bool{}}
	if err := p.client.Send(ctx, ask, tool, found.add); err != nil {
		return found.usageOnly(), wire.UnlessStopped(ctx, err)
	}
	switch {
	case found.searched:
		return &provider.SearchResult{Text: strings.TrimSpace(found.text.String()), Hits: found.hits, Reply: *found.reply}, nil
	case found.failure != "":
		return found.usageOnly(), fmt.Errorf("the service could not search (%.100s); try later, or with other words", found.failure)
	}
	return found.usageOnly(), wire.ErrNoSearch
}

// A searchState collects what a reply says about its searches.
type searchState struct {
	text     strings.Builder
	hits     []provider.Hit
	seen     map[string]bool // URLs
	searched bool            // at least one search worked
	failure  string
	reply    *message.Reply
}

func (f *searchState) add(d message.Delta) bool {
	f.reply = cmp.Or(d.Reply, f.reply)
	switch {
	case d.Type != message.BlockEnd:
	case d.Block.Type == message.TextBlock:
		f.text.WriteString(d.Block.Text) // citations split sentences into blocks
	case d.Block.Type == "web_search_tool_result":
		f.addResult(gjson.GetBytes(d.Block.Raw, "content"))
	}
	return true
}

func (f *searchState) addResult(content gjson.Result) {
	if !content.IsArray() {
		f.failure = content.Get("error_code").Str
		return
	}
	f.searched = true
	f.text.WriteString("\n")
	for _, hit := range content.Array() {
		if url := hit.Get("url").Str; url != "" && !f.seen[url] {
			f.seen[url] = true
			f.hits = append(f.hits, provider.Hit{Title: hit.Get("title").Str, URL: url})
		}
	}
}

func (f *searchState) usageOnly() *provider.SearchResult {
	if f.reply == nil {
		return nil
	}
	return &provider.SearchResult{Reply: *f.reply}
}
