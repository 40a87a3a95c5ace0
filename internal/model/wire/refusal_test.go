package wire_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/model/wire"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

var optionalFields = []string{"thinking", "display", "cache_control", "ttl", "reasoning_effort", "stream_options", "some-beta-2026-01-01"}

// A server answers with its error for as long as it is sent the field that it refuses.
type server struct {
	refuses, text string
	status        int
	requests      [][]string
}

func (s *server) attempt(optional *wire.Optional, yield func(message.Delta) bool) error {
	sent := []string{"inference_geo"}
	for _, name := range optionalFields {
		if optional.Allow(name) {
			sent = append(sent, name)
		}
	}
	s.requests = append(s.requests, sent)
	if slices.Contains(sent, s.refuses) {
		return provider.Classify(provider.Fault{Status: s.status, Text: s.text})
	}
	yield(message.Delta{Type: message.ReplyEnd})
	return nil
}

func accept(message.Delta) bool { return true }

func TestARefusedFieldIsDroppedAndRemembered(t *testing.T) {
	for _, s := range []*server{
		{refuses: "display", status: 400, text: "thinking.adaptive.display: Extra inputs are not permitted"},
		{refuses: "display", status: 400, text: "Unknown parameter: 'thinking.display'."},
		{refuses: "ttl", status: 400, text: "system.0.cache_control.ephemeral.ttl: Extra inputs are not permitted"},
		{refuses: "cache_control", status: 400, text: "Malformed input request: #/system/0: extraneous key [cache_control] is not permitted"},
		{refuses: "cache_control", status: 400, text: `Invalid JSON payload received. Unknown name "cache_control" at 'messages[0]': Cannot find field.`},
		{refuses: "reasoning_effort", status: 400, text: "Unrecognized request argument supplied: reasoning_effort"},
		{refuses: "reasoning_effort", status: 400, text: "Model m does not support parameter reasoningEffort."},
		{refuses: "thinking", status: 500, text: "litellm.UnsupportedParamsError: openai does not support parameters: ['thinking'], for model=m"},
		{refuses: "stream_options", status: 422, text: `{"type":"extra_forbidden","loc":["body","stream_options"],"input":{"thinking":{}}}`},
		{refuses: "some-beta-2026-01-01", status: 400, text: "Unexpected value(s) `some-beta-2026-01-01` for the `anthropic-beta` header."},
	} {
		var refusals wire.Refusals
		var warnings []string
		req := &provider.Request{Model: provider.Model{ID: "m"}, Warn: func(text string) { warnings = append(warnings, text) }}
		for range 2 {
			if err := refusals.Send(req, accept, s.attempt); err != nil {
				t.Fatal(err)
			}
		}
		if len(s.requests) != 3 || len(s.requests[2]) != len(s.requests[0])-1 {
			t.Errorf("%s: sent %q", s.text, s.requests)
		}
		if len(warnings) != 1 || !strings.Contains(warnings[0], s.refuses) {
			t.Errorf("%s: warned %q", s.text, warnings)
		}

		s.requests = nil
		_ = refusals.Send(&provider.Request{Model: provider.Model{ID: "other"}}, accept, s.attempt)
		if !slices.Contains(s.requests[0], s.refuses) {
			t.Errorf("%s: another model lost the field too", s.text)
		}
	}
}

func TestOtherErrorsChangeNothing(t *testing.T) {
	for _, c := range []struct {
		status   int
		text     string
		requests int
	}{
		{400, "inference_geo: Extra inputs are not permitted", 1},
		{400, "thinking.budget_tokens: Input should be greater than or equal to 1024", 1},
		{400, "the model claude-thinking is not supported", 1},
		{503, "thinking is not available just now", 1},
		{403, "thinking is not allowed for this key", 1},
		{400, "inference_geo is not supported, with or without thinking", 2},
	} {
		var refusals wire.Refusals
		s := &server{refuses: "inference_geo", status: c.status, text: c.text}
		req := &provider.Request{Warn: func(text string) { t.Errorf("%s: warned %q", c.text, text) }}
		for range 2 {
			if refusals.Send(req, accept, s.attempt) == nil {
				t.Errorf("%s: no error", c.text)
			}
		}
		if len(s.requests) != 2*c.requests {
			t.Errorf("%s: sent %q", c.text, s.requests)
		}
	}
}

func TestAReplyThatHasBegunIsNotSentForAgain(t *testing.T) {
	attempts := 0
	err := new(wire.Refusals).Send(&provider.Request{}, accept, func(optional *wire.Optional, yield func(message.Delta) bool) error {
		attempts++
		optional.Allow("thinking")
		yield(message.Delta{Type: message.ReplyStart})
		return provider.Classify(provider.Fault{Status: 400, Text: "thinking is not supported"})
	})
	if err == nil || attempts != 1 {
		t.Errorf("%d attempts, and %v", attempts, err)
	}
}

func TestARefusedEffortIsLoweredBeforeItIsDropped(t *testing.T) {
	req := &provider.Request{Model: provider.Lookup("opus")}
	for _, takes := range []provider.Effort{"xhigh", "high", ""} {
		var last provider.Effort
		err := new(wire.Refusals).Send(req, accept, func(optional *wire.Optional, _ func(message.Delta) bool) error {
			last = optional.Effort(req.Model, provider.EffortMax, "effort")
			if last == takes {
				return nil
			}
			return provider.Classify(provider.Fault{Status: 400, Text: "This model does not support effort level '" + string(last) + "'."})
		})
		if err != nil {
			t.Errorf("a server that takes %q was last sent %q: %v", takes, last, err)
		}
	}
}
