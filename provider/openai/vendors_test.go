package openai_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

func ending(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":` + quote(reason) + `}]}`
}

// strict returns a provider whose server answers 400 with whatever refuse returns, unless
// that is empty. It counts the refusals.
func strict(t *testing.T, config openai.Config, refusals *int, refuse func(body gjson.Result) string) *openai.Provider {
	return serving(t, config, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch refusal := refuse(gjson.ParseBytes(body)); {
		case refusal != "":
			*refusals++
			answer(400, "application/json", refusal)(w, r)
		case config.Protocol == openai.Chat:
			answer(200, "text/event-stream", events(says("Hi"), ending("stop")))(w, r)
		default:
			answer(200, "text/event-stream", fullReply())(w, r)
		}
	})
}

func refusing(path, text string) func(gjson.Result) string {
	return func(body gjson.Result) string {
		if body.Get(path).Exists() {
			return wrapped(text)
		}
		return ""
	}
}

func requiring(path, text string) func(gjson.Result) string {
	return func(body gjson.Result) string {
		if body.Get(path).String() == "" {
			return wrapped(text)
		}
		return ""
	}
}

func mistral(body gjson.Result) string {
	if strings.Contains(body.Get("messages.#.role").Raw, `"tool","user"`) {
		return `{"object":"error","message":"Unexpected role 'user' after role 'tool'","type":"invalid_request_message_order"}`
	}
	id := body.Get("messages.1.tool_calls.0.id").Str
	if !regexp.MustCompile(`^[a-zA-Z0-9]{9}$`).MatchString(id) || body.Get("messages.2.tool_call_id").Str != id {
		return `{"object":"error","message":"Tool call id was ` + id + ` but must be a-z, A-Z, 0-9, with a length of 9."}`
	}
	return ""
}

// afterARound has a call, its result and then the user's words.
func afterARound(model string) *provider.Request {
	req := hello(assistant(call("call_1", "{}")), user(result("call_1", message.Text("1")), message.Text("Go on.")))
	req.Model = provider.Lookup(model)
	req.CacheKey = "key"
	req.CachePoints = []int{2}
	req.Effort = provider.EffortHigh
	req.MustCall = req.Tools
	req.OneCall = true
	return req
}

func TestAServerIsRefusedOnlyOnce(t *testing.T) {
	for name, c := range map[string]struct {
		config openai.Config
		model  string
		refuse func(gjson.Result) string
	}{
		"Mistral's order and ids": {chat(openai.Generic), "m", mistral},
		"Kimi's reasoning": {chat(openai.Generic), "m", requiring("messages.1.reasoning_content",
			"thinking is enabled but reasoning_content is missing in assistant tool call message at index 1")},
		"Gemini's signature": {chat(openai.Generic), "m", requiring("messages.1.tool_calls.0.extra_content.google.thought_signature",
			"Function call is missing a thought_signature in functionCall parts.")},
		"an empty text": {chat(openai.Generic), "m", refusing("messages.1.content", "messages: text content blocks must be non-empty")},
		"max_tokens": {chat(openai.Generic), "m", requiring("max_completion_tokens",
			"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")},
		"stream_options":      {chat(openai.Generic), "m", refusing("stream_options", "Unknown parameter: 'stream_options'.")},
		"response_format":     {chat(openai.Generic), "m", refusing("response_format", "This model does not support response_format")},
		"parallel_tool_calls": {responses(openai.Generic), "m", refusing("parallel_tool_calls", "Unsupported parameter: 'parallel_tool_calls'")},
		"reasoning_effort":    {chat(openai.Generic), "m", refusing("reasoning_effort", "Model m does not support parameter reasoningEffort.")},
		"cache_control": {chat(openai.Generic), "claude-sonnet-4-6", refusing("messages.3.content.0.cache_control",
			"Unknown parameter: 'messages[3].content[0].cache_control'.")},
		"thinking":         {chat(openai.Generic), "claude-sonnet-4-6", refusing("thinking", "Unrecognized request argument supplied: thinking")},
		"prompt_cache_key": {responses(openai.Generic), "m", refusing("prompt_cache_key", "anthropic does not support parameters: ['prompt_cache_key']")},
		"summaries": {responses(openai.OpenAI), "m", refusing("reasoning.summary",
			"Your organization must be verified to generate reasoning summaries.")},
		"a field named only in param": {chat(openai.Generic), "m", func(body gjson.Result) string {
			if body.Get("parallel_tool_calls").Exists() {
				return `{"error":{"message":"Unsupported value.","param":"parallel_tool_calls"}}`
			}
			return ""
		}},
	} {
		t.Run(name, func(t *testing.T) {
			refusals := 0
			p := strict(t, c.config, &refusals, c.refuse)
			req := afterARound(c.model)
			ask(t.Context(), t, p, req).ok(t)
			ask(t.Context(), t, p, req).ok(t)
			same(t, refusals, 1)
		})
	}
}

