package openai_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/openai"
)

const done = "[DONE]"

func delta(fields string) string {
	return `{"id":"c1","model":"real","choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`
}

func says(text string) string { return delta(`"content":` + quote(text)) }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

// piece is a fragment of a call. An index below 0 is left out.
func piece(index int, id, name, arguments string) string {
	place := ""
	if index >= 0 {
		place = fmt.Sprintf(`"index":%d,`, index)
	}
	return delta(fmt.Sprintf(`"tool_calls":[{%s"id":%q,"function":{"name":%q,"arguments":%s}}]`, place, id, name, quote(arguments)))
}

// spelled is a whole reply whose text comes in pieces of a size.
func spelled(text string, size int) string {
	var data []string
	for runes := range slices.Chunk([]rune(text), size) {
		data = append(data, says(string(runes)))
	}
	return events(append(data, finish("stop"), done)...)
}

func TestChatDeltas(t *testing.T) {
	stream := events(`{"choices":[],"prompt_filter_results":[]}`, delta(`"role":"assistant","content":null`), says("Hi"), says(" you"),
		piece(0, "a", "Read", ""), piece(0, "", "", `{"a"`), piece(0, "", "", `:1}`), finish("tool_calls"),
		`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":7}}`, done)
	reply := message.Reply{ID: "c1", Model: "real", Provider: "test"}
	whole := reply
	whole.Stop, whole.Usage = message.StopToolUse, message.Usage{Input: 9, Output: 7}
	for _, stream := range []string{
		stream,
		strings.ReplaceAll(stream, "\n", "\r\n"),
		strings.ReplaceAll(stream, "data: ", ": OPENROUTER PROCESSING\n\ndata:"),
		strings.TrimSpace(strings.TrimSuffix(stream, events(done))),
	} {
		same(t, decode(t, chat(""), stream).ok(t).deltas, []message.Delta{
			{Type: message.ReplyStart, Reply: &reply},
			{Type: message.BlockStart, Block: &message.Block{Type: message.TextBlock}},
			{Type: message.BlockText, Text: "Hi"},
			{Type: message.BlockText, Text: " you"},
			{Type: message.BlockEnd, Block: new(message.Text("Hi you"))},
			{Type: message.BlockStart, Index: 1, Block: &message.Block{Type: message.ToolUseBlock, CallID: "a", Name: "Read"}},
			{Type: message.BlockText, Index: 1, Text: `{"a"`},
			{Type: message.BlockText, Index: 1, Text: `:1}`},
			{Type: message.BlockEnd, Index: 1, Block: new(call("a", `{"a":1}`))},
			{Type: message.ReplyEnd, Reply: &whole},
		})
	}
}

func TestLooseCallsAreAssembledOnce(t *testing.T) {
	const x, y = `{"x":"}"}`, `{"y":2}`
	const one, two = `a:Read` + x, `a:Read` + x + ` | b:Read` + y
	for name, c := range map[string]struct {
		want   string
		chunks []string
	}{
		"no index":              {two, []string{piece(-1, "a", "Read", x[:7]), piece(-1, "", "", x[7:]), piece(-1, "b", "Read", y)}},
		"index always 0":        {two, []string{piece(0, "a", "Read", x), piece(0, "b", "Read", ""), piece(0, "", "", y)}},
		"interleaved":           {two, []string{piece(0, "a", "Read", x[:3]), piece(1, "b", "Read", y[:3]), piece(0, "", "", x[3:]), piece(1, "", "", y[3:])}},
		"opened together":       {two, []string{piece(0, "a", "Read", ""), piece(1, "b", "Read", ""), piece(1, "", "", y), piece(0, "", "", x)}},
		"no id":                 {`new:Read` + x + ` | new:Read` + y, []string{piece(0, "", "Read", x), piece(0, "", "Read", y)}},
		"one id twice":          {one + ` | a:Read` + y, []string{piece(0, "a", "Read", x), piece(1, "a", "Read", y)}},
		"one id and one index":  {one + ` | a:Read` + y, []string{piece(0, "a", "Read", x), piece(0, "a", "Read", y)}},
		"id changes":            {one, []string{piece(0, "a", "Read", ""), piece(0, "b", "", x[:7]), piece(0, "c", "", x[7:])}},
		"id changes, no index":  {one, []string{piece(-1, "a", "Read", x[:2]), piece(-1, "b", "", x[2:])}},
		"id changes, with name": {one, []string{piece(0, "a", "Read", x[:7]), piece(0, "b", "Read", x[7:]), piece(0, "c", "Read", "")}},
		"index changes":         {one, []string{piece(0, "a", "Read", x[:2]), piece(1, "", "", x[2:])}},
		"sent again whole":      {one, []string{piece(0, "a", "Read", x[:2]), piece(0, "", "", x[2:]), piece(0, "a", "Read", x)}},
		"name in pieces":        {one, []string{piece(0, "a", "", ""), piece(0, "", "Re", ""), piece(0, "", "ad", x)}},
		"no arguments":          {`a:Read{} | b:List{}`, []string{piece(0, "a", "Read", ""), piece(0, "b", "List", "null")}},
		"bad arguments":         {`a:Read{}[1]`, []string{piece(0, "a", "Read", "[1]")}},
		"arguments an object":   {one, []string{delta(`"tool_calls":[{"id":"a","function":{"name":"Read","arguments":` + x + `}}]`)}},
		"space around":          {two, []string{says("\n"), piece(0, "a", "Read", x), says("\n"), piece(1, "b", "Read", y)}},
		"text inside":           {one + " | Wait.", []string{piece(0, "a", "Read", x[:2]), says("Wait."), piece(0, "", "", x[2:])}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, ending := range [][]string{{finish("tool_calls"), done}, {finish("stop")}, {done}} {
				o := decode(t, chat(""), events(slices.Concat(c.chunks, ending)...)).ok(t)
				same(t, o.summary(), c.want)
				same(t, o.reply.Stop, message.StopToolUse)
			}
		})
	}
}

func TestInterleavedCallsKeepTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var chunks, want, left []string
		for i := range 1 + random.IntN(4) {
			input := fmt.Sprintf(`{"n":{"m":%d},"s":"\\\"}{"}`, i)
			chunks, left = append(chunks, piece(i, fmt.Sprint(i), "Read", "")), append(left, input)
			want = append(want, fmt.Sprint(i, ":Read", input))
		}
		for strings.Join(left, "") != "" {
			i := random.IntN(len(left))
			n := random.IntN(len(left[i]) + 1)
			chunks, left[i] = append(chunks, piece(i, "", "", left[i][:n])), left[i][n:]
		}
		o := ask(t.Context(), t, replaying(t, chat(""), events(append(chunks, done)...), new([]byte)), hello())
		same(t, o.ok(t).summary(), strings.Join(want, " | "))
	}
}

func TestChatStops(t *testing.T) {
	for want, chunks := range map[message.StopReason][]string{
		message.StopEndTurn:   {says("Hi"), finish("eos")},
		message.StopMaxTokens: {piece(0, "a", "Read", `{"x`), finish("length")},
		message.StopRefusal:   {says("Hi"), finish("content_filter")},
	} {
		same(t, decode(t, chat(""), events(chunks...)).ok(t).reply.Stop, want)
	}
	o := decode(t, chat(""), events(delta(`"refusal":"No."`), finish("stop"))).ok(t)
	same(t, fmt.Sprint(o.summary(), " ", o.reply.Stop), "No. refusal")
}

func TestUsageDoesNotOverlap(t *testing.T) {
	for usage, want := range map[string]message.Usage{
		`null`: {},
		`{"prompt_tokens":100,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}`: {Input: 10, Output: 5, CacheRead: 60, CacheWrite: 30},
		`{"prompt_tokens":100,"completion_tokens":5,"prompt_cache_hit_tokens":64,"prompt_tokens_details":null}`:            {Input: 36, Output: 5, CacheRead: 64},
		`{"prompt_tokens":100,"completion_tokens":5,"total_tokens":155}`:                                                   {Input: 100, Output: 55},
		`{"prompt_tokens":10,"completion_tokens":-1,"prompt_tokens_details":{"cached_tokens":60}}`:                         {CacheRead: 10},
	} {
		same(t, decode(t, chat(""), events(says("Hi"), finish("stop"), `{"usage":`+usage+`}`, done)).ok(t).reply.Usage, want)
	}
}

func TestThinkTags(t *testing.T) {
	for text, want := range map[string]string{
		"\n<think>a < b</think>\n\nYes </think>": "(a < b) | Yes </think>",
		"<think>Never done</thi":                 "(Never done</thi)",
		"<think></think>Yes":                     "Yes",
		"Write <think>so</think>":                "Write <think>so</think>",
		"<thinker>":                              "<thinker>",
		`<think>Hm</think> {"name":"Read","arguments":{"a":"é"}}`: `(Hm) | new:Read{"a":"é"}`,
	} {
		for _, size := range []int{1, 3, 1000} {
			same(t, decode(t, chat(""), spelled(text, size)).ok(t).summary(), want)
		}
	}
}

