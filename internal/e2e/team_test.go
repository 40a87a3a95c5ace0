package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/modeltest"
)

func hire(name string) message.Block { return delegate("", "JOB", "name", name) }

func mail(to, text string) message.Block {
	return call("SendMessage", input{"to": to, "message": text})
}

func setTask(id any, status string) message.Block {
	return call("TaskUpdate", input{"taskId": fmt.Sprint(id), "status": status})
}

var seatName = regexp.MustCompile(`You are (\w+), in a team`)

func whoAsks(r *modeltest.Request) string {
	if found := seatName.FindStringSubmatch(r.Text()); found != nil {
		return found[1]
	}
	return "lead"
}

// A cast is a script for each member of a team. At its end a member only says so.
type cast map[string][]modeltest.Step

func (c cast) step() modeltest.Step {
	var mu sync.Mutex
	return forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		mu.Lock()
		who := whoAsks(r)
		var next modeltest.Step = say(who + " rests")
		if len(c[who]) > 0 {
			next, c[who] = c[who][0], c[who][1:]
		}
		mu.Unlock()
		if f, ok := next.(modeltest.StepFunc); ok {
			return f(r)
		}
		return next.(modeltest.Reply)
	}))
}

// after is a reply that waits for something, and signal one that is waited for.
func after(event <-chan struct{}, reply modeltest.Reply) modeltest.StepFunc {
	return func(*modeltest.Request) modeltest.Reply { <-event; return reply }
}

func signal(event chan<- struct{}, reply modeltest.Reply) modeltest.StepFunc {
	return func(*modeltest.Request) modeltest.Reply { close(event); return reply }
}

// heard returns the last request of a member.
func (c *chat) heard(who string) string {
	for _, r := range slices.Backward(c.server.Requests()) {
		if whoAsks(r) == who {
			return r.Text()
		}
	}
	return ""
}

func TestEightTeammatesClaimEachTaskOnce(t *testing.T) {
	const tasks, mates = 200, 8
	var creates, hires []message.Block
	for i := range tasks {
		creates = append(creates, call("TaskCreate", input{"subject": fmt.Sprint("Task ", i+1)}))
	}
	script, claimed := cast{}, make([][]string, tasks+1)
	var mu sync.Mutex
	for m := range mates {
		name := fmt.Sprint("mate", m)
		var claims []message.Block
		for i := range tasks {
			claims = append(claims, setTask((i+m*tasks/mates)%tasks+1, "in_progress"))
		}
		hires = append(hires, hire(name))
		script[name] = []modeltest.Step{blocks(claims...), modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
			mu.Lock()
			defer mu.Unlock()
			done := []message.Block{call("TaskList", input{})}
			for _, result := range r.Results() {
				if !result.IsError {
					id, _ := strconv.Atoi(strings.Fields(result.Content.Text())[1])
					claimed[id], done = append(claimed[id], name), append(done, setTask(id, "completed"))
				}
			}
			return blocks(done...)
		})}
	}
	script["lead"] = []modeltest.Step{blocks(creates...), blocks(hires...)}
	c := newProject(t).open(script.step())
	c.ask("go").completed()

	team := c.Status().Team
	if len(team.Tasks) != tasks || len(team.Members) != mates {
		t.Fatalf("%d tasks and %d members", len(team.Tasks), len(team.Members))
	}
	for i, task := range team.Tasks {
		if task.Status != message.TodoCompleted || !slices.Equal(claimed[i+1], []string{task.Owner}) {
			t.Errorf("%+v was claimed by %v", task, claimed[i+1])
		}
	}
}

