package e2e_test

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// nextQuestion reads on to a question.
func (c *chat) nextQuestion() *message.Question {
	c.t.Helper()
	for e := range c.Events(c.t.Context()) {
		switch e.Type {
		case message.TurnEnded:
			c.t.Fatalf("the turn ended as %s with no question, having said %q", e.Result.Ending, e.Result.Text)
		case message.QuestionAsked:
			return e.Question
		}
	}
	return nil
}

// consent waits for a question whose input holds a text, and says yes.
func (c *chat) consent(about string) {
	c.t.Helper()
	q := c.nextQuestion()
	wantText(c.t, string(q.Input), about)
	if err := c.Answer(q.ID, message.Answer{Allow: true, Chosen: []string{"Blue"}}); err != nil {
		c.t.Fatal(err)
	}
}

// kill leaves the transcript as kill -9 would.
func (c *chat) kill() {
	c.t.Helper()
	path := c.Status().Transcript
	log, err := os.ReadFile(path)
	if c.close(); err == nil {
		err = os.WriteFile(path, log, 0o600)
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

// begin starts a turn whose reply is the given calls. Later sessions resume it.
func (p *project) begin(calls ...message.Block) *chat {
	p.t.Helper()
	p.Attended, p.AllowedTools = true, nil
	c := p.open(blocks(calls...))
	if _, err := c.Send(message.Input{Content: message.Content{message.Text("work")}}); err != nil {
		p.t.Fatal(err)
	}
	p.Continue, p.Mode = true, ""
	return c
}

// failures reads to the end of the turn, and checks which results were errors.
func (c *chat) failures(want ...bool) (text string) {
	c.t.Helper()
	if result := c.nextResult(); result.Ending != message.Completed {
		c.t.Fatalf("ended as %s: %v", result.Ending, result.Failure)
	}
	var got []bool
	for _, result := range c.server.Requests()[0].Results() {
		got, text = append(got, result.IsError), text+result.Content.Text()
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("the results that failed are %v, want %v: %s", got, want, text)
	}
	return text
}

func eachWayToStop(t *testing.T, test func(t *testing.T, p *project, stop func(*chat))) {
	t.Parallel()
	for name, stop := range map[string]func(*chat){"closed": (*chat).close, "killed": (*chat).kill} {
		t.Run(name, func(t *testing.T) { test(t, newProject(t), stop) })
	}
}

func TestAnOpenQuestionIsAskedAgain(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		c := p.begin(bash("echo 1 >>ran"), bash("echo 2 >>ran"), bash("echo 3 >>ran"))
		c.consent("echo 1")
		c.nextQuestion()
		stop(c)

		c = p.open()
		c.nextQuestion() // and again left open
		stop(c)

		c = p.open()
		c.consent("echo 2")
		c.nextQuestion()
		stop(c)

		p.AllowedTools = []string{"Bash"} // a rule that came since is no answer
		c = p.open(say("Done."))
		c.consent("echo 3")
		if c.failures(false, false, false); p.read("ran") != "1\n2\n3\n" {
			t.Errorf("%q ran, want each call once", p.read("ran"))
		}
	})
}

func TestAnOpenQuestionWithNobodyToAsk(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		c := p.begin(bash("echo 1 >>ran"))
		c.nextQuestion()
		stop(c)

		p.Attended, p.AllowedTools = false, []string{"Bash"}
		if results := p.run("go on", say("Done.")).completed().last().Results(); len(results) != 1 || !results[0].IsError {
			t.Errorf("want one error, got %+v", results)
		}
		p.Attended = true
		if p.open().Status().Running || p.read("ran") != "" {
			t.Error("a call that has its result was taken up")
		}
	})
}

func TestACallThatWasAnsweredNeverRunsAgain(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		started := make(chan struct{}, 2)
		p.Settings = `{"permissions": {"ask": ["Launch"]}}`
		p.Tools = []tool.Tool{fakeTool("Launch", tool.Access{}, func(ctx context.Context, _ *tool.Call) (tool.Result, error) {
			started <- struct{}{}
			<-ctx.Done()
			return tool.Result{}, ctx.Err()
		})}
		c := p.begin(call("Launch", nil), bash("echo 2 >>ran"))
		c.consent("")
		<-started
		stop(c)

		results := p.run("go on", say("Done.")).completed().last().Results()
		if len(results) != 2 || !results[0].IsError || !results[1].IsError || len(started) > 0 || p.read("ran") != "" {
			t.Errorf("want two errors and nothing run, got %+v", results)
		}
	})
}

func TestAnOpenQuestionBesideACallThatRuns(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		p.Settings = `{"permissions": {"ask": ["Read(./guarded)"]}}`
		c := p.begin(read(p.write("free", "FREE")), read(p.write("guarded", "GUARDED")))
		c.nextQuestion()
		stop(c)

		c = p.open(say("Done."))
		c.consent("guarded")
		c.nextResult()
		wantText(t, c.server.Requests()[0].Text(), "GUARDED")
	})
}

func TestAnOpenChoiceIsAskedAgain(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		c := p.begin(call("AskUserQuestion", `{"questions": [{"question": "Which?", "header": "Colour", "multiSelect": false,
			"options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]}]}`))
		c.nextQuestion()
		stop(c)

		c = p.open(say("Done."))
		c.consent("Which?")
		wantText(t, c.failures(false), "Blue")
	})
}

func TestAnOpenPlanIsAskedAgain(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		p.Mode = message.ModePlan
		c := p.begin(call("ExitPlanMode", `{"plan": "Paint it."}`))
		c.nextQuestion()
		stop(c)

		c = p.open(say("Done."))
		c.consent("Paint it.")
		wantText(t, c.failures(false), "approved")
		if wantText(t, c.server.Requests()[0].Text(), "Plan mode is off"); c.Status().Mode != message.ModeDefault {
			t.Errorf("the mode is %s", c.Status().Mode)
		}
	})
}

func TestAnEditOfAnOpenPlanIsKept(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		p.Mode = message.ModePlan
		c := p.begin(call("ExitPlanMode", `{"plan": "Paint it."}`))
		file := c.nextQuestion().Plan.File
		stop(c)
		p.write(file, "Paint it red.")
		if plan := p.open().nextQuestion().Plan; plan.Text != "Paint it red." {
			t.Errorf("the plan is %+v", plan)
		}
	})
}

func TestAnAnswerBehindAnOpenQuestion(t *testing.T) {
	eachWayToStop(t, func(t *testing.T, p *project, stop func(*chat)) {
		p.Schema = countSchema
		c := p.begin(bash("touch a"), call("StructuredOutput", `{"n":3}`))
		c.nextQuestion()
		stop(c)

		c = p.open()
		c.consent("touch a")
		if result := c.nextResult(); string(result.Output) != `{"n":3}` {
			t.Errorf("got %+v", result)
		}
	})
}