func TestAWholeReplyMayBeACall(t *testing.T) {
	const input = `{"path":"12","limit":5}`
	const object = `{"name": "Read", "arguments": ` + input + `}`
	for _, text := range []string{
		object,
		"\n [" + object + "]\n",
		"```json\r\n" + object + "\r\n```",
		"```\n<tool_call>\n" + object + "\n</tool_call>\n```",
		"<tool_call>" + object,
		"<tools>\n" + object + "\n</tools>",
		`{"name":"Read","parameters":` + input + `}`,
		`{"type":"function","function":{"name":"Read","arguments":` + quote(input) + `}}`,
		"<function=Read>" + input + "</function>",
		"<tool_call><name>Read</name><arguments>" + input + "</arguments></tool_call>",
		"<tool_call>\n<function=Read>\n<parameter=path>\n12\n</parameter>\n<parameter=limit>\n5\n</parameter>\n</function>\n</tool_call>",
		`<function_calls><invoke name="Read"><parameter name="path">12</parameter><parameter name="limit">5</parameter></invoke></function_calls>`,
	} {
		for _, size := range []int{1, 1000} {
			o := decode(t, chat(openai.Ollama), spelled(text, size)).ok(t)
			if got := o.summary(); got != "new:Read"+input || o.reply.Stop != message.StopToolUse {
				t.Errorf("%q gave %q, %s", text, got, o.reply.Stop)
			}
		}
	}
	for _, text := range []string{
		"For example: " + object,
		object + " would do it.",
		object + object,
		"```json\n" + object + "\n```\nLike that.",
		"```python\n" + object + "\n```",
		"<tool_call>" + object + "</tool_call> is the form.",
		"<function=Read><parameter=path>a</parameter></function> or <function=Read><parameter=path>b</parameter></function>",
		`{"name":"Erase","arguments":{}}`,
		`{"name":"Read"}`,
		`{"name":"Read","description":"Reads.","parameters":{}}`,
		`{"name":"Read","arguments":[1]}`,
		"[a link](b)",
		"``",
	} {
		for _, size := range []int{1, 1000} {
			same(t, decode(t, chat(openai.Ollama), spelled(text, size)).ok(t).content, message.Content{message.Text(text)})
		}
	}
	same(t, decode(t, chat(""), events(says(object), finish("length"))).ok(t).summary(), object)
	same(t, decode(t, chat(""), events(says(object), piece(0, "a", "Read", "{}"), done)).ok(t).summary(), object+" | a:Read{}")
	same(t, decode(t, responses(""), events(textDelta(object), completed)).ok(t).summary(), object)
}

func TestProseIsNotHeldBack(t *testing.T) {
	for _, text := range []string{"I", "```go\n", "<summary>", "[x"} {
		o := decode(t, chat(""), events(says(text))) // and then the stream breaks
		same(t, o.deltas[len(o.deltas)-1].Text, text)
		failure(t, o.err, provider.Network, true, "ended before")
	}
}

func TestChatReasoningGoesBack(t *testing.T) {
	const calls = `"tool_calls":[{"id":"a","type":"function","function":{"name":"Read","arguments":"{}"}}]`
	detail := func(fields string) string { return delta(`"reasoning_details":[{` + fields + `}]`) }
	for want, chunks := range map[string][]string{
		`"reasoning_content":"Hm, so"`: {delta(`"reasoning_content":"Hm,","reasoning":"Hm,"`), delta(`"reasoning_content":" so"`)},
		`"reasoning":"Hm"`:             {delta(`"reasoning":"Hm"`)},
		`"reasoning":"Hm","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Hm","signature":"s"},{"type":"reasoning.encrypted","data":"e"}]`: {
			delta(`"reasoning":"Hm"`), detail(`"type":"reasoning.text","index":0,"text":"H","signature":""`),
			detail(`"type":"reasoning.text","index":0,"text":"m"`), detail(`"type":"reasoning.text","index":0,"signature":"s"`),
			detail(`"type":"reasoning.encrypted","data":"e"`),
		},
	} {
		o := decode(t, chat(""), events(append(chunks, piece(0, "a", "Read", "{}"), done)...)).ok(t)
		sameJSON(t, encode(t, chat(""), hello(o.resumed(t))).Get("messages.1"), `{"role":"assistant","content":"",`+want+`,`+calls+`}`)
	}
	bare := hello(assistant(message.Block{Type: message.ThinkingBlock, Text: "Hm", Signature: "not ours"}, call("a", "{}")))
	sameJSON(t, encode(t, chat(""), bare).Get("messages.1"), `{"role":"assistant","content":"",`+calls+`}`)
	sameJSON(t, encode(t, chat(openai.DeepSeek), bare).Get("messages.1"), `{"role":"assistant","content":"","reasoning_content":"",`+calls+`}`)
}

