package thread

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/core/access"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/conversation"
	"github.com/skiff/skiff/internal/core/sidework"
	"github.com/skiff/skiff/internal/core/subagent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/core/wakeup"
	"github.com/skiff/skiff/internal/extend/lsp"
	"github.com/skiff/skiff/internal/guard/checkpoint"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
)

// A Thread is a transcript, and all that lives and ends with it.
type Thread struct {
	*conversation.Conversation
	Guard *access.Guard
	Side  *sidework.Worker

	runtime *Runtime
	// user is the thread that the user is in, whose budget, checkpoint and words count
	// for its sub-agents too. For that thread it points to itself.
	user        *Thread
	depth       int  // how many threads are above it
	teammate    bool // it is in the lead's team, and not the lead
	parentLacks func(tool string) bool

	agent   *agent.Agent
	tools   *toolset
	shell   *shell.Shell
	hooks   *hooks
	team    *subagent.Team // its own sub-agents
	seat    subagent.Seat  // its place in the lead's team, if it has one
	history *History
	wakeups *wakeup.Schedule
	watch   *lsp.Watch // nil if there are no language servers

	origin  string                 // how it was opened, as hooks are told
	started bool                   // the hooks for its start have run
	reopen  atomic.Bool            // it was left at a question that is yet to be asked again
	turnID  atomic.Pointer[string] // of the latest turn

	readsAhead atomic.Bool // a reply has begun, so the start-up files are being read if they are needed

	outputDir   string
	subagentDir string  // holds its sub-agents' transcripts
	stored      string  // the transcript beside which the output files that it names are
	spentBefore float64 // the dollars on its bill that do not count against the budget

	// pending waits for the first turn, so that merely opening a log does not change it.
	pending list[transcript.Record]
	notices list[transcript.Record] // for the model's next round
	denials list[message.Denial]    // of sub-agents, and not yet in a turn's result

	unfinished unfinished          // only the user's thread has a folder for it
	recovered  list[message.Input] // what the last run left in its queue

	inherited       *Thread  // the closed thread whose tasks it took over, or nil
	taskFiles       []string // the output files of those tasks
	tasksHandedOver bool     // another thread took over its tasks
}

// newThread returns a thread that has no log yet.
func (r *Runtime) newThread(origin string) *Thread {
	t := &Thread{runtime: r, origin: origin, parentLacks: func(string) bool { return false }}
	t.user = t
	t.Conversation = &conversation.Conversation{Now: r.Now, NewID: r.NewID, Names: r.Names, Emit: t.emit}
	t.hooks = &hooks{thread: t}
	t.wakeups = t.newSchedule()
	t.team = t.newTeam()
	t.seat = t.team.Seat(subagent.Lead)
	t.Side = &sidework.Worker{
		Conversation: t.Conversation, Thread: host{t}, Setup: r.Setup, Events: r.Events,
		Interactive: r.Touches, Remembers: r.Remembers,
	}
	return t
}

// start wires a thread whose log has been replayed.
func (t *Thread) start(found transcript.Findings, how Opening) error {
	if err := t.FollowBranch(); err != nil {
		return err
	}
	if err := t.wire(); err != nil {
		return err
	}
	facts := t.Facts()
	if found.Damaged > 0 {
		t.runtime.Events.Warn(fmt.Sprintf("passed over %s of %s, as a crash or a full disk leaves them; the rest is whole", plain.Count(found.Damaged, "unreadable line"), how.Source))
		t.pending.add(transcript.Note(transcript.TopicDamage, transcript.State{}))
	}
	if facts.ShellDir != "" {
		t.pending.add(transcript.Attachment(transcript.TopicResumed,
			"skiff was restarted. Earlier background commands have ended, and exported variables are gone."))
	}
	if how.Name != "" && how.Name != facts.Name {
		t.pending.add(transcript.Note(transcript.TopicName, transcript.State{Name: how.Name}))
	}
	t.announceStoppedTeam()
	if err := t.recoverUnfinished(); err != nil {
		return err
	}
	t.spentBefore = t.Totals().Cost.USD
	t.reopen.Store(t.runtime.Attended && len(facts.Waiting) > 0)
	return nil
}

// PlanFile returns where the conversation with an id keeps its plan.
func PlanFile(home, id string) string { return filepath.Join(home, "plans", id+".md") }

