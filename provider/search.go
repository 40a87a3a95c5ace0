package provider

import (
	"context"

	"github.com/skiff/skiff/message"
)

// A Searcher is a [Provider] whose service can search the web.
type Searcher interface {
	// Search makes one attempt, apart from any conversation. A result that comes
	// with an error holds only the bill for what failed.
	Search(ctx context.Context, req *SearchRequest) (*SearchResult, error)
}

// CanSearch reports whether p can search the web for a model. A [Searcher] can for
// any, unless it has a method CanSearch(Model) bool that says otherwise.
func CanSearch(p Provider, model Model) bool {
	if limited, ok := p.(interface{ CanSearch(Model) bool }); ok && !limited.CanSearch(model) {
		return false
	}
	_, ok := p.(Searcher)
	return ok
}

// A SearchRequest is a search, and the model that is to read what it finds.
type SearchRequest struct {
	Model Model
	Query string
	// At most one of these is set. A domain includes its subdomains.
	AllowedDomains, BlockedDomains []string
}

// A SearchResult is what a search found.
type SearchResult struct {
	Text  string // the model's account of the hits
	Hits  []Hit
	Reply message.Reply // for the bill
}

// A Hit is a page that a search found.
type Hit struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}