func TestThoughtSignaturesGoBack(t *testing.T) {
	const extra = `"extra_content":{"google":{"thought_signature":"sig"}}`
	const signatures = "messages.1.tool_calls.#.extra_content.google.thought_signature"
	first, second := piece(-1, "", "Read", `{"a":1}`), piece(-1, "", "Read", `{"a":2}`)
	for _, chunks := range [][]string{
		{delta(`"tool_calls":[{` + extra + `,"function":{"name":"Read","arguments":"{}"}}]`), second},
		{first, delta(`"tool_calls":[{` + extra + `}]`), second},
		{delta(`"tool_calls":[{` + extra + `}]`), first, second},
		{first, second, delta(extra)},
	} {
		reply := decode(t, chat(openai.Gemini), events(append(chunks, finish("stop"))...)).ok(t).resumed(t)
		reply.Content[0].CallID = "renamed"
		body := encode(t, chat(openai.Gemini), hello(reply))
		sameJSON(t, body.Get(signatures), `["sig"]`)
		same(t, body.Get("messages.1.tool_calls.#").Int(), 2)
		same(t, body.Get("messages.1.tool_calls.0.extra_content").Exists(), true)
	}
	foreign := hello(assistant(call("a", "{}"), call("b", "{}")))
	sameJSON(t, encode(t, chat(openai.Gemini), foreign).Get(signatures), `["skip_thought_signature_validator"]`)
}

func TestChatStreamFaults(t *testing.T) {
	for _, c := range []struct {
		stream, mention string
		kind            provider.ErrorKind
		retry           bool
	}{
		{"", "ended before", provider.Network, true},
		{events(done), "ended before", provider.Network, true},
		{events(piece(0, "a", "Read", "{}")), "ended before", provider.Network, true},
		{events(says("Hi"), "<p>"), "malformed", provider.ServerError, true},
		{events(says("Hi"), finish("error"), done), "gave up", provider.ServerError, true},
		{events(says("Hi"), `{"error":{"code":429,"message":"Busy"},"choices":[{"finish_reason":"error"}]}`), "Busy", provider.RateLimit, true},
		{events(`{"object":"error","code":400,"message":"Odd"}`), "Odd", provider.InvalidRequest, false},
		{events(`[{"error":{"code":503,"message":"Later"}}]`), "Later", provider.ServerError, true},
		{"event: error\n" + events(`{"message":"request exceeds the available context size"}`), "exceeds", provider.Overflow, false},
		{strings.Repeat(events(says("a"), delta(`"reasoning":"b"`)), 5001), "10000 blocks", provider.ServerError, true},
	} {
		failure(t, decode(t, chat(""), c.stream).err, c.kind, c.retry, c.mention)
	}
}

func FuzzChatStream(f *testing.F) {
	f.Add(events(delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"}]`), says("b"), finish("stop"), `{"usage":{"prompt_tokens":3}}`))
	f.Add(events(piece(0, "a", "Read", "{"), piece(1, "", "Read", "{}"), piece(0, "b", "", "}"), piece(0, "a", "Read", "{}"), done))
	f.Add(events(delta("\"tool_calls\":[{\"extra_content\":{\"google\":{\"thought_signature\":\"s\"}},\"function\":{\"arguments\":{\"a\":\"\xff\"}}}]"), done))
	f.Add(spelled("<think>a</think>```\n<function=Read><parameter=limit>1</parameter></function>```", 30))
	f.Add(spelled(`{"name":"Read","arguments":{}}`, 30))
	f.Add(events(`{"error":{"code":500}}`))
	fuzzStream(f, chat(openai.Gemini))
}

func BenchmarkChatStream(b *testing.B) {
	for _, n := range []int{20_000, 40_000} {
		for _, c := range [][3]string{
			{"text", says("Well"), says("twelve bytes")},
			{"held", says("{"), says("twelve bytes")},
			{"call", piece(0, "a", "Read", `{"a":"`), piece(0, "", "", "twelve bytes")},
		} {
			b.Run(fmt.Sprint(c[0], "/", n), func(b *testing.B) {
				benchmarkStream(b, chat(""), events(c[1])+strings.Repeat(events(c[2]), n)+events(done))
			})
		}
	}
}
