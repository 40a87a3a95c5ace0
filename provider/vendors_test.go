package provider_test

import (
	"testing"
	"time"

	"github.com/skiff/skiff/provider"
)

// An answer is a status, a code and a text.
type answer struct {
	status     int
	code, text string
}

func (a answer) classify() *provider.Error {
	return provider.Classify(provider.Fault{Status: a.status, Code: a.code, Text: a.text})
}

func wantKind(t *testing.T, kind provider.ErrorKind, retryable bool, answers []answer) {
	t.Helper()
	for _, a := range answers {
		if e := a.classify(); e.Kind != kind || e.Retryable != retryable {
			t.Errorf("%+v is %s, retryable %v", a, e.Kind, e.Retryable)
		}
	}
}

func TestPolicyStops(t *testing.T) {
	stops := []answer{
		{0, "bio_policy", "Flagged."},
		{0, "some_later_policy", "Flagged."},
		{403, "misalignment_policy_violation", "Blocked."},
		{0, "image_content_policy_violation", "Invalid image."},
		{0, "invalid_prompt", "Invalid prompt: your prompt was flagged as potentially violating our usage policy."},
		{0, "invalid_prompt", "Invalid prompt: we've limited access to this content for safety reasons."},
		{0, "RECITATION", "Stopped."},
		{400, "content_filter", "The response was filtered."},
		{500, "", "litellm.ContentPolicyViolationError: blocked"},
		{500, "", `APIError - {"error":{"code":"cyber_policy"}}`},
		{403, "", "m requires moderation. Your input was flagged for violence."},
		{403, "", "Content violates usage guidelines."},
		{400, "", "Content Exists Risk"},
		{400, "data_inspection_failed", "Input data may contain inappropriate content."},
		{400, "1301", "System detected potentially unsafe or sensitive content in input or generation."},
		{500, "", "output new_sensitive (1027)"},
	}
	wantKind(t, provider.Refusal, false, stops)
	for _, a := range stops {
		if provider.Classify(provider.Fault{Status: 429, Code: a.code, Text: a.text, Header: header("x-should-retry", "true")}).Retryable {
			t.Errorf("%+v is retried when a gateway advises it", a)
		}
	}
	wantKind(t, provider.Permission, false, []answer{{403, "", "explicit deny in a service control policy"}})
	wantKind(t, provider.InvalidRequest, false, []answer{{400, "", "tools.0.input_schema.properties.retry_policy: bad"}})
}

func TestMoneyThatRanOut(t *testing.T) {
	wantKind(t, provider.Billing, false, []answer{
		{429, "credit_balance_exhausted", ""},
		{0, "project_spend_limit_exceeded", ""},
		{429, "1113", "Insufficient balance or no resource package. Please recharge."},
		{429, "exceeded_current_quota_error", ""},
		{400, "", "Budget has been exceeded! Current cost: 10.1, Max budget: 10"},
	})
	if e := (answer{402, "", "You requested up to 64000 tokens, but can only afford 3100."}).classify(); e.Kind != provider.Billing || e.MaxTokens != 3100 {
		t.Errorf("got %#v", e)
	}
	if !provider.Classify(provider.Fault{Status: 402, Header: header("retry-after", "5")}).Retryable {
		t.Error("credit that is only held back is not waited for")
	}
}

func TestOverloads(t *testing.T) {
	wantKind(t, provider.Overloaded, true, []answer{
		{500, "", `litellm.InternalServerError: AnthropicError - b'{"type":"error","error":{"type":"overloaded_error"}}'`},
		{0, "server_error", "litellm.InternalServerError: AnthropicError - Overloaded"},
		{503, "server_is_overloaded", ""},
		{503, "", "The model is overloaded. Please try again later."},
		{503, "", "This model is currently experiencing high demand."},
		{429, "engine_overloaded_error", ""},
		{498, "", ""},
	})
	wantKind(t, provider.ServerError, true, []answer{{500, "", "error loading model: unknown model architecture"}})
	wantKind(t, provider.InvalidRequest, false, []answer{{400, "", "tools.0: the name overloaded is taken"}})
}

func TestMissingModels(t *testing.T) {
	wantKind(t, provider.UnknownModel, false, []answer{
		{400, "", "/chat/completions: Invalid model name passed in model=m."},
		{401, "", "key not allowed to access model. This key can only access models=['n']"},
		{403, "model_not_found", "Project does not have access to model m"},
		{400, "", "a/m is not a valid model ID"},
		{400, "", "Model Not Exist"},
		{400, "", "Invalid model: m"},
		{400, "", "The provided model identifier is invalid."},
		{403, "", "You don't have access to the model with the specified model ID."},
	})
}

func TestMalformedCalls(t *testing.T) {
	wantKind(t, provider.MalformedCall, true, []answer{
		{400, "tool_use_failed", "Failed to call a function."},
		{500, "", `error parsing tool call: raw='{"content":"the prompt is too long, content_filter'`},
		{500, "", "Failed to parse tool call arguments as JSON: parse error at line 1"},
		{500, "", "Failed to parse input at pos 12: <tool_call>"},
		{424, "", "Model produced invalid sequence as part of ToolUse."},
	})
}

