package openai_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

const (
	created   = `{"type":"response.created","response":{"id":"r1","model":"real","error":null,"usage":null}}`
	completed = `{"type":"response.completed","response":{"usage":{"input_tokens":100,"output_tokens":7,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}}}`

	thought   = `{"type":"reasoning","id":"rs","summary":[{"type":"summary_text","text":"One"},{"type":"summary_text","text":"Two"}],"encrypted_content":"e"}`
	remark    = `{"type":"message","id":"ms","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Hi"}]}`
	wholeCall = `{"type":"function_call","id":"fc","call_id":"a","name":"Read","arguments":"{\"a\":1}"}`
)

func at(index int, kind, fields string) string {
	return fmt.Sprintf(`{"type":"response.%s","output_index":%d,%s}`, kind, index, fields)
}

func textDelta(text string) string { return at(1, "output_text.delta", `"delta":`+quote(text)) }

func fullReply() string {
	return events(created,
		at(0, "output_item.added", `"item":{"type":"reasoning","id":"rs","summary":[]}`),
		at(0, "reasoning_summary_part.added", `"summary_index":0`), at(0, "reasoning_summary_text.delta", `"delta":"One"`),
		at(0, "reasoning_summary_part.added", `"summary_index":1`), at(0, "reasoning_summary_text.delta", `"delta":"Two"`),
		at(0, "output_item.done", `"item":`+thought),
		at(1, "output_item.added", `"item":{"type":"message","id":"ms","content":[]}`), textDelta("H"), textDelta("i"),
		at(1, "output_item.done", `"item":`+remark),
		`{"type":"response.novelty","item":7}`,
		at(2, "output_item.added", `"item":{"type":"function_call","id":"fc","call_id":"a","name":"Read","arguments":""}`),
		at(2, "function_call_arguments.delta", `"delta":"{\"a\""`), at(2, "function_call_arguments.delta", `"delta":":1}"`),
		at(2, "output_item.done", `"item":`+wholeCall), completed)
}

func TestResponsesGoBackAsTheyCame(t *testing.T) {
	for name, stream := range map[string]string{
		"deltas":       fullReply(),
		"whole items":  events(created, at(0, "output_item.done", `"item":`+thought), at(1, "output_item.done", `"item":`+remark), at(2, "output_item.done", `"item":`+wholeCall), completed),
		"only the end": events(created, strings.Replace(completed, `"usage"`, `"output":[`+thought+","+remark+","+wholeCall+`],"usage"`, 1)),
	} {
		t.Run(name, func(t *testing.T) {
			o := decode(t, responses(openai.OpenAI), stream).ok(t)
			same(t, o.summary(), "(One\n\nTwo) | Hi | a:Read{\"a\":1}")
			same(t, *o.reply, message.Reply{
				ID: "r1", Model: "real", Provider: "test", Stop: message.StopToolUse,
				Usage: message.Usage{Input: 10, Output: 7, CacheRead: 60, CacheWrite: 30},
			})
			sameJSON(t, encode(t, responses(openai.OpenAI), hello(o.resumed(t), user(result("a", message.Text("ok"))))).Get("input"), `[
				{"type":"message","role":"user","content":[{"type":"input_text","text":"Hello"}]}, `+thought+`,
				{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Hi","annotations":[]}]},
				{"type":"function_call","call_id":"a","name":"Read","arguments":"{\"a\":1}"},
				{"type":"function_call_output","call_id":"a","output":"ok"}]`)
		})
	}
}

func TestReasoningThatCannotGoBack(t *testing.T) {
	for _, items := range []string{
		strings.Replace(thought, `"e"`, "null", 1) + "," + remark, // it was not stored
		remark + "," + thought, // it led to nothing
	} {
		o := decode(t, responses(""), events(`{"type":"response.completed","response":{"output":[`+items+`]}}`)).ok(t)
		sameJSON(t, encode(t, responses(""), hello(o.resumed(t))).Get("input.#.type"), `["message","message"]`)
	}
}

