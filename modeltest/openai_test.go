package modeltest_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

const (
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
)

// at returns a client of one of OpenAI's protocols.
func (c client) at(path string) client {
	c.path, c.header = path, http.Header{"Authorization": {"Bearer " + modeltest.Key}}
	return c
}

func says(role string, content any) object { return object{"role": role, "content": content} }

func readFunction() object { return object{"name": "Read", "parameters": object{"type": "object"}} }

func chatRequest(messages ...any) object {
	return object{
		"model": "local", "stream": true, "tools": list{object{"type": "function", "function": readFunction()}},
		"messages": append(list{says("system", "Be brief."), says("user", "Hello")}, messages...),
	}
}

func chatCall(id string, arguments any) object {
	return object{"role": "assistant", "tool_calls": list{object{"id": id, "type": "function", "function": object{"name": "Read", "arguments": arguments}}}}
}

func chatResult(id string, content any) object {
	return with(says("tool", content), "tool_call_id", id)
}

func responsesRequest(items ...any) object {
	return object{
		"model": "gpt-6.2-sol", "stream": true, "instructions": "Be brief.", "include": list{"reasoning.encrypted_content"},
		"tools": list{with(readFunction(), "type", "function")}, "input": append(list{says("user", "Hello")}, items...),
	}
}

func callItem(id string, arguments any) object {
	return object{"type": "function_call", "call_id": id, "name": "Read", "arguments": arguments}
}

func resultItem(id string) object {
	return object{"type": "function_call_output", "call_id": id, "output": "ok"}
}

func TestOpenAIRefusals(t *testing.T) {
	picture := object{"type": "image_url", "image_url": object{"url": "data:image/png;base64,AAAA"}}
	for path, cases := range map[string]map[string]object{
		chatPath: {
			"did not have response messages: a": chatRequest(chatCall("a", "{}"), says("user", "Well?"), chatResult("a", "ok")),
			"must be a response to a preceding": chatRequest(chatResult("a", "ok")),
			"should not be a JSON object":       chatRequest(chatCall("a", object{}), chatResult("a", "ok")),
			"invalid tool call arguments":       chatRequest(chatCall("a", "{"), chatResult("a", "ok")),
			"Invalid value: 'image_url'":        chatRequest(chatCall("a", "{}"), chatResult("a", list{picture})),
			"unsupported image":                 chatRequest(says("user", list{picture})),
			"content: Field required":           chatRequest(says("assistant", nil)),
			"Invalid value: 'robot'":            chatRequest(says("robot", "Beep")),
			"empty array":                       with(chatRequest(), "tools", list{}),
			"function: Field required":          with(chatRequest(), "tools", list{with(readFunction(), "type", "function")}),
			"use /v1/responses":                 with(chatRequest(), "model", "gpt-6.2-sol"),
			"Use 'max_completion_tokens'":       with(chatRequest(), "model", "gpt-6.2-sol", "tools", nil, "max_tokens", 9),
			"only streams":                      with(chatRequest(), "stream", false),
		},
		responsesPath: {
			"No tool output found for function call a": responsesRequest(callItem("a", "{}")),
			"No tool call found":                       responsesRequest(resultItem("a")),
			"should not be a JSON object":              responsesRequest(callItem("a", object{}), resultItem("a")),
			"1 to 64 characters":                       responsesRequest(callItem(strings.Repeat("a", 65), "{}")),
			"Invalid value: 'input_text'":              responsesRequest(says("assistant", list{object{"type": "input_text", "text": "Hi"}})),
			"Invalid value: 'thinking'":                responsesRequest(object{"type": "thinking"}),
			"Invalid schema":                           with(responsesRequest(), "tools", list{with(readFunction(), "type", "function", "parameters", object{})}),
			"below minimum":                            with(responsesRequest(), "max_output_tokens", 15),
			"too large":                                with(responsesRequest(), "max_output_tokens", 128_001),
			"parameters: ['thinking']":                 with(responsesRequest(), "thinking", object{"type": "adaptive"}),
			"parameters: ['prompt_cache_key']":         with(with(responsesRequest(), "model", "claude-sonnet-4-6"), "prompt_cache_key", "k"),
			"effort='xhigh' is not supported":          with(with(responsesRequest(), "model", "claude-sonnet-4-6"), "reasoning", object{"effort": "xhigh"}),
			"'max' is not supported":                   with(with(responsesRequest(), "model", "gpt-5.5"), "reasoning", object{"effort": "max"}),
		},
	} {
		for complaint, body := range cases {
			t.Run(path[len("/v1/"):]+"/"+complaint, func(t *testing.T) {
				c := newClient(t).at(path)
				c.want(body, complaint)
				if err := c.Close(); err == nil || !strings.Contains(err.Error(), complaint) {
					t.Errorf("Close reported %v", err)
				}
			})
		}
	}
}

