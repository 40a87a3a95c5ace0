package conformance_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

func TestText(t *testing.T) {
	const text = "  Grüße, 世界 🚣\r\n\ndata: [DONE]\n\"<b>\\ \u2028 "
	each(t, script(modeltest.Say(text), modeltest.Say("Yes.")), func(t *trial) {
		content, reply := t.ask()
		same(t.T, "content", content, message.Content{message.Text(text)})
		same(t.T, "origin", []string{reply.Provider, reply.Model}, []string{t.provider.Name(), t.req.Model.ID})

		t.say(message.Text(text))
		t.ask()
		got := t.received()
		same(t.T, "prompt", got.Text(), strings.Join([]string{"Be brief.", "Hello", text, text}, "\n"))
		same(t.T, "tools", got.Tools, t.req.Tools)
		same(t.T, "limit", got.MaxTokens, t.req.MaxTokens)
	})
}

func TestParallelCalls(t *testing.T) {
	inputs := []string{`{"path":"a long name that takes several deltas"}`, `{}`, `{"n":12345678901234567890}`}
	calls := modeltest.Blocks(message.Text("Reading."), modeltest.Call("Read", inputs[0]), modeltest.Call("Read", nil), modeltest.Call("Read", inputs[2]))
	each(t, script(calls, modeltest.Say("Done.")), func(t *trial) {
		content, reply := t.ask()
		same(t.T, "stop", reply.Stop, message.StopToolUse)
		same(t.T, "text", content.Text(), "Reading.")
		var got []string
		var results []message.Block
		for i, call := range content.Calls() {
			got = append(got, string(call.Input))
			results = append(results, resultOf(call, message.Text(fmt.Sprint("result ", i))))
			t.say(results[i])
		}
		same(t.T, "inputs", got, inputs)
		t.say(message.Text("A reminder."))
		t.ask()
		same(t.T, "calls", t.receivedBlocks(message.ToolUseBlock), content.Calls())
		same(t.T, "results", t.received().Results(), results)
	})
}

func TestBadJSON(t *testing.T) {
	for _, input := range []string{`{"path": "a`, `[1]`} {
		each(t, script(modeltest.Use("Read", input), modeltest.Say("Sorry.")), func(t *trial) {
			content, _ := t.ask()
			call := content.Calls()[0]
			same(t.T, "call", []string{call.BadInput, string(call.Input)}, []string{input, "{}"})
			result := resultOf(call, message.Text("That is not JSON."))
			result.IsError = true
			t.say(result)
			t.ask()
			same(t.T, "input sent back", string(t.receivedBlocks(message.ToolUseBlock)[0].Input), "{}")
		})
	}
}

func TestThinkingGoesBack(t *testing.T) {
	const thought = "The file will say what is wrong."
	each(t, script(modeltest.Blocks(modeltest.Think(thought), modeltest.Call("Read", nil)), modeltest.Say("Done.")), func(t *trial) {
		content, _ := t.ask()
		same(t.T, "thought", []string{string(content[0].Type), content[0].Text}, []string{"thinking", thought})
		t.say(resultOf(content[1], message.Text("It is fine.")))
		t.ask()
		if back := t.receivedBlocks(message.ThinkingBlock); len(back) != 1 || back[0].Text != thought {
			t.Errorf("sent back %+v", back)
		}
	})
}

func TestImages(t *testing.T) {
	picture := func(side int) message.Block {
		var data bytes.Buffer
		check(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, side, side))))
		return message.Image("image/png", data.Bytes())
	}
	pasted, read := picture(1), picture(2)
	each(t, script(modeltest.Blocks(modeltest.Call("Read", nil), modeltest.Call("Read", nil)), modeltest.Say("Grey.")), func(t *trial) {
		t.say(pasted)
		calls, _ := t.ask()
		t.say(resultOf(calls[0], read))
		t.say(resultOf(calls[1], message.Text("No picture.")))
		t.ask()
		same(t.T, "images", t.receivedBlocks(message.ImageBlock), []message.Block{pasted, read})
	})
}

func TestUsage(t *testing.T) {
	want := message.Usage{Input: 11, Output: 22, CacheRead: 3300, CacheWrite: 440}
	each(t, script(modeltest.Reply{Content: message.Content{message.Text("Hi.")}, Usage: &want}), func(t *trial) {
		_, reply := t.ask()
		same(t.T, "usage", reply.Usage, want)
	})
}

func TestPrefixIsCached(t *testing.T) {
	each(t, script(modeltest.Forever(modeltest.Say("Noted."))), func(t *trial) {
		t.say(message.Text(strings.Repeat("word ", 4000)))
		t.req.CachePoints = []int{1}
		_, first := t.ask()
		t.say(message.Text("And more."))
		t.req.CachePoints = []int{3}
		_, second := t.ask()
		if first.Usage.CacheRead != 0 || second.Usage.CacheRead < first.Usage.Prompt()*95/100 {
			t.Errorf("%+v was followed by %+v", first.Usage, second.Usage)
		}
	})
}

func TestStopReasons(t *testing.T) {
	for _, stop := range []message.StopReason{message.StopEndTurn, message.StopMaxTokens, message.StopRefusal} {
		each(t, script(modeltest.Reply{Content: message.Content{message.Text("So far")}, Stop: stop}), func(t *trial) {
			_, reply := t.ask()
			same(t.T, "stop", reply.Stop, stop)
		})
	}
}

