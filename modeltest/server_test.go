package modeltest_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

// events returns the names of a stream's events, each run as one, and all that
// its deltas carry by their type.
func (c client) events(stream string) (names string, deltas map[string]string) {
	var all []string
	deltas = map[string]string{}
	for frame := range strings.SplitSeq(strings.TrimSuffix(stream, "\n\n"), "\n\n") {
		name, data, _ := strings.Cut(strings.TrimPrefix(frame, "event: "), "\ndata: ")
		var e struct {
			Type  string
			Delta struct {
				Type, Text, Thinking string
				JSON                 string `json:"partial_json"`
				Stop                 string `json:"stop_reason"`
			}
		}
		c.check(json.Unmarshal([]byte(data), &e))
		same(c.t, e.Type, name)
		if d := e.Delta; d.Text+d.Thinking+d.JSON+d.Stop != "" {
			deltas[d.Type] += d.Text + d.Thinking + d.JSON + d.Stop
		}
		all = append(all, strings.TrimPrefix(name, "content_block_"))
	}
	return strings.Join(slices.Compact(all), " "), deltas
}

func TestStream(t *testing.T) {
	words := strings.Repeat("né 世界 ", 9)
	c := clientOf(t, modeltest.New(modeltest.Blocks(
		modeltest.Think(words), message.Text(words), modeltest.Call("Read", `{"path": "cut sho`), modeltest.Call("Read", nil),
	)))
	names, deltas := c.events(c.want(with(request(), "stream", true), "").body)
	same(t, names, "message_start ping start delta stop start delta stop start delta stop start stop message_delta message_stop")
	same(t, deltas, map[string]string{"thinking_delta": words, "text_delta": words, "input_json_delta": `{"path": "cut sho`, "": "tool_use"})
}

func TestFaults(t *testing.T) {
	const begun = "message_start ping start delta stop"
	for _, c := range []struct {
		fault  modeltest.Fault
		events string
		broken error
		status int // without a stream
	}{
		{modeltest.Cut, begun, io.ErrUnexpectedEOF, 0},
		{modeltest.EarlyEOF, begun, nil, 0},
		{modeltest.Overloaded, begun + " error", nil, 529},
	} {
		config := modeltest.Config{Script: []modeltest.Step{modeltest.Forever(modeltest.Reply{Content: message.Content{message.Text("Hi")}, Fault: c.fault})}}
		onSocket, err := modeltest.Start(config)
		if err != nil {
			t.Fatal(err)
		}
		for _, client := range []client{clientOf(t, onSocket), clientOf(t, modeltest.InMemory(config))} {
			a := client.post(with(request(), "stream", true))
			if names, _ := client.events(a.body); names != c.events || !errors.Is(a.broken, c.broken) {
				t.Errorf("fault %d gave %s, %v", c.fault, names, a.broken)
			}
			same(t, client.post(request()).status, c.status)
		}
	}
}

func TestWaitsUseTheBubblesClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var reached []time.Duration
		slow := modeltest.Blocks(message.Text("a"), message.Text("b"))
		slow.Delay, slow.Pace = time.Hour, time.Minute
		slow.Before = func(int) { reached = append(reached, time.Since(start)) }
		c := newClient(t, slow, modeltest.Reply{Fault: modeltest.Stall})
		c.want(with(request(), "stream", true), "")
		same(t, reached, []time.Duration{60 * time.Minute, 61 * time.Minute, 62 * time.Minute})

		start = time.Now()
		time.AfterFunc(time.Hour, func() { _ = c.Close() })
		if a := c.post(with(request(), "stream", true)); a.status != http.StatusOK || a.broken == nil || time.Since(start) != time.Hour {
			t.Errorf("a stall gave %d, %v after %v", a.status, a.broken, time.Since(start))
		}
	})
}

func TestScript(t *testing.T) {
	limited := modeltest.Fail(429, "rate_limit_error", "Slow down")
	limited.Header = http.Header{"retry-after": {"3"}}
	c := newClient(t, limited, modeltest.StepFunc(func(req *modeltest.Request) modeltest.Reply { return modeltest.Say(req.Text()) }))

	a := c.post(request())
	same(t, []string{a.Error.Type, a.Error.Message, a.header.Get("Retry-After")}, []string{"rate_limit_error", "Slow down", "3"})
	for _, side := range []object{with(request(), "tools", nil), request(user(text("Answer in <summary> tags.")))} {
		same(t, c.want(side, "").Content, list{text("<summary>The work so far, in brief.</summary>")})
	}
	same(t, c.want(with(request(), "system", "Be brief."), "").Content, list{text("Be brief.\nHello")})
	c.want(request(), "the script ran out after 2 steps")

	var statuses []int
	for _, req := range c.Requests() {
		statuses = append(statuses, req.Status)
	}
	same(t, statuses, []int{429, 200, 200, 200, 400})
	same(t, c.Close().Error(), "modeltest: request 5: the script ran out after 2 steps")
}