func TestVendorsOverflows(t *testing.T) {
	for text, want := range map[string][3]int{ // tokens, window and max_tokens
		"This model's maximum prompt length is 8000 but the request contains 9000 tokens.":                     {9000, 8000},
		"Prompt contains 9000 tokens and 0 draft tokens, too large for model with 8000 maximum context length": {9000, 8000},
		"Your request exceeded model token limit: 8000 (requested: 9000)":                                      {0, 8000},
		"prompt token count of 9000 exceeds the limit of 8000":                                                 {9000, 8000},
		"The input (9000 tokens) is longer than the model's context length (8000 tokens).":                     {9000, 8000},
		"The decoder prompt (length 9000) is longer than the maximum model length of 8000.":                    {9000, 8000},
		"Range of input length should be [1, 8000]":                                                            {0, 8000},
		"Please reduce the length of the messages. Current length is 9000 while limit is 8000":                 {9000, 8000},
		"Request body too large for m model. Max size: 8000 tokens.":                                           {0, 8000},
		"Input exceeds the model's maximum context length of 131,072 tokens":                                   {0, 131072},
		`upstream said {"message":"prompt is too long: 9000 tokens \u003e 8000 maximum"}`:                      {9000, 8000},
		"Requested token count exceeds the model's maximum context length of 8000 tokens. You requested a total of 9000 tokens: " +
			"5000 tokens from the input messages and 4000 tokens for the completion.": {5000, 8000, 3000},
		"`inputs` tokens + `max_new_tokens` must be <= 8000. Given: 5000 `inputs` tokens and 4000 `max_new_tokens`": {5000, 8000, 3000},
		"invalid params, context window exceeds limit (2013)":                                                       {},
		"Prompt exceeds max length":                                 {},
		"Please reduce the length of the messages or completion.":   {},
		"prompt too long; exceeded max context length by 12 tokens": {},
	} {
		for _, status := range []int{400, 403, 413, 422, 500} {
			e := answer{status, "", text}.classify()
			if got := [3]int{e.Tokens, e.Window, e.MaxTokens}; e.Kind != provider.Overflow || e.Retryable || got != want {
				t.Errorf("%d %q: %s with %v, want %v", status, text, e.Kind, got, want)
			}
		}
	}
	for _, text := range []string{
		"`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model",
		"Range of max_tokens should be [1, 8192]",
		"The maximum tokens you requested exceeds the model limit of 8192.",
	} {
		if e := (answer{400, "", text}).classify(); e.Kind != provider.InvalidRequest || e.MaxTokens != 8192 {
			t.Errorf("%q: %#v", text, e)
		}
	}
	wantKind(t, provider.RateLimit, true, []answer{{429, "", "Too many tokens, please wait before trying again."}})
}

func TestRateLimitsThatNoWaitMends(t *testing.T) {
	for _, status := range []int{0, 413, 429} {
		e := answer{status, "rate_limit_exceeded", "Request too large for m on tokens per minute (TPM): Limit 6000, Requested 6294, please reduce"}.classify()
		if e.Kind != provider.RateLimit || e.Retryable || e.TokenLimit != 6000 || e.Tokens != 6294 {
			t.Errorf("%d: %#v", status, e)
		}
	}
	wantKind(t, provider.RateLimit, false, []answer{
		{429, "", "Quota exceeded for metric: generativelanguage.googleapis.com/free_tier_requests, limit: 0, model: m. Please retry in 9s."},
		{429, "", "Rate limit exceeded: free-models-per-day."},
	})
	wantKind(t, provider.RateLimit, true, []answer{{429, "", "Rate limit reached for m: Limit 6000, Used 5034, Requested 1443."}})
}

func TestAWaitInTheText(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"Limit 500000, Used 490000. Please try again in 4.2s. Visit": 4200 * time.Millisecond,
		"Please try again in 1m30s.":                                 90 * time.Second,
		"Please try again in 2h3m4.5s":                               2*time.Hour + 3*time.Minute + 4500*time.Millisecond,
		"Please try again in 250ms.":                                 250 * time.Millisecond,
		"Please retry after 7 seconds.":                              7 * time.Second,
		"Please wait 1 minute and 5 seconds before retrying.":        65 * time.Second,
		"Please retry in 37.5s.":                                     37500 * time.Millisecond,
		`upstream: {\"retryDelay\": \"12s\"}`:                        12 * time.Second,
		"Try again in 99999999999999999999 hours":                    24 * time.Hour,
		"Try again in 3 months":                                      0,
		"You may send 60 requests in 1 minute. Try again later.":     0,
	} {
		if got := (answer{429, "", text}).classify().RetryAfter; got != want {
			t.Errorf("%q: wait %v, want %v", text, got, want)
		}
	}
	if got := provider.Classify(provider.Fault{Status: 429, Header: header("retry-after", "5"), Text: "try again in 4.2s"}).RetryAfter; got != 5*time.Second {
		t.Errorf("the header gave way to the text: %v", got)
	}
}