// wire gives a thread its guard, hooks, shell, tools and agent.
func (t *Thread) wire() (err error) {
	r := t.runtime
	cfg := r.Config()
	home := cfg.Home
	t.subagentDir = subagentDir(t.outputDir)
	if r.Ephemeral {
		home = t.outputDir
		t.subagentDir = filepath.Join(t.outputDir, transcript.SubagentFolder)
	}
	t.team.OutputDir = t.outputDir
	t.Guard = r.Access.Guard(PlanFile(home, t.Log.ID), t.isOutput)
	t.history = &History{thread: t, checkpoints: checkpoint.New(checkpoint.Options{
		Dir: r.Dir, Env: cfg.Env, Store: t.checkpointDir(), Exclude: []string{home}, Denied: t.Guard.Hides,
	})}
	t.watch = languages{t}.newWatch()
	t.hooks.start()
	t.shell, err = shell.New(shell.Options{
		User:      r.userShell,
		KeyRemedy: r.keyRemedy,
		Env:       cfg.Env,
		Dir:       func() string { return t.Facts().ShellDir },
		Ended:     t.taskEnded,
		StopOther: t.stopOther,
		Changed:   t.keepTask,
		Awaited:   t.taskAwaited,
		Settled:   t.taskSettled,
		Outlives:  t.taskOutlives,
		Shorten:   t.shortPath,
		TaskCount: &t.user.runtime.taskCount,
		Sandbox:   t.Guard.Sandbox,
		Isolation: t.Guard.Isolation,
		AskHost:   t.hostAsker(),
	})
	if err != nil {
		return err
	}
	if t.tools, err = newToolset(t); err != nil {
		return err
	}
	t.agent = &agent.Agent{
		Conversation: t.Conversation, Tools: t.tools.Toolbox, Log: r.Logger, Names: r.Names,
		Models: r.Models, Gate: gate{t.Guard, t}, Hooks: t.hooks, Mailbox: host{t}, User: host{t}, Sources: host{t},
		Dir: r.Dir, Env: t.commandEnv(), OutputDir: t.outputDir, Editor: r.Editor, Attended: r.Attended, Hurry: r.hurry,
	}
	if t.depth > 0 {
		t.agent.Siblings = &t.user.runtime.subagents
	}
	t.Side.Agent = t.agent
	return nil
}

// emit passes on an event of the conversation.
func (t *Thread) emit(e message.Event) {
	if e.Message == nil || e.Message.Topic != transcript.TopicSubagent { // The observer has heard from the sub-agent itself.
		t.runtime.Observe(e)
		languages{t}.followReads(e.Message)
	}
	t.readUserShellAhead(e)
	t.runtime.Events.Put(e)
	if e.Message != nil && e.Message.Kind == message.Assistant {
		t.Side.SummarizeCalls(e.Message.Content.Calls())
	}
}

// notify gives the model a notice at its next round. With wake, a turn is started for it
// if none is running.
func (t *Thread) notify(notice transcript.Record, wake bool) {
	t.notices.add(notice)
	if wake {
		t.wakeups.Nudge()
		t.runtime.driver.Wake()
	}
}

// HasNotices reports whether there is news that the model has yet to be given.
func (t *Thread) HasNotices() bool { return !t.notices.isEmpty() }

// ClaimReopen reports, only once, whether an earlier run stopped at a question.
func (t *Thread) ClaimReopen() bool { return t.reopen.Swap(false) }

// History returns the means to go back in the conversation.
func (t *Thread) History() *History { return t.history }

// Team says which teammate is doing what.
func (t *Thread) Team() message.Team { return t.team.Status() }

// CacheWarmFor returns how much longer the prompt cache may hold the conversation.
func (t *Thread) CacheWarmFor(model provider.Model) time.Duration { return t.agent.CacheWarmFor(model) }

// UserSpoke resets the limits on how long teammates may talk among themselves, and on how
// often the model may wake itself.
func (t *Thread) UserSpoke() {
	t.team.ResetMessageLimit()
	t.wakeups.UserSpoke()
}

// Brief returns text as one short line.
func Brief(text string) string { return plain.Clip(strings.Join(strings.Fields(text), " "), 70) }

// stopSideWork ends the requests that run in the background.
func (t *Thread) stopSideWork() {
	t.Side.Stop()
	if t.agent != nil {
		t.agent.StopBackground()
	}
}

// close also copes with a thread that was only partly opened.
func (t *Thread) close() (err error) {
	if !t.tasksHandedOver {
		defer func() { err = errors.Join(err, t.closeWorkspace()) }()
	}
	t.unfinished.freeze()
	t.wakeups.Close()
	t.team.Close()
	t.stopSideWork()
	if t.Guard != nil {
		t.hooks.runner.Close()
	}
	if t.shell != nil {
		t.shell.Close()
	}
	if t.Log == nil {
		return nil
	}
	errs := []error{t.history.close()}
	// A later run should get the notices, but nothing may come between calls and their results.
	if len(t.Facts().Waiting) == 0 {
		for _, notice := range t.notices.take() {
			errs = append(errs, t.Record(notice))
		}
		if t.pending.isEmpty() {
			t.unfinished.sweep()
		}
	}
	return errors.Join(append(errs, t.Close())...)
}