func TestMistralIsKnownByName(t *testing.T) {
	refusals := 0
	ask(t.Context(), t, strict(t, chat(openai.Generic), &refusals, mistral), afterARound("devstral-small-2")).ok(t)
	same(t, refusals, 0)
}

func TestReasoningStaysOutWhereItIsRefused(t *testing.T) {
	thought := decode(t, chat(openai.Generic), events(`{"choices":[{"delta":{"reasoning_content":"Hm.","content":"Hi"}}]}`, ending("stop"))).ok(t)
	for _, text := range []string{
		"'messages.1' : for 'role:assistant' the following must be satisfied[('messages.1' : property 'reasoning_content' is unsupported)]",
		`{"detail":[{"type":"extra_forbidden","loc":["body","messages",1,"assistant","reasoning_content"]}]}`,
	} {
		p := strict(t, chat(openai.Generic), new(int), refusing("messages.1.reasoning_content", text))
		ask(t.Context(), t, p, hello(thought.resumed(t), user(message.Text("Go on.")))).ok(t)
	}
}

func TestEffortReachesEveryServer(t *testing.T) {
	const fields = "{reasoning_effort,thinking,reasoning,chat_template_kwargs}"
	const off = "off"
	for _, c := range []struct {
		config openai.Config
		model  string
		effort provider.Effort
		want   string
	}{
		{chat(openai.Generic), "m", "", `{}`},
		{chat(openai.Generic), "m", "max", `{"reasoning_effort":"max"}`},
		{chat(openai.Generic), "m", off, `{"reasoning_effort":"none"}`},
		{chat(openai.Generic), "gpt-4.1", "high", `{}`},
		{chat(openai.DeepSeek), "deepseek-v4-pro", "max", `{"reasoning_effort":"max"}`},
		{chat(openai.DeepSeek), "deepseek-v4-pro", off, `{"thinking":{"type":"disabled"}}`},
		{chat(openai.Gemini), "gemini-3.8-flash", "max", `{"reasoning_effort":"high"}`},
		{chat(openai.Gemini), "gemini-3.8-flash", off, `{"reasoning_effort":"low"}`},
		{chat(openai.Ollama), "m", "high", `{}`},
		{chat(openai.Ollama), "gpt-oss:20b", off, `{"reasoning_effort":"low"}`},
		{chat(openai.LMStudio), "m", "medium", `{"reasoning_effort":"medium"}`},
		{chat(openai.LlamaCpp), "m", "max", `{"reasoning_effort":"high","chat_template_kwargs":{"reasoning_effort":"high"}}`},
		{chat(openai.LlamaCpp), "m", off, `{"reasoning_effort":"none","chat_template_kwargs":{"enable_thinking":false}}`},
		{chat(openai.OpenRouter), "vendor/m", "max", `{"reasoning_effort":"max"}`},
		{chat(openai.OpenRouter), "anthropic/claude-sonnet-4.6", "", `{"reasoning":{"enabled":true}}`},
		{chat(openai.OpenRouter), "anthropic/claude-sonnet-4.6", "high", `{"reasoning_effort":"high"}`},
		{chat(openai.Generic), "team-claude-sonnet-4-6", "high", `{"reasoning_effort":"high","thinking":{"type":"adaptive","display":"summarized"}}`},
		{chat(openai.Generic), "claude-haiku-4-5", off, `{"thinking":{"type":"disabled"}}`},
		{responses(openai.Generic), "m", "max", `{"reasoning":{"effort":"max"}}`},
	} {
		req := hello()
		req.Model = provider.Lookup(c.model)
		if c.effort == off {
			req.Thinking.Off = true
		} else {
			req.Effort = c.effort
		}
		t.Run(string(c.config.Server)+"/"+c.model+"/"+string(c.effort), func(t *testing.T) {
			sameJSON(t, encode(t, c.config, req).Get(fields), c.want)
		})
	}
}

