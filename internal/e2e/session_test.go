package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/tool"
)

// waiter is a tool called Wait, which shows progress and waits to be stopped.
func waiter() tool.Tool {
	return fakeTool("Wait", tool.Access{}, func(ctx context.Context, c *tool.Call) (tool.Result, error) {
		c.Progress(message.Progress{Text: "waiting"})
		<-ctx.Done()
		return tool.Result{}, ctx.Err()
	})
}

func on(kind message.EventType, do func()) func(message.Event) {
	return func(e message.Event) {
		if e.Type == kind {
			do()
		}
	}
}

func words(text string) message.Input {
	return message.Input{Content: message.Content{message.Text(text)}}
}

func TestInterruptDuringTools(t *testing.T) {
	p := newProject(t)
	p.Tools = []tool.Tool{echo(), waiter()}
	c := p.open(blocks(call("Echo", input{"text": "done"}), call("Wait", nil), bash("echo x > never")), say("ok"))
	c.ask("go", on(message.CallProgressed, c.Interrupt)).ended(message.AbortedTools)

	r := c.ask("what now?").completed().last()
	if results := r.Results(); len(results) != 3 || results[0].IsError || !results[1].IsError || !results[2].IsError || p.read("never") != "" {
		t.Errorf("results %+v", results)
	}
	wantText(t, r.Text(), "The user interrupted you here")
}

func TestInterruptKeepsWhatWasStreamed(t *testing.T) {
	p := newProject(t)
	stalled := blocks(modeltest.Think("Hm."), message.Text("Half an answer"), bash("echo x > never"))
	stalled.Fault = modeltest.Stall
	c := p.open(stalled, say("ok"))
	c.ask("go", func(e message.Event) {
		if d := e.Delta; d != nil && d.Type == message.BlockEnd && d.Block.Type == message.ToolUseBlock {
			c.Interrupt()
		}
	}).ended(message.AbortedStreaming)

	wantText(t, c.ask("and?").completed().last().Text(), "Half an answer", "before this call ran", "The user interrupted you here")
	if p.read("never") != "" {
		t.Error("a call of the interrupted reply ran")
	}
}

func TestInputSentDuringATurnJoinsAfterTheTools(t *testing.T) {
	p := newProject(t)
	var c *chat
	p.Tools = []tool.Tool{fakeTool("Slow", tool.Access{}, func(context.Context, *tool.Call) (tool.Result, error) {
		_, err := c.Send(words("also do this"))
		return tool.Text("result"), err
	})}
	c = p.open(use("Slow", nil), say("ok"))
	u := c.ask("go").ended(message.Completed, next)
	if !strings.HasSuffix(strings.TrimSpace(u.last().Text()), "result\nalso do this") || len(u.Inputs) != 2 {
		t.Errorf("inputs %v; the model saw %q", u.Inputs, u.last().Text())
	}
}

func TestInputThatComesTooLateStartsTheNextTurn(t *testing.T) {
	var c *chat
	c = newProject(t).open(modeltest.StepFunc(func(*modeltest.Request) modeltest.Reply {
		_, _ = c.Send(words("second"))
		return say("one")
	}), say("two"))
	c.ask("first").completed()
	wantText(t, c.nextResult().Text, "two")
}

func TestInputAfterAnInterruptGetsItsOwnTurn(t *testing.T) {
	c := newProject(t).open(forever(say("ok")))
	_, _ = c.Send(words("wrong"))
	c.Interrupt()
	if text := c.ask("RIGHT").completed().last().Text(); !strings.HasSuffix(strings.TrimSpace(text), "RIGHT") {
		t.Errorf("the model saw %q", text)
	}
	if _, err := c.Send(words("\x00 \n")); err == nil {
		t.Error("a blank input was taken")
	}
}

func TestLeavingRunInterruptsItsTurn(t *testing.T) {
	p := newProject(t)
	p.Tools = []tool.Tool{waiter()}
	c := p.open(use("Wait", nil), use("Wait", nil), say("ok"))
	for e := range c.Run(t.Context(), "first") {
		if e.Type == message.CallProgressed {
			break
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	var last message.Event
	var lastErr error
	for last, lastErr = range c.Run(ctx, "second") {
		on(message.CallProgressed, cancel)(last)
	}
	if last.Result == nil || last.Result.Ending != message.AbortedTools || lastErr == nil {
		t.Fatalf("the last event is %+v, with %v", last, lastErr)
	}
	if u := c.ask("third").ended(message.Completed); u.events[0].Type != message.TurnStarted || c.Status().Running {
		t.Errorf("the third turn began with %+v", u.events[0])
	}
	cancel()
}

func TestASlowReaderLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const updates = 5000
		p := newProject(t)
		p.Tools = []tool.Tool{fakeTool("Chatter", tool.Access{}, func(_ context.Context, c *tool.Call) (tool.Result, error) {
			for i := range updates {
				c.Progress(message.Progress{Text: fmt.Sprint(i)})
			}
			return tool.Text("done"), nil
		})}
		c := p.open(use("Chatter", nil), say("ok"), use("Chatter", nil))
		progress := c.ask("go", on(message.TurnStarted, func() { time.Sleep(time.Second) })).completed().of(message.CallProgressed)
		if len(progress) != updates || progress[updates-1].Progress.Text != fmt.Sprint(updates-1) {
			t.Errorf("%d of %d updates came", len(progress), updates)
		}

		// Nor does a reader that never comes keep the session from closing.
		if _, err := c.Send(words("again")); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		c.close()
		if _, err := c.Send(words("too late")); !errors.Is(err, skiff.ErrClosed) {
			t.Errorf("Send after Close gave %v", err)
		}
	})
}