func TestCutCallIsNotAWholeReply(t *testing.T) {
	each(t, script(modeltest.Reply{Content: message.Content{modeltest.Call("Read", `{"pa`)}, Stop: message.StopMaxTokens}), func(t *trial) {
		_, reply := t.ask()
		same(t.T, "stop", reply.Stop, message.StopMaxTokens)
	})
}

func TestEmptyReply(t *testing.T) {
	each(t, script(modeltest.Reply{}), func(t *trial) {
		content, reply := t.ask()
		same(t.T, "content", content, nil)
		same(t.T, "stop", reply.Stop, message.StopEndTurn)
	})
}

func broken(fault modeltest.Fault) modeltest.Reply {
	return modeltest.Reply{Content: message.Content{message.Text("A reply that goes only so far"), modeltest.Call("Read", nil)}, Fault: fault}
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		reply     modeltest.Reply
		kind      provider.ErrorKind
		retryable bool
	}{
		"400":        {modeltest.Fail(400, "invalid_request_error", "No.\nNot that."), provider.InvalidRequest, false},
		"402":        {modeltest.Fail(402, "billing_error", "Pay first."), provider.Billing, false},
		"403":        {modeltest.Fail(403, "permission_error", "Not for you."), provider.Permission, false},
		"404":        {modeltest.Fail(404, "not_found_error", "The model does not exist."), provider.UnknownModel, false},
		"413":        {modeltest.Fail(413, "request_too_large", "Too many bytes."), provider.BodyTooLarge, false},
		"429":        {modeltest.Fail(429, "rate_limit_error", "Slow down."), provider.RateLimit, true},
		"500":        {modeltest.Fail(500, "api_error", "Oops."), provider.ServerError, true},
		"529":        {modeltest.Fail(529, "overloaded_error", "Overloaded"), provider.Overloaded, true},
		"cut":        {broken(modeltest.Cut), provider.Network, true},
		"early end":  {broken(modeltest.EarlyEOF), provider.Network, true},
		"stall":      {broken(modeltest.Stall), provider.Timeout, true},
		"overloaded": {broken(modeltest.Overloaded), provider.Overloaded, true},
		"no answer":  {modeltest.Reply{Delay: time.Hour}, provider.Timeout, true},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, script(c.reply), func(t *trial) {
				if e := t.fault(); e.Kind != c.kind || e.Retryable != c.retryable {
					t.Errorf("got %q (retryable: %t), want %s (%t)", e, e.Retryable, c.kind, c.retryable)
				}
				same(t.T, "attempts", len(t.server.Requests()), 1)
			})
		})
	}
}

func TestRetryAfter(t *testing.T) {
	limited := modeltest.Fail(429, "rate_limit_error", "Slow down.")
	limited.Header = http.Header{"Retry-After": {"7"}}
	each(t, script(limited), func(t *trial) { same(t.T, "wait", t.fault().RetryAfter, 7*time.Second) })
}

func TestOverflow(t *testing.T) {
	each(t, modeltest.Config{Window: 1000}, func(t *trial) {
		t.say(message.Text(strings.Repeat("word ", 1000)))
		e := t.fault()
		same(t.T, "kind", e.Kind, provider.Overflow)
		if t.received().Path != "/v1/responses" && (e.Window != 1000 || e.Tokens < 1250) { // which names no numbers
			t.Errorf("got %d tokens in a window of %d", e.Tokens, e.Window)
		}
	})
}

func TestWrongKey(t *testing.T) {
	each(t, modeltest.Config{Key: "another"}, func(t *trial) { same(t.T, "kind", t.fault().Kind, provider.Authentication) })
}

func TestNoKeyInErrors(t *testing.T) {
	for _, status := range []int{400, 401, 403, 500} {
		each(t, script(modeltest.Fail(status, "error", "You sent Bearer "+modeltest.Key+".")), func(t *trial) {
			if e := t.fault(); strings.Contains(fmt.Sprintf("%v %#v %v", e, e, e.Err), modeltest.Key) {
				t.Errorf("the key is in %#v", e)
			}
		})
	}
}

func TestStoppingEarlyReleasesTheConnection(t *testing.T) {
	for _, last := range []message.DeltaType{message.ReplyStart, message.BlockStart, message.BlockText, message.BlockEnd} {
		each(t, script(broken(modeltest.Stall)), func(t *trial) {
			start := time.Now()
			for d, err := range t.provider.Stream(t.Context(), t.req) {
				if check(t.T, err); d.Type == last {
					break
				}
			}
			same(t.T, "wait", time.Since(start), 0)
		})
	}
}

func TestCancellation(t *testing.T) {
	for _, reply := range []modeltest.Reply{{Delay: time.Hour}, broken(modeltest.Stall)} {
		each(t, script(reply), func(t *trial) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			start := time.Now()
			_, _, err := t.stream(ctx)
			if _, classified := errors.AsType[*provider.Error](err); classified || !errors.Is(err, context.Canceled) {
				t.Errorf("got %#v", err)
			}
			same(t.T, "wait", time.Since(start), time.Second)
		})
	}
}
