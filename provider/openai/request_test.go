package openai_test

import (
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

// withFiles has two results that hold files, one message each, and a remark.
func withFiles() *provider.Request {
	broken := result("b", message.Text("torn"), message.PDF([]byte("pdf")))
	broken.IsError = true
	req := hello(user(message.Text("<a>\n\\")), assistant(message.Text("Reading.")), assistant(call("a", `{"z":1.50}`), call("b", "")),
		user(result("a", message.Image("image/png", []byte("png")))), user(broken), user(message.Text("Go on.")))
	req.System, req.CacheKey, req.Effort = []string{"Be brief.", "Be right."}, "key", provider.EffortMax
	req.Model = provider.Lookup("gpt-6.2-sol")
	return req
}

func TestChatRequest(t *testing.T) {
	sameJSON(t, encode(t, chat(openai.OpenAI), withFiles()), `{
		"model":"gpt-6.2-sol","stream":true,"stream_options":{"include_usage":true},
		"max_completion_tokens":1000,"reasoning_effort":"max","prompt_cache_key":"key",
		"tools":[{"type":"function","function":{"name":"Read","description":"Reads.","parameters":`+schema+`}}],
		"messages":[
			{"role":"system","content":"Be brief.\n\nBe right."},
			{"role":"user","content":"Hello\n\n<a>\n\\"},
			{"role":"assistant","content":"Reading.","tool_calls":[
				{"id":"a","type":"function","function":{"name":"Read","arguments":"{\"z\":1.50}"}},
				{"id":"b","type":"function","function":{"name":"Read","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"a","content":"(The result is attached to the next message.)"},
			{"role":"tool","tool_call_id":"b","content":"Error: torn"},
			{"role":"user","content":[
				{"type":"text","text":"Attached to the result of call a:"},
				{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}},
				{"type":"text","text":"Attached to the result of call b:"},
				{"type":"file","file":{"filename":"document.pdf","file_data":"data:application/pdf;base64,cGRm"}},
				{"type":"text","text":"Go on."}]}]}`)
}

func TestResponsesRequest(t *testing.T) {
	sameJSON(t, encode(t, responses(openai.OpenAI), withFiles()), `{
		"model":"gpt-6.2-sol","stream":true,"store":false,"max_output_tokens":1000,"prompt_cache_key":"key",
		"reasoning":{"effort":"max","summary":"auto"},"include":["reasoning.encrypted_content"],
		"tools":[{"type":"function","name":"Read","description":"Reads.","parameters":`+schema+`,"strict":false}],
		"instructions":"Be brief.\n\nBe right.",
		"input":[
			{"type":"message","role":"user","content":[{"type":"input_text","text":"Hello"},{"type":"input_text","text":"<a>\n\\"}]},
			{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Reading.","annotations":[]}]},
			{"type":"function_call","call_id":"a","name":"Read","arguments":"{\"z\":1.50}"},
			{"type":"function_call","call_id":"b","name":"Read","arguments":"{}"},
			{"type":"function_call_output","call_id":"a","output":[{"type":"input_image","image_url":"data:image/png;base64,cG5n","detail":"auto"}]},
			{"type":"function_call_output","call_id":"b","output":[
				{"type":"input_text","text":"Error: torn"},
				{"type":"input_file","filename":"document.pdf","file_data":"data:application/pdf;base64,cGRm"}]},
			{"type":"message","role":"user","content":[{"type":"input_text","text":"Go on."}]}]}`)
}

// One request goes to each in turn, so an encoding that was kept must not be mistaken.
func TestFilesThatAServerCannotTake(t *testing.T) {
	req := withFiles()
	for _, c := range []struct {
		config     openai.Config
		image, pdf bool
	}{
		{chat(openai.OpenRouter), true, true},
		{chat(openai.Ollama), true, false},
		{chat(openai.DeepSeek), true, false},
		{responses(openai.LlamaCpp), true, false},
		{responses(openai.Generic), true, true},
	} {
		body := encode(t, c.config, req).Raw
		has := func(text string) bool { return strings.Contains(body, text) }
		same(t, []bool{has("cG5n"), !has("image was left out"), has("cGRm"), !has("PDF was left out")}, []bool{c.image, c.image, c.pdf, c.pdf})
	}
	req.Model.NoImages = true
	body := encode(t, responses(openai.Generic), req).Raw
	same(t, []bool{strings.Contains(body, "cG5n"), strings.Contains(body, "image was left out")}, []bool{false, true})
}

func TestOptionsGoOnlyWhereUnderstood(t *testing.T) {
	const options = "{max_tokens,reasoning_effort,prompt_cache_key,cache_control,reasoning,include}"
	for _, c := range []struct {
		config      openai.Config
		model, want string
	}{
		{chat(openai.Ollama), "m", `{"max_tokens":1000}`},
		{chat(openai.Generic), "m", `{"max_tokens":1000,"reasoning_effort":"max"}`},
		{chat(openai.Gemini), "m", `{"max_tokens":1000,"reasoning_effort":"high"}`},
		{chat(openai.OpenRouter), "vendor/m", `{"max_tokens":1000,"reasoning_effort":"max","prompt_cache_key":"key"}`},
		{responses(openai.OpenAI), "gpt-4.1", `{"prompt_cache_key":"key"}`},
	} {
		req := hello()
		req.Model.ID, req.CacheKey, req.CachePoints, req.Effort = c.model, "key", []int{0}, provider.EffortMax
		sameJSON(t, encode(t, c.config, req).Get(options), c.want)
	}
	req := withFiles()
	req.Thinking.Off = true
	req.Model.EffortNone = true
	sameJSON(t, encode(t, responses(openai.OpenAI), req).Get("reasoning"), `{"effort":"none"}`)
	req.Model.EffortNone = false
	sameJSON(t, encode(t, responses(openai.OpenAI), req).Get("reasoning"), `{"effort":"low"}`)
}

func TestLongCallIDsStayPairedAndApart(t *testing.T) {
	a, b := strings.Repeat("x", 63)+"a", strings.Repeat("x", 63)+"b"
	send := func() (calls, results string) {
		req := hello(assistant(call(a, "{}"), call(b, "{}")), user(result(a, message.Text("1")), result(b, message.Text("2"))))
		body := encode(t, chat(openai.OpenAI), req)
		if ids := body.Get("messages.1.tool_calls.#.id").Array(); len(ids[0].Str) > 40 || ids[0].Str == ids[1].Str {
			t.Errorf("ids %v", ids)
		}
		return body.Get("messages.1.tool_calls.#.id").Raw, body.Get("messages.#.tool_call_id").Raw
	}
	calls, results := send()
	again, _ := send()
	same(t, []string{results, again}, []string{calls, calls})
}

func TestAMessageIsEncodedOnce(t *testing.T) {
	for _, config := range []openai.Config{chat(""), responses("")} {
		req := hello()
		first := encode(t, config, req).Raw
		req.Messages[0].Content[0].Text = "Changed behind its back"
		same(t, encode(t, config, req).Raw, first)
	}
}
