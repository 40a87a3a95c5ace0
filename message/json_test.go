package message_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/message"
)

func blocks() map[string]message.Block {
	result := func(content ...message.Block) message.Block {
		return message.Block{Type: message.ToolResultBlock, CallID: "a", Content: content}
	}
	all := map[string]message.Block{
		`{"type":"text","text":"a < b && é"}`:               message.Text("a < b && é"),
		`{"type":"text","text":""}`:                         message.Text(""),
		`{"type":"thinking","thinking":"","signature":"s"}`: {Type: message.ThinkingBlock, Signature: "s"},

		`{"type":"tool_use","id":"a","name":"N","input":{"z":1.0,"a":"<"}}`:  {Type: message.ToolUseBlock, CallID: "a", Name: "N", Input: json.RawMessage(`{"z":1.0,"a":"<"}`)},
		`{"type":"tool_use","id":"a","name":"N","input":{},"bad_input":"{"}`: {Type: message.ToolUseBlock, CallID: "a", Name: "N", Input: json.RawMessage(`{}`), BadInput: "{"},

		`{"type":"tool_result","tool_use_id":"a","is_error":true}`: {Type: message.ToolResultBlock, CallID: "a", IsError: true},
		`{"type":"tool_result","tool_use_id":"a","content":"<b>"}`: result(message.Text("<b>")),

		`{"type":"tool_result","tool_use_id":"a","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"/w=="}}]}`: result(message.Image("image/png", []byte{0xff})),

		`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"JQ=="}}`: message.PDF([]byte("%")),
	}
	for kind, raw := range map[message.BlockType]string{
		"redacted_thinking": `{"data":"x","type":"redacted_thinking"}`,
		"future":            `{"text":7,"type":"future","content":{"a":1}}`,
		"later":             `{"content":{"a":1},"type":"later"}`,
		"document":          `{"source":{"type":"text","data":"no base64!"},"type":"document"}`,
		"image":             `{"type":"image","source":{"type":"file","file_id":"f"}}`,
	} {
		all[raw] = message.Block{Type: kind, Raw: json.RawMessage(raw)}
	}
	return all
}

func TestBlockJSON(t *testing.T) {
	for text, block := range blocks() {
		if data, err := block.MarshalJSON(); string(data) != text || err != nil {
			t.Errorf("got %s, %v, want %s", data, err, text)
		}
		var got message.Block
		if err := json.Unmarshal([]byte(text), &got); err != nil || !cmp.Equal(block, got) {
			t.Errorf("%s gave %v (-want +got)\n%s", text, err, cmp.Diff(block, got))
		}
	}
	var call message.Block
	if err := json.Unmarshal([]byte(`{"type":"tool_use","input":[1]}`), &call); err != nil || string(call.Input) != "{}" || call.BadInput != "[1]" {
		t.Errorf("a list as input gave %+v, %v", call, err)
	}
	for _, text := range []string{`{}`, `"text"`, `{"type":1}`, `{"type":"text","text":1}`, `{"type":"image","source":{"type":"base64","data":"!"}}`} {
		if err := json.Unmarshal([]byte(text), new(message.Block)); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestEventsSurviveJSON(t *testing.T) {
	usage, cost := message.Usage{Input: 1, Output: 2, CacheWrite: 4, CacheRead: 5, CacheWriteHour: 3}, message.Cost{USD: 0.1, Unknown: true}
	reply := &message.Reply{ID: "r", Model: "m", Stop: message.StopRefusal, Usage: usage, Cost: cost, Passes: []message.Pass{{Usage: usage}}, Duration: 1}
	failure := message.Failure{Text: "Overloaded", Kind: "overloaded", Status: 529}
	for _, event := range []message.Event{
		{Type: message.MessageAdded, Message: &message.Message{Kind: message.Assistant, Time: time.Unix(1e9, 1), Content: message.Content{message.Text("a")}, Reply: reply}},
		{Type: message.MessageAdded, Message: &message.Message{Meta: true, Effects: &message.Effects{Todos: []message.Todo{}}}, Response: json.RawMessage(`[1]`)},
		{Type: message.ReplyStreamed, Delta: &message.Delta{Type: message.BlockEnd, Index: 1, Block: new(message.Text("a"))}},
		{Type: message.RequestRetried, Retry: &message.Retry{Attempt: 1, Delay: time.Second, Cause: failure}},
		{Type: message.CallProgressed, Progress: &message.Progress{CallID: "a", Text: "b"}},
		{Type: message.TurnEnded, Result: &message.Result{
			Ending: message.APIError, Failure: &failure, Denials: []message.Denial{{Tool: "Bash", Input: json.RawMessage(`{}`)}},
			Totals: message.Totals{Cost: cost, Models: []message.ModelTotals{{Model: "m", Usage: usage}}},
		}},
	} {
		data, err := json.Marshal(event)
		if err != nil {
			t.Fatal(err)
		}
		var got message.Event
		if err := json.Unmarshal(data, &got); err != nil || !cmp.Equal(event, got) {
			t.Errorf("%s gave %v (-want +got)\n%s", data, err, cmp.Diff(event, got))
		}
	}
}

func FuzzBlock(f *testing.F) {
	for text := range blocks() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second message.Block
		if json.Unmarshal(data, &first) != nil {
			return
		}
		once, err := first.MarshalJSON()
		if err == nil {
			err = json.Unmarshal(once, &second)
		}
		if err != nil {
			t.Fatalf("%s: %v", once, err)
		}
		if twice, _ := second.MarshalJSON(); string(twice) != string(once) {
			t.Errorf("%s became %s", once, twice)
		}
	})
}