func TestEventsSurviveJSON(t *testing.T) {
	p := newProject(t)
	p.write("a", "text\n")
	for _, event := range p.run("go", blocks(modeltest.Think("Hm."), read("a")), say("ok")).events {
		var back message.Event
		first, err := json.Marshal(event)
		if err = errors.Join(err, json.Unmarshal(first, &back)); err != nil {
			t.Fatal(err)
		}
		if second, _ := json.Marshal(back); string(first) != string(second) {
			t.Errorf("%s came back as %s", first, second)
		}
	}
}

func TestHistoryIsWhatWasAnnounced(t *testing.T) {
	p := newProject(t)
	p.Ephemeral = true
	c := p.open(use("TodoWrite", `{"todos":[{"content":"x","status":"pending"}]}`), say("ok"))
	var announced []message.Message
	for _, e := range c.ask("go").of(message.MessageAdded) {
		announced = append(announced, *e.Message)
	}
	history, err := c.History()
	ids := func(messages []message.Message) (ids []string) {
		for _, m := range messages {
			ids = append(ids, fmt.Sprint(m.ID, m.Kind, m.Content.Text(), m.Time))
		}
		return ids
	}
	if err != nil || !reflect.DeepEqual(ids(history), ids(announced)) {
		t.Errorf("history %v (%v), want %v", ids(history), err, ids(announced))
	}
	if status := c.Status(); len(status.Todos) != 1 || status.Context == 0 || status.Transcript != "" {
		t.Errorf("status %+v", status)
	}
}

func TestSetModelHoldsFromTheNextRequestAndAcrossResume(t *testing.T) {
	p := newProject(t)
	var c *chat
	p.Tools = []tool.Tool{fakeTool("Switch", tool.Access{}, func(context.Context, *tool.Call) (tool.Result, error) {
		return tool.Text("switched"), c.SetModel("opus")
	})}
	c = p.open(use("Switch", nil), say("ok"))
	u := c.ask("go").completed()
	c.close()
	p.Continue = true
	models := []string{u.requests[0].Model, u.requests[1].Model, p.run("more", say("ok")).last().Model}
	if !slices.Equal(models, []string{"claude-sonnet-5-6", "claude-opus-5-6", "claude-opus-5-6"}) {
		t.Errorf("models %v", models)
	}
}

func TestSessionsShareAProcess(t *testing.T) {
	var wg sync.WaitGroup
	for i := range 50 {
		p, mark := newProject(t), fmt.Sprintf("mark-%d.", i)
		p.write("f", mark)
		c := p.open(blocks(read("f")), say("ok"))
		wg.Go(func() {
			if text := c.ask("go").last().Text(); !strings.Contains(text, mark) || strings.Count(text, "mark-") != 1 {
				t.Errorf("session %d saw %q", i, text)
			}
		})
	}
	wg.Wait()
}

func TestBadOptions(t *testing.T) {
	withSpec := func(name, schema string) func(*project) {
		return func(p *project) {
			p.Tools = []tool.Tool{tool.Func[struct{}]{Spec: tool.Spec{Name: name, Schema: json.RawMessage(schema)}}.Tool()}
		}
	}
	for want, change := range map[string]func(*project){
		"absolute path":               func(p *project) { p.Dir = "." },
		"ANTHROPIC_API_KEY":           func(p *project) { p.Provider = nil },
		"not a UUID":                  func(p *project) { p.SessionID = "../x" },
		"no conversation to continue": func(p *project) { p.Continue = true },
		`id or name "x"`:              func(p *project) { p.Resume = "x" },
		"needs a conversation":        func(p *project) { p.Fork = true },
		"unknown effort":              func(p *project) { p.Effort = "huge" },
		"unknown permission mode":     func(p *project) { p.Mode = "yolo" },
		"budget cannot be kept":       func(p *project) { p.Model, p.MaxBudgetUSD = "new", 1 },
		"SKIFF_MAX_RETRIES":           func(p *project) { p.setenv("SKIFF_MAX_RETRIES=lots") },
		"set HOME":                    func(p *project) { p.Env = nil },
		"cannot read the settings":    func(p *project) { p.Settings = "{oops" },
		"two tools":                   withSpec("Read", `{"type":"object"}`),
		"1 to 64":                     withSpec("a b", `{"type":"object"}`),
		"no oneOf":                    withSpec("a", `{"type":"object","anyOf":[{}]}`),
		`property "a b"`:              withSpec("a", `{"type":"object","properties":{"a b":{}}}`),
	} {
		p := newProject(t)
		p.Provider = unused{}
		change(p)
		if _, err := skiff.New(p.Options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
}
