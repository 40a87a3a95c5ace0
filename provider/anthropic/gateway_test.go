package anthropic_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/anthropic"
)

func TestSwitches(t *testing.T) {
	for _, c := range []struct {
		change     func(*provider.Model)
		path, want string
	}{
		{func(*provider.Model) {}, "tools.0.eager_input_streaming", "true"},
		{func(m *provider.Model) { m.BuffersInput = true }, "tools.0.eager_input_streaming", ""},
		{func(m *provider.Model) { m.Family = provider.DeepSeek }, "tools.0.eager_input_streaming", ""},
		{func(m *provider.Model) { m.NoExperiments = true }, "[tools.0.eager_input_streaming,output_config]", `[{"effort":"low"}]`},
		{func(m *provider.Model) { m.Caching = provider.CacheOff }, "@dig:cache_control", "[]"},
		{func(m *provider.Model) { m.Caching = provider.CacheHour }, "@dig:ttl", `["1h","1h"]`},
		{func(m *provider.Model) { m.Thinking = nil }, "thinking", ""},
		{
			func(m *provider.Model) {
				m.NoExperiments = true
				m.ExtraBody = []byte(`{"max_tokens":7,"thinking":{"type":"disabled"},"output_config":{"x":1},"a.b":2,"3":4}`)
			},
			`[max_tokens,thinking,output_config,a\.b,3]`, `[7,{"type":"disabled"},{"effort":"low","x":1},2,4]`,
		},
	} {
		req := hello()
		req.Effort = provider.EffortLow
		req.TaskBudget = 50_000
		req.CachePoints = []int{0}
		c.change(&req.Model)
		same(t, gjson.Get(encode(t, req), c.path).Raw, c.want)
	}
}

func invalid(text string) modeltest.Step { return modeltest.Fail(400, "invalid_request_error", text) }

func TestRefusedFieldsAreLeftOutFromThenOn(t *testing.T) {
	s := start(t,
		invalid("tools.0.custom.eager_input_streaming: Extra inputs are not permitted"),
		invalid("Unexpected value(s) `old-beta` for the `anthropic-beta` header."),
		invalid("system.0.cache_control.ephemeral.ttl: Extra inputs are not permitted"),
		invalid("adaptive thinking is not supported on this model"),
		modeltest.Say("One"), modeltest.Say("Two"))
	p := connect(t, s)
	req := hello()
	req.Model = provider.Lookup("claude-sonnet-4-6")
	req.Model.Caching = provider.CacheHour
	req.Model.Betas = []string{"new-beta", "old-beta"}
	warnings := 0
	req.Warn = func(string) { warnings++ }
	ask(t.Context(), p, req).ok(t)
	ask(t.Context(), p, req).ok(t)
	last := s.Requests()[5]
	same(t, gjson.GetBytes(last.Body, "[tools.0.eager_input_streaming,system.0.cache_control,thinking.type]").Raw, `[{"type":"ephemeral"},"enabled"]`)
	same(t, last.Header.Get("Anthropic-Beta"), "new-beta")
	same(t, warnings, 1)
}

func TestThinkingThatAGatewayTranslatesIsDroppedAfterTheEffort(t *testing.T) {
	refusal := invalid("litellm.UnsupportedParamsError: gpt-4o doesn't support `reasoning.effort`")
	s := start(t, refusal, refusal, modeltest.Say("Hi"))
	req := hello()
	req.Effort = provider.EffortHigh
	ask(t.Context(), connect(t, s), req).ok(t)
	for i, want := range []string{`["adaptive","high"]`, `["adaptive"]`, `[]`} {
		same(t, gjson.GetBytes(s.Requests()[i].Body, "[thinking.type,output_config.effort]").Raw, want)
	}
}

func TestTheUsersOwnFieldIsNeverDropped(t *testing.T) {
	s := start(t, invalid("inference_geo: Extra inputs are not permitted"))
	req := hello()
	req.Model.ExtraBody = []byte(`{"inference_geo":"us"}`)
	ask(t.Context(), connect(t, s), req).failed(t, provider.InvalidRequest, false, "inference_geo")
	same(t, len(s.Requests()), 1)
}

// replying returns a provider whose server answers with this header and body.
func replying(t *testing.T, header http.Header, body string) *anthropic.Provider {
	return open(t, anthropic.Config{APIKey: "key", Client: &http.Client{Transport: roundTrip(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
	})}})
}