func TestAnIdleTeammateWakesOnAMessageWhileAnotherIsBusy(t *testing.T) {
	p := newProject(t)
	p.Awake = true
	release, woken := make(chan struct{}), make(chan struct{})
	c := p.open(cast{
		"lead": {blocks(hire("ada"), hire("bob"))},
		"ada":  {say("ADA-FIRST"), signal(woken, blocks(mail("lead", "ANSWER")))},
		"bob":  {after(release, blocks(mail("Ada", "QUESTION"))), after(woken, say("BOB-DONE"))},
	}.step())
	if _, err := c.Send(message.Input{Content: message.Content{message.Text("go")}}); err != nil {
		t.Fatal(err)
	}
	for e := range c.Events(t.Context()) {
		if e.Type == message.TaskChanged && e.Task.State == message.TaskCompleted {
			break
		}
	}
	members := c.Status().Team.Members
	slices.SortFunc(members, func(a, b message.Teammate) int { return strings.Compare(a.Name, b.Name) })
	if want := []message.Teammate{{Name: "ada"}, {Name: "bob", Working: true}}; !slices.Equal(members, want) {
		t.Errorf("the team is %+v", members)
	}
	close(release)
	for text := ""; !strings.Contains(text, "ANSWER") || !strings.Contains(text, "BOB-DONE"); text = c.heard("lead") {
		c.nextResult()
	}
	wantText(t, c.heard("ada"), "ADA-FIRST", "a message from bob", "QUESTION")
}

func TestTasksWaitForEachOther(t *testing.T) {
	create := func(subject string, more input) message.Block {
		more["subject"] = subject
		return call("TaskCreate", more)
	}
	c := newProject(t).open(cast{"lead": {
		blocks(hire("ada")),
		blocks(
			create("First", input{"description": "DETAIL"}), create("SECOND", input{"addBlockedBy": []string{"1"}, "owner": "ada"}),
			call("TaskUpdate", input{"taskId": "1", "addBlockedBy": []string{"2"}}), setTask(2, "completed"), setTask(9, "completed"),
			create("Third", input{"owner": "eve"}), hire("ADA"), hire("a b"), mail("eve", "hi"), call("TaskGet", input{"taskId": "#1"}), call("TaskList", input{}),
		),
		blocks(setTask(1, "completed")),
	}}.step())
	results := c.ask("go").completed().results()
	for i, want := range []string{
		"teammate ada", "1 [pending] First", "(ada) waits for 1", "neither could ever start", "waits for 1", "no task",
		"The team is: lead, ada", "is taken", "A name is", "The team is: lead, ada", "DETAIL", "SECOND (ada) waits for 1", "1 [completed] First (lead)",
	} {
		wantText(t, results[i].Content.Text(), want)
	}
	if n := strings.Count(c.heard("ada"), "This task is yours, and can start: 2"); n != 1 {
		t.Errorf("the owner was told %d times", n)
	}
}

func TestHooksSendATeammateBackToWork(t *testing.T) {
	p := newProject(t)
	once := func(name string) string {
		return fmt.Sprintf(`test -f %s && exit; cat >%[1]s; echo NOT-%[1]s >&2; exit 2`, name)
	}
	p.withHooks("TaskCompleted", once("done"), "TeammateIdle", once("idle"))
	c := p.open(cast{
		"lead": {blocks(call("TaskCreate", input{"subject": "Tests"}), hire("ada"))},
		"ada":  {blocks(setTask(1, "completed")), say("finished"), blocks(setTask(1, "completed"), hire("eve"))},
	}.step())
	c.ask("go").completed()
	wantText(t, c.heard("ada"), "NOT-done", "NOT-idle", "1 [completed] Tests (ada)", "Only the lead")
	wantText(t, p.read("done"), `"hook_event_name":"TaskCompleted"`, `"task_id":"1"`, `"task_subject":"Tests"`, `"teammate_name":"ada"`)
	wantText(t, p.read("idle"), `"hook_event_name":"TeammateIdle"`, `"teammate_name":"ada"`)
}

