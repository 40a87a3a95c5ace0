// Package litellm_test runs skiff through the real LiteLLM proxy, in all three
// protocols. Behind the proxy is a scripted server that refuses what Claude and GPT do.
package litellm_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

// TestLiteLLM takes a minute or two. SKIFF_TEST_LITELLM names the litellm program, which
// `pip install 'litellm[proxy]'` provides.
func TestLiteLLM(t *testing.T) {
	program := os.Getenv("SKIFF_TEST_LITELLM")
	if program == "" {
		t.Skip("set SKIFF_TEST_LITELLM")
	}
	g := startGateway(t, program)
	for _, protocol := range []string{"chat", "responses", "anthropic"} {
		for name, check := range map[string]func(*testing.T, *gateway, string){
			"tool round":       checkToolRound,
			"wrapped overload": checkOverload,
			"missing model":    checkMissingModel,
			"overflow":         checkOverflow,
			"refusal":          checkRefusal,
			"switches":         checkSwitches,
			"GPT":              checkGPT,
		} {
			t.Run(protocol+"/"+name, func(t *testing.T) { check(t, g, protocol) })
		}
	}
	t.Run("chat/refused effort", func(t *testing.T) { checkRefusedEffort(t, g, "chat") })
	t.Run("anthropic/refused upstream", func(t *testing.T) { checkRefusedUpstream(t, g, "anthropic") })
}

func readNote() modeltest.Reply {
	return modeltest.Blocks(modeltest.Think("The note is the place to look."), modeltest.Call("Read", `{"file_path":"note.txt"}`))
}

func checkToolRound(t *testing.T, g *gateway, protocol string) {
	g.play(readNote(), modeltest.Use("Glob", `{"pattern":"*"}`), modeltest.Say("Done."))
	o := g.run(t, protocol, skiff.Options{Model: sonnet, Effort: "high"}).completed(t)
	if len(o.warnings) > 0 {
		t.Errorf("warned %q", o.warnings)
	}
	// The upstream has checked the signature of the thinking.
	last := o.requests[len(o.requests)-1]
	if text := last.Text(); !strings.Contains(text, "NOTE") || !strings.Contains(text, "the place to look") {
		t.Errorf("the last request lacks the result or the thinking: %s", gjson.GetBytes(last.Body, "messages").Raw)
	}
	if got := gjson.GetBytes(last.Body, "[thinking.type,output_config.effort]").Raw; got != `["adaptive","high"]` {
		t.Errorf("the thinking and the effort are %s", got)
	}
	read := 0
	for i, r := range o.requests[1:] {
		read += r.Usage.CacheRead
		if before := o.requests[i].Usage.Prompt(); r.Usage.CacheRead < before {
			t.Errorf("request %d read %d of the %d tokens before it from the cache", i+1, r.Usage.CacheRead, before)
		}
	}
	if got := o.Totals.Models[0].Usage.CacheRead; got != read {
		t.Errorf("counted %d tokens from the cache, not %d", got, read)
	}
	want := provider.Lookup("claude-sonnet-4-6").Cost(o.Totals.Models[0].Usage).USD
	if cost := o.Totals.Cost; cost.Unknown || math.Abs(cost.USD-want) > 1e-6 {
		t.Errorf("the cost is %+v, not %v", cost, want)
	}
}

func checkRefusedEffort(t *testing.T, g *gateway, protocol string) {
	g.play(readNote(), modeltest.Say("Done."))
	o := g.run(t, protocol, skiff.Options{Model: plain, Effort: "high"}).completed(t)
	if len(o.warnings) != 1 || !strings.Contains(o.warnings[0], "reasoning_effort") {
		t.Errorf("warned %q", o.warnings)
	}
}

func checkRefusedUpstream(t *testing.T, g *gateway, protocol string) {
	g.answer(func(r *modeltest.Request) modeltest.Reply {
		if gjson.GetBytes(r.Body, "tools.0.eager_input_streaming").Bool() {
			return modeltest.Fail(400, "invalid_request_error", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted")
		}
		return modeltest.Say("Done.")
	})
	o := g.run(t, protocol, skiff.Options{Model: sonnet}).completed(t)
	if len(o.requests) != 2 || len(o.warnings) != 1 {
		t.Errorf("%d requests, and the warnings %q", len(o.requests), o.warnings)
	}
}

func checkSwitches(t *testing.T, g *gateway, protocol string) {
	g.play(modeltest.Say("Done."))
	env := []string{"ENABLE_PROMPT_CACHING_1H=1", `CLAUDE_CODE_EXTRA_BODY={"inference_geo":"us"}`}
	body := g.run(t, protocol, skiff.Options{Model: sonnet, Env: env}).completed(t).requests[0].Body
	if geo := gjson.GetBytes(body, "inference_geo").Str; geo != "us" || !strings.Contains(string(body), `"1h"`) {
		t.Errorf("inference_geo is %q, or no marker asks for an hour", geo)
	}
}

func checkOverload(t *testing.T, g *gateway, protocol string) {
	overloaded := modeltest.Fail(529, "overloaded_error", "Overloaded")
	midway := modeltest.Say("Half")
	midway.Fault = modeltest.Overloaded
	g.play(overloaded, midway, overloaded, readNote(), modeltest.Say("Done."))
	o := g.run(t, protocol, skiff.Options{Model: sonnet, FallbackModels: []string{haiku}}).completed(t)
	if got := o.requests[3].Model; got != "claude-haiku-4-5" {
		t.Errorf("the fourth request went to %s", got)
	}
}

func checkMissingModel(t *testing.T, g *gateway, protocol string) {
	g.play(modeltest.Say("Done."))
	g.run(t, protocol, skiff.Options{Model: "missing", FallbackModels: []string{sonnet}}).completed(t)
}

func checkOverflow(t *testing.T, g *gateway, protocol string) {
	const window = 25_000
	reads := 0
	g.answer(func(r *modeltest.Request) modeltest.Reply {
		if tokens := r.Usage.Prompt(); tokens > window {
			return modeltest.Fail(400, "invalid_request_error", fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window))
		}
		reads++
		if reads > 8 {
			return modeltest.Say("Done.")
		}
		return modeltest.Use("Read", fmt.Sprintf(`{"file_path":"long.txt","offset":%d,"limit":500}`, reads*500))
	})
	o := g.run(t, protocol, skiff.Options{Model: sonnet}).completed(t)
	if refused := len(o.requests) - reads; refused != 1 {
		t.Errorf("%d requests overflowed, though the first named the window", refused)
	}
}

func checkRefusal(t *testing.T, g *gateway, protocol string) {
	g.play(modeltest.Reply{Stop: message.StopRefusal})
	o := g.run(t, protocol, skiff.Options{Model: sonnet, FallbackModels: []string{haiku}})
	if o.Ending != message.Refusal || len(o.requests) != 1 {
		t.Errorf("ended as %s, after %d requests", o.Ending, len(o.requests))
	}
}

func checkGPT(t *testing.T, g *gateway, protocol string) {
	g.play(readNote(), modeltest.Say("Done."))
	o := g.run(t, protocol, skiff.Options{Model: gpt, Effort: "high"}).completed(t)
	last := o.requests[len(o.requests)-1]
	if effort := gjson.GetBytes(last.Body, "reasoning.effort").Str; effort != "high" || !strings.Contains(last.Text(), "NOTE") {
		t.Errorf("the last request has the effort %q, and the results %v", effort, last.Results())
	}
}