// streamOf returns a reply with the given events between its start and its stop.
func streamOf(events ...string) string {
	return "data: {\"type\":\"message_start\"}\n\ndata: " + strings.Join(events, "\n\ndata: ") + "\n\ndata: {\"type\":\"message_stop\"}\n\n"
}

func TestAStatedCost(t *testing.T) {
	for _, c := range []struct {
		header, usage string
		want          *float64
	}{
		{"", `{}`, nil},
		{"0.0", `{"cost":"much"}`, nil},
		{"NaN", `{"cost":-1}`, nil},
		{"0.5", `{}`, new(0.5)},
		{"", `{"cost":0}`, nil},
		{"", `{"cost":0,"is_byok":false}`, new(0.0)},
		{"0.5", `{"cost":0.125}`, new(0.125)},
		{"", `{"cost_in_usd_ticks":5000000000}`, new(0.5)},
		{"", `{"cost":0.25,"is_byok":true}`, nil},
		{"", `{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}}`, new(5.25)},
	} {
		body := streamOf(`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":` + c.usage + `}`)
		p := replying(t, http.Header{"X-Litellm-Response-Cost": {c.header}}, body)
		same(t, ask(t.Context(), p, hello()).ok(t).reply.Charge, c.want)
	}
}

func TestLiteLLMsCostOfTheOutputAloneIsNotTheCost(t *testing.T) {
	for usage, want := range map[string]*float64{
		`{"output_tokens":9,"cost":0.5}`:                  nil,
		`{"input_tokens":0,"output_tokens":9,"cost":0.5}`: new(0.5),
	} {
		p := replying(t, http.Header{"X-Litellm-Version": {"1"}}, streamOf(`{"type":"message_delta","usage":`+usage+`}`))
		same(t, ask(t.Context(), p, hello()).ok(t).reply.Charge, want)
	}
}

func TestCacheWritesAreAsAskedUnlessTheServerDividesThem(t *testing.T) {
	for _, c := range []struct {
		caching  provider.Caching
		division string
		wantHour int
	}{
		{"", `null`, 0},
		{provider.CacheHour, `null`, 90},
		{provider.CacheHour, `{"ephemeral_5m_input_tokens":0,"ephemeral_1h_input_tokens":0}`, 90},
		{provider.CacheHour, `{"ephemeral_5m_input_tokens":90}`, 0},
		{provider.CacheHour, `{"ephemeral_5m_input_tokens":60,"ephemeral_1h_input_tokens":30}`, 30},
	} {
		req := hello()
		req.Model.Caching = c.caching
		body := streamOf(`{"type":"message_delta","usage":{"cache_creation_input_tokens":90,"cache_creation":` + c.division + `}}`)
		same(t, ask(t.Context(), replying(t, nil, body), req).ok(t).reply.Usage.CacheWriteHour, c.wantHour)
	}
}

func TestEagerInputThatIsNotJSONIsKeptAsBad(t *testing.T) {
	for stop, input := range map[string]string{"max_tokens": `{\"path\": \"a`, "tool_use": `{\"path\": a.go}`} {
		body := streamOf(
			`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"c","name":"Read","input":{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"`+input+`"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"`+stop+`"}}`)
		got := ask(t.Context(), replying(t, nil, body), hello()).ok(t)
		same(t, got.reply.Stop, message.StopReason(stop))
		same(t, []string{string(got.content[0].Input), got.content[0].BadInput}, []string{"{}", strings.ReplaceAll(input, `\`, "")})
	}
}

func TestDescribe(t *testing.T) {
	for list, want := range map[string]provider.Model{
		`{"data":[{"id":"other","max_tokens":1},{"id":"m","max_input_tokens":500000,"max_tokens":64000,"capabilities":{"image_input":{"supported":false},
		"effort":{"supported":true,"low":{"supported":true},"xhigh":null,"max":{"supported":true}},
		"thinking":{"types":{"adaptive":{"supported":true},"enabled":{"supported":false}}}}}]}`: {
			ID: "m", Window: 500_000, MaxOutput: 64_000, NoImages: true, Efforts: []provider.Effort{"low", "max"}, Thinking: []string{"adaptive"},
		},
		`{"data":[{"id":"m","max_input_tokens":128000,"max_output_tokens":8000,"capabilities":["tools"]}]}`: {ID: "m", Window: 128_000, MaxOutput: 8000},
		`{"data":[{"id":"m","max_input_tokens":-1,"capabilities":null}]}`:                                   {ID: "m"},
		`<html>`: {ID: "m"},
	} {
		got, err := replying(t, nil, list).Describe(t.Context(), "m")
		same(t, err, nil)
		same(t, got, want)
	}
}
