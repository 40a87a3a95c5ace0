package modeltest

import (
	"encoding/json"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const (
	searchUseBlock    = "server_tool_use"
	searchResultBlock = "web_search_tool_result"
)

// Found returns a reply in which the service searches the web once, finds hits,
// and says text. A request for a search takes a step of the script like any other.
func Found(text string, hits ...provider.Hit) Reply {
	type result struct {
		Type string `json:"type"`
		provider.Hit
		Content string `json:"encrypted_content"`
	}
	results := []result{}
	for _, hit := range hits {
		results = append(results, result{"web_search_result", hit, "c2VhbGVk"})
	}
	const id = "srvtoolu_search"
	use := `{"type":"server_tool_use","id":"` + id + `","name":"web_search","input":{}}`
	found := `{"type":"` + searchResultBlock + `","tool_use_id":"` + id + `","content":` + string(mustMarshal(results)) + `}`
	return Blocks(
		message.Block{Type: searchUseBlock, Raw: []byte(use)},
		message.Block{Type: searchResultBlock, Raw: []byte(found)},
		message.Text(text),
	)
}

// A citation is a page that a search of Responses has found.
type citation struct {
	Type string `json:"type"`
	provider.Hit
}

// searchItem returns the result of [Found] as an item of Responses. The titles of its
// pages come with the text that follows.
func (r *responseEvents) searchItem(id string, result message.Block) json.RawMessage {
	var found struct{ Content []provider.Hit }
	_ = json.Unmarshal(result.Raw, &found) // a failed search has no hits
	type source struct {
		Type string `json:"type"`
		URL  string `json:"url"`
	}
	sources := []source{}
	for _, hit := range found.Content {
		sources = append(sources, source{"url", hit.URL})
		r.cited = append(r.cited, citation{"url_citation", hit})
	}
	return json.RawMessage(`{"type":"web_search_call","id":"ws_` + id + `","status":"completed","action":{"type":"search","sources":` + string(mustMarshal(sources)) + `}}`)
}

func checkSearchTool(data []byte) *refusal {
	var t struct {
		Name    string   `json:"name"`
		Allowed []string `json:"allowed_domains"`
		Blocked []string `json:"blocked_domains"`
	}
	const optional = "max_uses allowed_domains blocked_domains user_location allowed_callers response_inclusion cache_control defer_loading strict"
	switch r := decodeStrict(data, &t, "type name", optional); {
	case r != nil:
		return r
	case t.Name != "web_search":
		return invalid("name", "Input should be 'web_search'")
	case t.Allowed != nil && t.Blocked != nil:
		return invalid("", "allowed_domains and blocked_domains cannot be used together")
	}
	return nil
}