func TestARefusedLevelGivesWayToTheNearest(t *testing.T) {
	for _, c := range []struct {
		off        bool
		text, want string
	}{
		{false, `invalid reasoning value: 'LEVEL' (must be "high", "medium" or "low")`, "high"},
		{true, `invalid reasoning value: 'LEVEL' (must be "high", "medium" or "low")`, "low"},
		{true, "Reasoning is mandatory for this endpoint and cannot be disabled.", "low"},
	} {
		var sent string
		p := strict(t, chat(openai.Generic), new(int), func(body gjson.Result) string {
			sent = body.Get("reasoning_effort").Str
			if sent == "low" || sent == "high" {
				return ""
			}
			return wrapped(strings.ReplaceAll(c.text, "LEVEL", sent))
		})
		req := hello()
		req.Effort = provider.EffortMax
		req.Thinking.Off = c.off
		ask(t.Context(), t, p, req).ok(t)
		same(t, sent, c.want)
	}
}

func TestClaudeGetsCacheMarkers(t *testing.T) {
	req := hello(assistant(call("a", "{}")), user(result("a", message.Text("1"))))
	req.Model = provider.Lookup("team-claude-sonnet-4-6")
	req.Model.Caching = provider.CacheHour
	req.System = []string{"Be brief."}
	req.CachePoints = []int{0, 2}
	const marker = `"cache_control":{"type":"ephemeral","ttl":"1h"}`
	sameJSON(t, encode(t, chat(openai.Generic), req).Get("messages"), `[
		{"role":"system","content":[{"type":"text","text":"Be brief.",`+marker+`}]},
		{"role":"user","content":[{"type":"text","text":"Hello",`+marker+`}]},
		{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"Read","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"1",`+marker+`}]`)

	req.CachePoints = []int{2}
	sameJSON(t, encode(t, chat(openai.Generic), req).Get("messages.1.content"), `[{"type":"text","text":"Hello"}]`)
	req.Model.Caching = provider.CacheOff
	same(t, strings.Contains(encode(t, chat(openai.Generic), req).Raw, "cache_control"), false)
}

func TestWritesToAnHoursCacheAreCountedAsSuch(t *testing.T) {
	req := hello()
	req.Model = provider.Lookup("team-claude-sonnet-4-6")
	req.Model.Caching = provider.CacheHour
	req.CachePoints = []int{0}
	for details, want := range map[string]int{`{}`: 80, `{"cache_creation_token_details":{"ephemeral_5m_input_tokens":80}}`: 0} {
		stream := events(says("Hi"), ending("stop"), `{"usage":{"prompt_tokens":90,"cache_creation_input_tokens":80,"prompt_tokens_details":`+details+`}}`)
		p := serving(t, chat(openai.Generic), answer(200, "text/event-stream", stream))
		same(t, ask(t.Context(), t, p, req).ok(t).reply.Usage.CacheWriteHour, want)
	}
}