func TestEndlessTalkIsStopped(t *testing.T) {
	hired := make(chan struct{})
	script := cast{"lead": {blocks(hire("ada"), hire("bob")), signal(hired, say("waiting"))}}
	for i := range 100 {
		script["ada"] = append(script["ada"], after(hired, blocks(mail("bob", fmt.Sprint("ping ", i)))))
		script["bob"] = append(script["bob"], after(hired, blocks(mail("ada", fmt.Sprint("pong ", i)))))
	}
	c := newProject(t).open(script.step())
	u := c.ask("go").completed()
	wantText(t, u.warnings(), "ada and bob exchanged 30 messages")
	wantText(t, c.heard("lead"), "their talk was stopped")
	if n := len(u.requests); n > 45 {
		t.Errorf("%d requests", n)
	}
}

func TestATeammatesQuestionAndCostAreTheLeads(t *testing.T) {
	p := newGuardedProject(t)
	p.Attended = true
	c := p.open(cast{"lead": {blocks(hire("ada"))}, "ada": {blocks(write("made"))}}.step())
	if _, err := c.Send(message.Input{Content: message.Content{message.Text("go")}}); err != nil {
		t.Fatal(err)
	}
	for e := range c.Events(t.Context()) {
		if e.Type == message.QuestionAsked {
			if doing := c.Status().Team.Members[0]; e.Question.Agent == "" || !doing.Working {
				t.Errorf("%+v asks %+v", doing, e.Question)
			}
			_ = c.Answer(e.Question.ID, message.Answer{Allow: true})
		} else if e.Type == message.TurnEnded && strings.Contains(c.heard("lead"), "ada rests") {
			break
		}
	}
	if p.read("made") == "" {
		t.Error("the answer did not reach the teammate")
	}

	p = newProject(t)
	p.MaxBudgetUSD = 0.05
	script := cast{"lead": {blocks(hire("ada"))}}
	for i := range 1000 {
		script["ada"] = append(script["ada"], blocks(call("TaskCreate", input{"subject": fmt.Sprint(i)})))
	}
	if u := p.run("go", script.step()); u.Ending != message.BudgetExhausted || u.Totals.Cost.USD > 0.1 {
		t.Errorf("ended as %s at %s", u.Ending, u.Totals.Cost)
	}
}

func TestTasksAndUnreadMessagesSurviveAResume(t *testing.T) {
	p := newProject(t)
	p.Awake = true
	busy := make(chan struct{})
	c := p.open(cast{
		"lead": {blocks(call("TaskCreate", input{"subject": "KEPT"}), hire("ada")), after(busy, blocks(mail("ada", "UNREAD")))},
		"ada":  {signal(busy, blocks(bash("sleep 60")))},
	}.step())
	c.ask("go").completed()
	c.close()

	p.Continue, p.Awake = true, false
	for range 2 {
		c = p.open(cast{"lead": {blocks(mail("ada", "AGAIN"))}}.step())
		if team := c.Status().Team; len(team.Tasks) != 1 || team.Tasks[0].Subject != "KEPT" || team.Members[0].Working {
			t.Errorf("the team is %+v", team)
		}
		if notices := c.ask("go on").completed().of(message.NoticeGiven); len(notices) != 1 || !strings.Contains(notices[0].Text, "(ada) is stopped") {
			t.Errorf("the user was told %+v", notices)
		}
		if text := c.heard("ada"); strings.Count(text, "UNREAD") != 1 || !strings.Contains(text, "sleep 60") {
			t.Errorf("the teammate heard %q", text)
		}
		c.close()
	}
	if logs := must(filepath.Glob(filepath.Join(p.home, ".skiff/projects/*/*/subagents/*"))); len(logs) != 1 {
		t.Errorf("transcripts: %v", logs)
	}
}

