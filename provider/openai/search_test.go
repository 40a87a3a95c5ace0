package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

// scripted returns a provider for OpenAI's own service, as modeltest plays it.
func scripted(t *testing.T, script ...modeltest.Step) (*openai.Provider, *modeltest.Server) {
	s := modeltest.InMemory(modeltest.Config{Script: script})
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return open(t, openai.Config{Server: openai.OpenAI, BaseURL: s.URL + "/v1", APIKey: modeltest.Key, Client: s.Client()}), s
}

func TestSearch(t *testing.T) {
	goDev := provider.Hit{Title: "Go", URL: "https://go.dev/doc"}
	p, s := scripted(t, modeltest.Found("Go 2 is out.", goDev, provider.Hit{Title: "Spam", URL: "https://www.Spam.test/a"}), modeltest.Say("From memory."))
	req := &provider.SearchRequest{Model: provider.Lookup("gpt-6.2-sol"), Query: "go", BlockedDomains: []string{"spam.test"}}
	found, err := p.Search(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	same(t, found.Text, "Go 2 is out.")
	same(t, found.Hits, []provider.Hit{goDev})
	same(t, found.Reply.Usage.WebSearches, 1)
	sameJSON(t, gjson.GetBytes(s.Requests()[0].Body, "{tools,store}"), `{"tools":[{"type":"web_search","filters":{"blocked_domains":["spam.test"]}}],"store":false}`)

	found, err = p.Search(t.Context(), req)
	if err == nil || !strings.Contains(err.Error(), "ran no search") || found.Reply.Usage.Output == 0 {
		t.Errorf("an answer from memory gave %+v, %v", found, err)
	}
}

func TestOnlyGPTOverResponsesCanSearch(t *testing.T) {
	for _, c := range []struct {
		config openai.Config
		model  string
		want   bool
	}{
		{responses(openai.OpenAI), "gpt-6.2-sol", true},
		{responses(openai.Generic), "azure-gpt-6-luna", true},
		{responses(openai.Generic), "gpt-oss-120b", false},
		{responses(openai.LlamaCpp), "m", false},
		{chat(openai.OpenAI), "gpt-6.2-sol", false},
	} {
		if got := provider.CanSearch(open(t, c.config), provider.Lookup(c.model)); got != c.want {
			t.Errorf("%s over %s at %s: %v", c.model, c.config.Protocol, c.config.Server, got)
		}
	}
}

func TestAPatchTravelsAsPlainText(t *testing.T) {
	const text = "*** Begin Patch\n*** Add File: a\n+\"é\" <\\>\t\n*** End Patch\n"
	p, s := scripted(t, modeltest.Use("apply_patch", map[string]string{"input": text}), modeltest.Say("Done."))
	req := hello()
	req.Model = provider.Lookup("gpt-6.2-sol")
	req.Tools = append(req.Tools, provider.Tool{Name: "apply_patch", Grammar: "start: /.+/", Schema: json.RawMessage(`{"type":"object","properties":{"input":{"type":"string"}}}`)})
	o := ask(t.Context(), t, p, req).ok(t)
	patch := o.content.Calls()[0]
	same(t, gjson.GetBytes(patch.Input, "input").Str, text)

	req.Messages = append(req.Messages, o.resumed(t), user(result(patch.CallID)))
	ask(t.Context(), t, p, req).ok(t)
	const forms = "[tools.#.type,input.#.type]"
	body := gjson.ParseBytes(s.Requests()[1].Body)
	same(t, body.Get("input.1.input").Str, text)
	same(t, body.Get("tools.1.format.definition").Str, "start: /.+/")
	sameJSON(t, body.Get(forms), `[["function","custom"],["message","custom_tool_call","custom_tool_call_output"]]`)
	// Not every server of Responses has custom tools.
	sameJSON(t, encode(t, responses(openai.Generic), req).Get(forms), `[["function","function"],["message","function_call","function_call_output"]]`)
}
