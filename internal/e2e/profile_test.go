package e2e_test

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/tool"
)

func TestProfileSaysWhereEachRoundWent(t *testing.T) {
	t.Parallel()
	var clock atomic.Int64
	pass := func(d time.Duration) { clock.Add(int64(d)) }
	p := newProject(t)
	p.Now = func() time.Time { return time.Unix(1e9, clock.Load()) }
	p.setenv("CLAUDE_CODE_PROFILE_QUERY=1")
	p.Tools = []tool.Tool{fakeTool("Slow", tool.Access{}, func(context.Context, *tool.Call) (tool.Result, error) {
		pass(400 * time.Millisecond)
		return tool.Text("done"), nil
	})}
	p.Attended = true
	p.Settings = `{"permissions": {"ask": ["Slow"]}}`
	p.Hooks = []skiff.Hook{{Event: "PreToolUse", Run: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		pass(3 * time.Millisecond)
		return nil, nil
	}}}
	streaming := make(chan struct{}, 2)
	c := p.open(modeltest.StepFunc(func(*modeltest.Request) modeltest.Reply {
		pass(100 * time.Millisecond)
		reply := modeltest.Use("Slow", input{})
		reply.Before = func(block int) {
			if block == 0 {
				<-streaming
				pass(20 * time.Millisecond)
			}
		}
		return reply
	}), modeltest.Say("Done."))

	var got []string
	c.ask("go", func(e message.Event) {
		switch {
		case e.Delta != nil && e.Delta.Type == message.ReplyStart:
			streaming <- struct{}{}
		case e.Type == message.QuestionAsked:
			pass(5 * time.Second)
			if err := c.Answer(e.Question.ID, message.Answer{Allow: true}); err != nil {
				t.Error(err)
			}
		case e.Type == message.NoticeGiven:
			got = append(got, e.Text)
		}
	}).completed()
	want := []string{
		"round 1 took 5523.0 ms: context 0.0, encoding 0.0, first byte 100.0, streaming 20.0, hooks 3.0, permission 5000.0, tools 400.0, other 0.0",
		"round 2 took 0.0 ms: context 0.0, encoding 0.0, first byte 0.0, streaming 0.0, hooks 0.0, permission 0.0, tools 0.0, other 0.0",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("notices (-want +got):\n%s", diff)
	}
}

func TestProfileIsOffByDefault(t *testing.T) {
	t.Parallel()
	if notices := newProject(t).run("go", modeltest.Say("Done.")).completed().of(message.NoticeGiven); len(notices) > 0 {
		t.Errorf("got %v", notices)
	}
}
