// Package sdkcheck_test compares skiff's requests and modeltest's streams with
// the types of OpenAI's own SDK. It is a module apart because that SDK is slow to
// compile. The tests in provider/conformance keep its files up to date.
package sdkcheck_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
)

func TestChatRequest(t *testing.T) {
	want := request(t, "chat")
	for _, m := range want["messages"].([]any) {
		delete(m.(map[string]any), "reasoning_content") // goes only to a server that sent it
	}
	same(t, through[openai.ChatCompletionNewParams](t, want), want)
}

func TestResponsesRequest(t *testing.T) {
	want := request(t, "responses")
	for _, item := range want["input"].([]any) {
		// Three types of item are called "message", and the SDK reads each as the first.
		if item.(map[string]any)["role"] == "assistant" {
			same(t, through[responses.ResponseOutputMessageParam](t, item), item)
			item.(map[string]any)["content"] = "checked"
		}
	}
	same(t, through[responses.ResponseNewParams](t, want), want)
}

// The checks above would prove nothing if the SDK kept what it does not know.
func TestUnknownKeysAreLost(t *testing.T) {
	in := map[string]any{"modle": "m", "input": []any{map[string]any{"type": "function_call", "callid": "c", "call_id": "", "name": "n", "arguments": ""}}}
	want := map[string]any{"input": []any{map[string]any{"type": "function_call", "call_id": "", "name": "n", "arguments": ""}}}
	same(t, through[responses.ResponseNewParams](t, in), want)
}

var (
	wantCalls = []string{`Read {"path":"notes/harbour.txt"}`, `Read {"path":"chart.gif"}`}
	wantUsage = []int64{4310, 300, 4000, 20}
)

const wantText = "I will read the two files."

func TestChatStream(t *testing.T) {
	var whole openai.ChatCompletionAccumulator
	var usage openai.CompletionUsage
	for _, chunk := range events[openai.ChatCompletionChunk](t, "chat") {
		checkKnown(t, reflect.ValueOf(chunk))
		same(t, whole.AddChunk(chunk), true)
		usage = chunk.Usage
	}
	var calls []string
	for _, call := range whole.Choices[0].Message.ToolCalls {
		calls = append(calls, call.Function.Name+" "+call.Function.Arguments)
	}
	same(t, calls, wantCalls)
	same(t, whole.Choices[0].Message.Content, wantText)
	same(t, whole.Choices[0].FinishReason, "tool_calls")
	same(t, []int64{usage.PromptTokens, usage.PromptTokensDetails.CachedTokens, usage.PromptTokensDetails.CacheWriteTokens, usage.CompletionTokens}, wantUsage)
}

func TestResponsesStream(t *testing.T) {
	var whole responses.Response
	for _, event := range events[responses.ResponseStreamEventUnion](t, "responses") {
		if event.AsAny() == nil {
			t.Fatalf("the SDK has no event %q", event.Type)
		}
		checkKnown(t, reflect.ValueOf(event.AsAny()))
		whole = event.Response
	}
	var calls []string
	for _, item := range whole.Output {
		checkKnown(t, reflect.ValueOf(item.AsAny()))
		if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
			calls = append(calls, call.Name+" "+call.Arguments)
		}
	}
	same(t, calls, wantCalls)
	same(t, whole.OutputText(), wantText)
	same(t, whole.Output[0].AsReasoning().Summary[0].Text, "Both files matter.")
	u := whole.Usage
	same(t, []int64{u.InputTokens, u.InputTokensDetails.CachedTokens, u.InputTokensDetails.CacheWriteTokens, u.OutputTokens}, wantUsage)
}

// checkKnown reports the keys for which the SDK had no field.
func checkKnown(t *testing.T, v reflect.Value) {
	t.Helper()
	switch v.Kind() {
	case reflect.Slice:
		for _, element := range v.Seq2() {
			checkKnown(t, element)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "ExtraFields" {
				checkKnown(t, value)
				continue
			}
			for _, key := range value.MapKeys() {
				if key.String() != "reasoning_content" { // which other servers add
					t.Errorf("the SDK has no field %q", key)
				}
			}
		}
	default:
	}
}

// request returns a request without "stream", which the SDK adds as it sends.
func request(t *testing.T, protocol string) (body map[string]any) {
	check(t, json.Unmarshal(golden(t, protocol+".request.json"), &body))
	same(t, body["stream"], true)
	delete(body, "stream")
	return body
}

// through returns what is left of a value once the SDK has held it as a T.
func through[T any](t *testing.T, value any) (left any) {
	t.Helper()
	convert := func(from, to any) {
		data, err := json.Marshal(from)
		check(t, err)
		check(t, json.Unmarshal(data, to))
	}
	var held T
	convert(value, &held)
	convert(held, &left)
	return left
}

func events[T any](t *testing.T, protocol string) (all []T) {
	body := io.NopCloser(bytes.NewReader(golden(t, protocol+".stream.txt")))
	stream := ssestream.NewStream[T](ssestream.NewDecoder(&http.Response{Body: body}), nil)
	for stream.Next() {
		all = append(all, stream.Current())
	}
	check(t, stream.Err())
	return all
}

func golden(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join("..", "..", "conformance", "testdata", name))
	check(t, err)
	return data
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