func TestAnUnreadReportSurvivesAKill(t *testing.T) {
	p := newProject(t)
	p.Awake = true
	busy := make(chan struct{})
	c := p.open(cast{
		"lead": {blocks(hire("ada")), signal(busy, blocks(bash("sleep 60")))},
		"ada":  {after(busy, say("THE-REPORT"))},
	}.step())
	must(c.Send(message.Input{Content: message.Content{message.Text("go")}}))
	for e := range c.Events(t.Context()) {
		if e.Type == message.TaskChanged && e.Task.State == message.TaskCompleted {
			break
		}
	}
	log := c.Status().Transcript
	atKill := must(os.ReadFile(log))
	c.close()
	p.write(log, string(atKill))

	p.Continue, p.Awake = true, false
	for range 2 {
		text := p.run("go on", say("ok")).completed().last().Text()
		if n := strings.Count(text, "THE-REPORT"); n != 1 {
			t.Errorf("the lead has the report %d times", n)
		}
	}
}

func TestClearStopsTheTeamAndLeavesItBehind(t *testing.T) {
	p := newProject(t)
	p.Awake = true
	busy := make(chan struct{})
	c := p.open(cast{
		"lead": {blocks(hire("ada")), after(busy, say("hired"))},
		"ada":  {signal(busy, blocks(bash("sleep 60")))},
	}.step())
	c.ask("go").completed()
	old := c.Status().ID

	u := c.ask("/clear").completed()
	wantText(t, u.warnings(), "stopped teammate ada")
	if !slices.ContainsFunc(u.of(message.TaskChanged), func(e message.Event) bool { return e.Task.State == message.TaskStopped }) {
		t.Error("the teammate did not stop")
	}
	if team := c.Status().Team; len(team.Members)+len(c.Tasks()) > 0 {
		t.Errorf("the new conversation has the team %+v", team)
	}
	wantNoText(t, c.ask("hello").completed().last().Text(), "teammate ada")

	if err := c.Resume(old); err != nil {
		t.Fatal(err)
	}
	if members := c.Status().Team.Members; !slices.Equal(members, []message.Teammate{{Name: "ada"}}) {
		t.Errorf("the old conversation has the team %+v", members)
	}
}

func TestATurnWaitsForItsSubagentsIfNothingCouldWakeIt(t *testing.T) {
	started, release := make(chan struct{}), make(chan struct{})
	var id string
	c := newProject(t).open(blocks(delegate("", "JOB", "run_in_background", true)), forever(modeltest.StepFunc(func(r *modeltest.Request) modeltest.Reply {
		switch text := r.Text(); {
		case !strings.Contains(text, "OUTER"):
			close(started)
			<-release
			return modeltest.Fail(400, "invalid_request_error", "CAUSE")
		case id == "":
			<-started
			id = regexp.MustCompile(`sub-agent (\w+) in the`).FindStringSubmatch(text)[1]
			return blocks(mail(id, "more"))
		case !strings.Contains(text, "CAUSE"):
			close(release)
		}
		return say("ok")
	})))
	c.ask("OUTER").ended(message.Completed, message.NextTurn, message.NextTurn, message.TaskReported)
	wantText(t, c.heard("lead"), "CAUSE", "never got the last 1 of")
}

func (c *chat) untilLeadHears(text string) {
	for !strings.Contains(c.heard("lead"), text) {
		c.nextResult()
	}
}

func (c *chat) rewindTurn(n int) {
	c.t.Helper()
	must(c.Rewind(c.t.Context(), skiff.Rewind{Turn: must(c.Turns(c.t.Context()))[n].ID, Conversation: true}))
}

func TestTheLeadCannotClaimATaskThatIsClaimed(t *testing.T) {
	claimed := make(chan struct{})
	results := newProject(t).run("go", cast{
		"lead": {
			blocks(call("TaskCreate", input{"subject": "One"}), hire("ada")),
			after(claimed, blocks(setTask(1, "in_progress"), call("TaskUpdate", input{"taskId": "1", "status": "in_progress", "owner": "lead"}))),
		},
		"ada": {blocks(setTask(1, "in_progress")), signal(claimed, say("mine"))},
	}.step()).completed().results()
	wantText(t, results[2].Content.Text(), "belongs to ada")
	wantText(t, results[3].Content.Text(), "One (lead)")
}

