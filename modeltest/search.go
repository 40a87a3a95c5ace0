package modeltest

import (
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

const searchResultBlock = "web_search_tool_result"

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
		message.Block{Type: "server_tool_use", Raw: []byte(use)},
		message.Block{Type: searchResultBlock, Raw: []byte(found)},
		message.Text(text),
	)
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