func TestEveryProtocolGivesOneView(t *testing.T) {
	c := newClient(t)
	c.want(with(request(user(text("Hello")), assistant(call("a")), user(result("a", text("ok")))), "system", "Be brief."), "")
	c.at(chatPath).want(chatRequest(chatCall("a", "{}"), chatResult("a", "ok")), "")
	c.at(responsesPath).want(responsesRequest(callItem("a", "{}"), resultItem("a")), "")
	want := c.Requests()[0]
	for _, got := range c.Requests()[1:] {
		same(t, got.System, want.System)
		same(t, got.Tools, want.Tools)
		same(t, got.Messages, want.Messages)
	}
}

func TestResponsesToolsThatAreNoFunctions(t *testing.T) {
	c := newClient(t).at(responsesPath)
	group := object{"type": "namespace", "name": "files", "tools": list{with(readFunction(), "type", "function")}}
	c.want(with(responsesRequest(), "tools", list{group, object{"type": "web_search"}}), "")
	same(t, c.Requests()[0].ToolNames(), []string{"files", "web_search"})
}

func TestOpenAISideRequests(t *testing.T) {
	c := newClient(t, modeltest.Say("Done."))
	c.at(chatPath).want(with(chatRequest(), "tools", nil), "")
	c.at(responsesPath).want(responsesRequest(says("user", "Use <summary> tags.")), "")
	c.at(chatPath).want(chatRequest(), "")
	c.at(responsesPath).want(responsesRequest(), "the script ran out")
}

func TestEncryptedReasoning(t *testing.T) {
	c := newClient(t, modeltest.Forever(modeltest.Blocks(modeltest.Think("Hm."), message.Text("Hi.")))).at(responsesPath)
	output := func(body object) (thought, answer object) {
		stream := c.want(body, "").body
		last := stream[strings.LastIndex(stream, "data: ")+len("data: "):]
		var items []object
		c.check(json.Unmarshal([]byte(gjson.Get(last, "response.output").Raw), &items))
		return items[0], items[1]
	}
	thought, answer := output(responsesRequest())
	next := says("user", "Go on.")
	newClient(t).at(responsesPath).want(responsesRequest(thought, answer, next), "")
	c.want(responsesRequest(with(thought, "encrypted_content", thought["encrypted_content"].(string)+"0"), answer, next), "could not be verified")
	c.want(responsesRequest(with(thought, "id", "rs_other"), answer, next), "could not be verified")
	c.want(responsesRequest(thought, next), "without its required following item")

	thought, answer = output(with(responsesRequest(), "include", nil))
	same(t, c.post(responsesRequest(thought, answer, next)).status, http.StatusNotFound)
}

func TestAutomaticCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t).at(chatPath)
		read := func(messages ...any) int {
			c.want(chatRequest(messages...), "")
			requests := c.Requests()
			return requests[len(requests)-1].Usage.CacheRead
		}
		short, long := says("user", strings.Repeat("word", 900)), says("user", strings.Repeat("word", 2048))
		same(t, []int{read(short), read(short)}, []int{0, 0})
		same(t, []int{read(long), read(long, short), read(says("user", "New."), long)}, []int{0, 2048, 0})
		time.Sleep(5 * time.Minute)
		same(t, read(long), 0)
	})
}

func TestModels(t *testing.T) {
	listed := func(config modeltest.Config) string {
		c := clientOf(t, modeltest.InMemory(config))
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.URL+"/v1/models", nil)
		c.check(err)
		res, err := c.Client().Do(req)
		c.check(err)
		defer res.Body.Close()
		var body json.RawMessage
		c.check(json.NewDecoder(res.Body).Decode(&body))
		return gjson.GetBytes(body, "[error.code,data.0.id,data.0.max_model_len]").Raw
	}
	same(t, listed(modeltest.Config{}), `["invalid_api_key"]`)
	same(t, listed(modeltest.Config{Keyless: true, Window: 4096}), `["gpt-6.3-astra"]`)
	same(t, listed(modeltest.Config{Keyless: true, Window: 4096, Models: []string{"local"}}), `["local",4096]`)
}

func TestOpenAIEnv(t *testing.T) {
	c := newClient(t)
	same(t, c.OpenAIEnv(), []string{"OPENAI_BASE_URL=" + c.URL + "/v1", "OPENAI_API_KEY=" + modeltest.Key})
}