func TestARewindStopsTheTeam(t *testing.T) {
	p := newProject(t)
	p.Awake = true
	busy := make(chan struct{})
	c := p.open(cast{
		"lead": {blocks(hire("ada")), after(busy, say("hired")), blocks(hire("ada"))},
		"ada":  {signal(busy, blocks(bash("sleep 60"))), say("SECOND-ADA")},
	}.step())
	c.ask("go").completed()
	c.rewindTurn(0)
	if tasks := c.Tasks(); len(tasks) > 0 {
		t.Fatalf("still at work: %+v", tasks)
	}
	wantText(t, c.ask("again").completed().warnings(), "the rewind stopped teammate ada")
	c.untilLeadHears("SECOND-ADA")
}

func TestARewindNeitherLosesNorDoublesAMessage(t *testing.T) {
	p := newProject(t)
	p.Awake = true
	busy, answered := make(chan struct{}), make(chan struct{})
	c := p.open(cast{
		"lead": {blocks(hire("ada")), after(busy, blocks(mail("ada", "ONCE")))},
		"ada":  {signal(busy, blocks(bash("until test -e go; do sleep 0.02; done"))), signal(answered, blocks(bash("sleep 60"))), say("WOKEN")},
	}.step())
	c.ask("go").completed()
	c.ask("how is it going?").completed()
	p.write("go", "")
	<-answered
	c.rewindTurn(1) // to when the message was on its way
	c.ask("go on").completed()
	c.untilLeadHears("WOKEN")
	if n := strings.Count(c.heard("ada"), "ONCE"); n != 1 {
		t.Errorf("it was read %d times", n)
	}
}

func TestAForkWakesCopiesOfItsTeammatesInAnyFolder(t *testing.T) {
	p := newProject(t)
	c := p.open(cast{"lead": {blocks(hire("ada"))}, "ada": {say("REMEMBERED")}}.step())
	c.ask("go").completed()
	c.close()

	p.Resume, p.Dir = c.Status().ID, t.TempDir()
	for _, p.Fork = range []bool{true, false} {
		c = p.open(cast{"lead": {blocks(mail("ada", fmt.Sprint("FORK-", p.Fork)))}}.step())
		c.ask("go on").completed()
		wantText(t, c.heard("ada"), "REMEMBERED", fmt.Sprint("FORK-", p.Fork))
		wantNoText(t, c.heard("ada"), fmt.Sprint("FORK-", !p.Fork))
		c.close()
	}
}

func TestATeammatesHooksShow(t *testing.T) {
	p := newProject(t)
	p.withHooks("SubagentStart", "true")
	u := p.run("go", cast{"lead": {blocks(hire("ada"))}}.step()).completed()
	if started, ended := len(u.of(message.HookStarted)), len(u.of(message.HookEnded)); started != 1 || ended != 1 {
		t.Errorf("%d started and %d ended", started, ended)
	}
}

func TestAWordFromTheUserRenewsTheTalk(t *testing.T) {
	var thirty []message.Block
	for i := range 30 {
		thirty = append(thirty, mail("ada", fmt.Sprint("note ", i)))
	}
	var c *chat
	steer := modeltest.StepFunc(func(*modeltest.Request) modeltest.Reply {
		must(c.Send(message.Input{Content: message.Content{message.Text("keep talking")}}))
		return blocks(mail("ada", "ONE-MORE"))
	})
	c = newProject(t).open(cast{"lead": {blocks(hire("ada")), blocks(thirty...), steer}}.step())
	c.ask("go").completed()
	wantText(t, c.heard("ada"), "ONE-MORE")
}

func TestAMentionInATeammatesPromptReadsNoResource(t *testing.T) {
	p := newProject(t)
	p.MCPConfig = []string{mcpServer(t, 0, nil)}
	c := p.open(cast{"lead": {blocks(delegate("", "see @s:doc://a", "name", "ada"))}}.step()).connected()
	c.ask("go").completed()
	wantText(t, c.heard("ada"), "@s:doc://a")
	wantNoText(t, c.heard("ada"), "THE DOCUMENT")
}
