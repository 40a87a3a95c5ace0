package anthropic_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/core/cost"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

func TestSearch(t *testing.T) {
	hit := provider.Hit{Title: "Go", URL: "https://go.test/"}
	for _, name := range []string{"haiku", "sonnet", "opus", "fable"} {
		s := start(t, modeltest.Found("It is out.", hit, hit))
		var searcher provider.Searcher = connect(t, s)
		found, err := searcher.Search(t.Context(), &provider.SearchRequest{Model: provider.Lookup(name), Query: "go release", AllowedDomains: []string{"go.test"}})
		if err != nil {
			t.Fatal(name, err)
		}
		if found.Text != "It is out." || !cmp.Equal(found.Hits, []provider.Hit{hit}) || found.Reply.Usage.WebSearches != 1 {
			t.Errorf("%s found %+v", name, found)
		}
		const want = `[{"type":"web_search_20250305","name":"web_search","max_uses":3,"allowed_domains":["go.test"]}]`
		if req := s.Requests()[0]; gjson.GetBytes(req.Body, "tools").Raw != want || !strings.Contains(req.Text(), "go release") {
			t.Errorf("%s was sent %s", name, req.Body)
		}
	}
}

func TestSearchesAreBilledOnce(t *testing.T) {
	half := message.Pass{Usage: message.Usage{Input: 5000}}
	for _, passes := range [][]message.Pass{nil, {half, half}} {
		reply := modeltest.Found("x")
		reply.Usage, reply.Passes = &message.Usage{Input: 10_000, WebSearches: 3}, passes
		model := provider.Lookup("sonnet")
		found, err := connect(t, start(t, reply)).Search(t.Context(), &provider.SearchRequest{Model: model, Query: "q"})
		if err != nil {
			t.Fatal(err)
		}
		cost.Price(&found.Reply, model)
		var ledger cost.Ledger
		ledger.Add(message.Message{Reply: &found.Reply})
		if usage, bill := ledger.Totals().Since(message.Totals{}); usage.WebSearches != 3 || math.Abs(bill.USD-0.05) > 1e-9 {
			t.Errorf("with %d passes: %+v cost %v", len(passes), usage, bill)
		}
	}
}

func TestFailedSearch(t *testing.T) {
	refused := message.Block{Type: "web_search_tool_result", Raw: []byte(
		`{"type":"web_search_tool_result","tool_use_id":"s","content":{"type":"web_search_tool_result_error","error_code":"too_many_requests"}}`)}
	for _, c := range []struct {
		reply  modeltest.Reply
		want   string
		billed bool
	}{
		{modeltest.Blocks(refused), "too_many_requests", true},
		{modeltest.Say("From memory."), "ran no search", true},
		{modeltest.Fail(400, "invalid_request_error", "web search is off"), "web search is off", false},
	} {
		found, err := connect(t, start(t, c.reply)).Search(t.Context(), &provider.SearchRequest{Model: provider.Lookup("haiku"), Query: "q"})
		if err == nil || !strings.Contains(err.Error(), c.want) || (found != nil && found.Reply.Usage.Input > 0) != c.billed {
			t.Errorf("got %+v, %v; want %q", found, err, c.want)
		}
	}
}
