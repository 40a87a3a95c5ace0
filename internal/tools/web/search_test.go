package web_test

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/tools/tooltest"
	"github.com/skiff/skiff/internal/tools/web"
	"github.com/skiff/skiff/provider"
)

func TestSearch(t *testing.T) {
	var asked []provider.SearchRequest
	search := web.Search(func(_ context.Context, req provider.SearchRequest) (*provider.SearchResult, error) {
		asked = append(asked, req)
		switch req.Query {
		case "fail":
			return nil, errors.New("overloaded")
		case "nothing":
			return &provider.SearchResult{}, nil
		}
		return &provider.SearchResult{Text: "It is out.", Hits: []provider.Hit{{Title: "Go\n1", URL: "https://go.test/"}}}, nil
	})
	c := tooltest.New(t)
	type input = map[string]any
	expect(t, c.Run(search, input{"query": " go ", "allowed_domains": []string{"https://go.test/"}, "blocked_domains": []string{""}}),
		false, "It is out.\n\n- [Go 1](https://go.test/)")
	expect(t, c.Run(search, input{"query": " "}), true, "blank")
	expect(t, c.Run(search, input{"query": "q", "allowed_domains": []string{"a"}, "blocked_domains": []string{"b"}}), true, "not both")
	if diff := cmp.Diff([]provider.SearchRequest{{Query: "go", AllowedDomains: []string{"go.test"}}}, asked); diff != "" {
		t.Error(diff)
	}
	expect(t, c.Run(search, input{"query": "nothing"}), false, "found no pages")
	expect(t, c.Run(search, input{"query": "fail"}), true, "overloaded")
}