func TestRefusalsThatACorrectClientCanMeet(t *testing.T) {
	c := clientOf(t, modeltest.InMemory(modeltest.Config{Key: "other", Window: 100, Forget: true}))
	same(t, c.post(request()).status, http.StatusUnauthorized)
	c.header.Set("Authorization", "Bearer other")
	c.want(with(request(user(text(strings.Repeat("word", 101)))), "tools", nil), "prompt is too long: 101 tokens > 100 maximum")
	c.check(c.Close())
	same(t, len(c.Requests()), 0)
}

func TestOtherRefusals(t *testing.T) {
	c := newClient(t)
	same(t, c.post(with(request(), "model", "sonnet")).status, http.StatusNotFound)
	same(t, c.post(strings.Repeat(" ", 32<<20+1)).status, http.StatusRequestEntityTooLarge)
	c.header.Del("Anthropic-Version")
	c.want(request(), "anthropic-version")
}

func TestCache(t *testing.T) {
	type usage = message.Usage
	tokens := func(n int) object { return text(strings.Repeat("word", n)) }
	// prompt has 600 tokens in the system prompt, and 100 in its first block.
	prompt := func(ttl string, blocks ...any) object {
		return with(request(user(blocks...)), "tools", nil, "system", list{marked(tokens(600), ttl)})
	}
	base := prompt("5m", marked(tokens(100), "5m"))
	grownBy := func(n int) object {
		return prompt("5m", slices.Concat(list{tokens(100)}, slices.Repeat(list{tokens(1)}, n-1), list{marked(tokens(1), "5m")})...)
	}
	var calls, results list
	for id := range strings.SplitSeq("abcdefghijklmnopqrstuvwxyz", "") {
		calls, results = append(calls, call(id)), append(results, result(id))
	}
	hour := prompt("1h", marked(tokens(100), "5m"))

	for _, c := range []struct {
		name     string
		requests []object
		apart    time.Duration
		want     usage // of the last
	}{
		{"write", inTurn(base), 0, usage{CacheWrite: 700}},
		{"read", inTurn(base, base), 0, usage{CacheRead: 700}},
		{"after the last marker", inTurn(base, prompt("5m", tokens(100))), 0, usage{CacheRead: 600, Input: 100}},
		{"below the minimum", inTurn(with(base, "model", "claude-sonnet-5")), 0, usage{Input: 700}},
		{"top-level marker", inTurn(marked(prompt("5m", tokens(100)), "5m"), base), 0, usage{CacheRead: 700}},
		{"within the look-back", inTurn(base, grownBy(19)), 0, usage{CacheRead: 700, CacheWrite: 19}},
		{"past the look-back", inTurn(base, grownBy(20)), 0, usage{CacheRead: 600, CacheWrite: 120}},
		{"runs are one position", inTurn(base, marked(with(base, "messages", list{user(tokens(100)), assistant(calls...), user(results...)}), "5m")), 0, usage{CacheRead: 700, CacheWrite: 52}},
		{"another model", inTurn(base, with(base, "model", "claude-opus-5-6")), 0, usage{CacheWrite: 700}},
		{"another speed", inTurn(base, with(base, "speed", "fast")), 0, usage{CacheWrite: 700}},
		{"another effort", inTurn(base, with(base, "output_config", object{"effort": "low"})), 0, usage{CacheRead: 600, CacheWrite: 100}},
		{"expiry", inTurn(base, base), 5 * time.Minute, usage{CacheWrite: 700}},
		{"renewal", inTurn(base, base, base), 4 * time.Minute, usage{CacheRead: 700}},
		{"written for an hour", inTurn(hour), 0, usage{CacheWrite: 700, CacheWriteHour: 600}},
		{"kept for an hour", inTurn(hour, hour), 59 * time.Minute, usage{CacheRead: 600, CacheWrite: 100}},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := newClient(t)
				for _, body := range c.requests {
					time.Sleep(c.apart)
					client.want(body, "")
				}
				got := client.Requests()[len(c.requests)-1].Usage
				got.Output = 0
				same(t, got, c.want)
			})
		})
	}
}

func inTurn(requests ...object) []object { return requests }