func TestSignedThinkingGoesBackToAGateway(t *testing.T) {
	piece := func(block string) string { return `{"choices":[{"delta":{"thinking_blocks":[` + block + `]}}]}` }
	for _, besideSignature := range []string{"", "One two"} {
		o := decode(t, chat(openai.Generic), events(
			piece(`{"type":"thinking","thinking":"One "}`), piece(`{"type":"thinking","thinking":"two"}`),
			piece(`{"type":"thinking","thinking":"`+besideSignature+`","signature":"s1"}`),
			piece(`{"type":"redacted_thinking","data":"d"}`), piece(`{"type":"thinking","signature":"s2"}`),
			says("Hi"), ending("stop"))).ok(t)
		req := hello(o.resumed(t))
		sameJSON(t, encode(t, chat(openai.Generic), req).Get("messages.1.thinking_blocks"), `[{"type":"thinking","thinking":"One two","signature":"s1"},
			{"type":"redacted_thinking","data":"d"},{"type":"thinking","thinking":"","signature":"s2"}]`)
		req.Model.Family = provider.GPT
		same(t, encode(t, chat(openai.Generic), req).Get("messages.1.thinking_blocks").Exists(), false)
	}
}

func TestReasoningThatIsSignedLateGoesBackFirst(t *testing.T) {
	const thought = `"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hm."}]`
	o := decode(t, responses(openai.Generic), events(
		`{"type":"response.output_item.done","output_index":0,"item":{`+thought+`}}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","call_id":"a","name":"Read","arguments":"{}"}}`,
		`{"type":"response.completed","response":{"output":[{`+thought+`,"encrypted_content":"sealed"}]}}`)).ok(t)
	body := encode(t, responses(openai.Generic), hello(o.resumed(t)))
	sameJSON(t, body.Get("[input.#.type,input.1.encrypted_content]"), `[["message","reasoning","function_call"],"sealed"]`)
}

func TestVendorsReasonsForEnding(t *testing.T) {
	for reason, want := range map[string]message.StopReason{
		"eos":                                message.StopEndTurn,
		"model_length":                       message.StopWindowFull,
		"sensitive":                          message.StopRefusal,
		"SAFETY":                             message.StopRefusal,
		"content_filter: PROHIBITED_CONTENT": message.StopRefusal,
		"IMAGE_PROHIBITED_CONTENT":           message.StopRefusal,
		"something_new":                      "something_new",
	} {
		same(t, decode(t, chat(openai.Generic), events(says("Hi"), ending(reason))).ok(t).reply.Stop, want)
	}
	for _, last := range []string{
		ending("function_call_filter: MALFORMED_FUNCTION_CALL"),
		ending("UNEXPECTED_TOOL_CALL"),
		ending("MALFORMED_RESPONSE"),
		ending("tool_calls"),
		`{"choices":[{"finish_reason":"stop","native_finish_reason":"MALFORMED_FUNCTION_CALL"}]}`,
	} {
		o := decode(t, chat(openai.Generic), events(says("Hi"), last, `{"usage":{"prompt_tokens":7}}`, "[DONE]"))
		if e := failure(t, o.err, provider.MalformedCall, true, "could not parse"); e.Billed == nil || e.Billed.Usage.Input != 7 {
			t.Errorf("%s is billed as %+v", last, e.Billed)
		}
	}
}