// llama.cpp gives no index, and ends no item before the last has begun.
func TestItemsThatEndLate(t *testing.T) {
	const reasoning = `{"type":"reasoning","id":"rs","summary":[],"content":[{"type":"reasoning_text","text":"Hm"}]}`
	begun := events(created,
		`{"type":"response.output_item.added","item":{"type":"reasoning","id":"rs"}}`,
		`{"type":"response.reasoning_text.delta","item_id":"rs","delta":"Hm"}`,
		`{"type":"response.output_item.added","item":{"type":"message","id":"ms"}}`,
		`{"type":"response.output_text.delta","item_id":"ms","delta":"Hi"}`,
		`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"Read"}}`,
		`{"type":"response.function_call_arguments.delta","item_id":"other","delta":"{\"a\":1}"}`)
	same(t, decode(t, responses(""), begun).summary(), "(Hm) | Hi")

	const ended = `{"type":"response.output_item.done","item":`
	o := decode(t, responses(""), begun+events(ended+reasoning+"}", ended+remark+"}", ended+wholeCall+"}", completed)).ok(t)
	same(t, o.summary(), `(Hm) | Hi | a:Read{"a":1}`)
	sameJSON(t, encode(t, responses(""), hello(o.resumed(t))).Get("input.1"), reasoning)
}

func TestResponsesStops(t *testing.T) {
	incomplete := func(reason string) string {
		return `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"` + reason + `"}}}`
	}
	cutCall := at(0, "output_item.added", `"item":{"type":"function_call","call_id":"a","name":"Read","arguments":"{\"x"}`)
	for want, stream := range map[string]string{
		"Hi end_turn":            events(textDelta("Hi"), completed),
		`a:Read{}{"x max_tokens`: events(cutCall, incomplete("max_output_tokens")),
		"Hi refusal":             events(textDelta("Hi"), incomplete("content_filter")),
		"No. refusal":            events(at(0, "refusal.delta", `"delta":"No."`), completed),
	} {
		o := decode(t, responses(""), stream).ok(t)
		same(t, fmt.Sprint(o.summary(), " ", o.reply.Stop), want)
	}
}

func TestResponsesStreamFaults(t *testing.T) {
	failed := func(code string) string {
		return `{"type":"response.failed","response":{"error":{"code":"` + code + `","message":"Why"}}}`
	}
	for _, c := range []struct {
		last, mention string
		kind          provider.ErrorKind
		retry         bool
	}{
		{textDelta("Hi"), "ended before", provider.Network, true},
		{"<p>", "malformed", provider.ServerError, true},
		{`{"type":"response.failed"}`, "gave up", provider.ServerError, true},
		{failed("server_error"), "Why", provider.ServerError, true},
		{failed("rate_limit_exceeded"), "Why", provider.RateLimit, true},
		{failed("insufficient_quota"), "Why", provider.Billing, false},
		{failed("context_length_exceeded"), "Why", provider.Overflow, false},
		{`{"type":"error","code":"invalid_prompt","message":"Why"}`, "Why", provider.InvalidRequest, false},
	} {
		failure(t, decode(t, responses(""), events(created, c.last)).err, c.kind, c.retry, c.mention)
	}
}

func FuzzResponsesStream(f *testing.F) {
	f.Add(fullReply())
	f.Add(events(`{"type":"response.completed","response":{"output":[` + thought + "," + remark + "," + wholeCall + `]}}`))
	f.Add(events(`{"type":"response.reasoning_text.delta","delta":"a"}`, `{"type":"response.output_text.delta","delta":"b"}`, completed))
	f.Add(events(created, `{"type":"error","code":"x"}`))
	fuzzStream(f, responses(""))
}

func BenchmarkResponsesStream(b *testing.B) {
	for _, n := range []int{20_000, 40_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			benchmarkStream(b, responses(""), events(created)+strings.Repeat(events(textDelta("twelve bytes")), n)+events(completed))
		})
	}
}