func TestAReplyThatTheServerGaveUpOnIsNoSuccess(t *testing.T) {
	for _, reason := range []string{"OTHER", "cancelled", "timeout"} {
		failure(t, decode(t, chat(openai.Generic), events(says("Hi"), ending(reason))).err, provider.ServerError, true, reason)
	}
	failure(t, decode(t, chat(openai.Generic), events(ending("MISSING_THOUGHT_SIGNATURE"))).err, provider.BadSignature, false, "")
	for _, status := range []string{"failed", "cancelled"} {
		last := `{"type":"response.completed","response":{"status":"` + status + `"}}`
		failure(t, decode(t, responses(openai.Generic), events(last)).err, provider.ServerError, true, "gave up")
	}
	filtered := `{"choices":[{"finish_reason":"content_filter","native_finish_reason":"OTHER"}]}`
	same(t, decode(t, chat(openai.Generic), events(says("Hi"), filtered)).ok(t).reply.Stop, message.StopRefusal)
}

func TestAPatchGoesAsAFunctionWhereCustomToolsAreRefused(t *testing.T) {
	req := hello()
	req.Model = provider.Lookup("gpt-6.2-sol")
	req.Tools = []provider.Tool{{Name: "apply_patch", Grammar: "start: /.+/", Schema: []byte(`{"type":"object","properties":{"input":{"type":"string"}}}`)}}
	for _, refusal := range []string{
		`{"error":{"message":"Invalid value: 'custom'. Supported values are: 'function' and 'web_search'.","param":"tools[0].type"}}`,
		`{"error":{"message":"Custom tools are not supported with this model.","param":"tools"}}`,
		`{"error":{"message":"Unknown parameter: 'tools[0].format'.","param":"tools[0].format"}}`,
		`{"error":{"message":"Invalid lark grammar: unexpected token.","param":"tools"}}`,
	} {
		var sent []string
		p := serving(t, responses(openai.OpenAI), func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			kind := gjson.GetBytes(body, "tools.0.type").Str
			sent = append(sent, kind)
			if kind == "custom" {
				answer(400, "application/json", refusal)(w, r)
				return
			}
			answer(200, "text/event-stream", "data: {\"type\":\"response.completed\"}\n\n")(w, r)
		})
		for range 2 {
			if err := ask(t.Context(), t, p, req).err; err != nil {
				t.Error(err)
			}
		}
		same(t, sent, []string{"custom", "function", "function"})
	}
}

func TestVendorsFormsOfError(t *testing.T) {
	refused := func(status int, body string) error {
		return ask(t.Context(), t, serving(t, chat(openai.Generic), answer(status, "application/json", body)), hello()).err
	}
	quota := func(id string) error {
		return refused(429, `[{"error":{"code":429,"message":"You exceeded your current quota.","details":[
			{"violations":[{"quotaId":"`+id+`"}]},{"links":[]},{"retryDelay":"37s"}]}}]`)
	}
	same(t, failure(t, quota("GenerateRequestsPerMinute"), provider.RateLimit, true, "PerMinute").RetryAfter, 37*time.Second)
	failure(t, quota("GenerateRequestsPerDayPerProjectPerModel"), provider.RateLimit, false, "PerDay")
	failure(t, refused(200, `{"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}`), provider.Billing, false, "balance")
	failure(t, refused(404, `{"error":{"code":"DeploymentNotFound","message":"It does not exist."}}`), provider.UnknownModel, false, "")
	inChoice := `{"choices":[{"finish_reason":"error","error":{"code":502,"message":"No.","metadata":{"error_type":"refusal"}}}]}`
	failure(t, decode(t, chat(openai.Generic), events(inChoice)).err, provider.Refusal, false, "No.")
}

func TestAStatedCostIsTheCharge(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":9,"input_tokens":9,"cost":0.25}`
	same(t, decode(t, chat(openai.OpenRouter), events(says("Hi"), ending("stop"), "{"+usage+"}")).ok(t).reply.Charge, new(0.25))
	same(t, decode(t, responses(openai.Generic), events(`{"type":"response.completed","response":{`+usage+`}}`)).ok(t).reply.Charge, new(0.25))
	same(t, decode(t, chat(openai.Generic), events(says("Hi"), ending("stop"), `{"usage":{"cost":{"total":1}}}`)).ok(t).reply.Charge, nil)
}
