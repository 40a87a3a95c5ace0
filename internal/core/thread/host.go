package thread

import (
	"context"
	"fmt"
	"slices"

	"github.com/skiff/skiff/internal/core/access"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/prompt"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/memory"
	"github.com/skiff/skiff/internal/tools/loadskill"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// A host is a thread as its agent and its side work see it. The methods are documented
// on the interfaces of those two packages.
type host struct{ thread *Thread }

func (h host) Inbox(ctx context.Context) []transcript.Record {
	t := h.thread
	t.unfinished.sweep()
	t.hooks.announceInstructions(ctx)
	t.hooks.announceChanges(ctx)
	records := slices.Concat(t.resizePrefix(ctx), t.notices.take(), t.seat.Mail(t.Facts().Team.Delivered), t.roundNews(), t.Side.Prefetched())
	records = append(records, languages{t}.newErrors(ctx)...)
	records = append(records, t.recoveredRecords()...)
	for _, in := range t.runtime.driver.TakeInputs(ctx) {
		records = append(records, inputRecords(transcript.Record{}, in)...)
	}
	return records
}

func (h host) Linger(ctx context.Context) (bool, error) {
	t := h.thread
	if late := (languages{t}).newErrors(ctx); late != nil {
		t.notices.add(late...)
		return true, nil
	}
	if t.runtime.wakesForNews() { // The news will start a turn of its own.
		return false, nil
	}
	for t.team.Await(ctx) {
		if t.HasNotices() {
			return true, nil
		}
	}
	return t.awaitSlowTasks(ctx), ctx.Err()
}

func (h host) OverBudget() bool {
	user := h.thread.user
	if over := user.runtime.OverBudget; over != nil && over(user.Totals()) {
		return true
	}
	budget := user.runtime.MaxBudgetUSD
	return budget > 0 && user.Totals().Cost.USD-user.spentBefore >= budget
}

func (h host) BeforeChange(ctx context.Context, id string, parts []tool.Access) {
	h.thread.user.history.beforeCall(ctx, id, parts)
	h.thread.noteCommand(id, parts)
	languages(h).beforeChange(parts)
}

func (h host) AfterChange(id string) {
	if tree := h.thread.runtime.worktree; tree != nil {
		tree.CommandEnded(id)
	}
	h.thread.user.history.afterCall(id)
}

func (h host) UserWords(room int) []string { return h.thread.user.Window().Said(room) }

func (h host) Nearby(path string) (loaded []message.Loaded) {
	t := h.thread
	facts := t.Facts()
	if facts.Prefix.Options.Bare {
		return nil
	}
	t.loadPackageSkills(path)
	found := prompt.Nearby(t.runtime.Config(), t.place(), path)
	t.runtime.Events.Warn(found.Warnings...)
	t.hooks.noteInstructions(found, path)
	for _, file := range found.Files {
		if !slices.Contains(facts.Briefing.Files, file) {
			loaded = append(loaded, message.Loaded{Name: fmt.Sprintf("the instruction file %q, which you must follow", file.Path), Text: file.Text})
		}
	}
	return loaded
}

func (h host) Resource(ctx context.Context, mention string) (message.Content, bool, error) {
	if r := h.thread.runtime; r.resources {
		return r.Servers.Resource(ctx, mention)
	}
	return nil, false, nil
}

func (h host) Memory() memory.Store       { return h.thread.Guard.Policy().Memory }
func (h host) WindowSize() int            { return h.thread.runtime.Models.Chosen().Window }
func (h host) SmallModel() provider.Model { return *h.thread.runtime.Settings().SmallModel }
func (h host) OffersSkills() bool         { return h.thread.tools.offer().has(loadskill.Name) }

// A gate is a thread's permissions as its agent and its tools see them.
type gate struct {
	*access.Guard
	thread *Thread
}

func (g gate) Mode() message.Mode                { return g.thread.runtime.Access.EffectiveMode() }
func (g gate) Grant(answer message.Answer) error { return g.thread.runtime.Access.Grant(answer) }
func (g gate) EnterPlanMode()                    { g.thread.runtime.Access.EnterPlanMode() }
func (g gate) LeavePlanMode()                    { g.thread.runtime.Access.LeavePlanMode() }
func (g gate) AllowsAutoMode() bool              { return g.thread.runtime.Config().CheckAutoMode() == nil }

func (g gate) Ask(ctx context.Context, q message.Question) (message.Answer, error) {
	t := g.thread
	t.NotifyLater(0, "permission_prompt", "skiff needs your answer to use "+q.Tool)
	if g.Mode() == message.ModeDontAsk {
		return message.Answer{}, agent.ErrUnattended
	}
	q.Agent = t.hooks.subagent.id
	return t.runtime.driver.Ask(ctx, t.runtime.driver, q)
}

// hostAsker returns what asks the user about a host for a confined command, or nil if
// there is no user. It goes past the loop, as a background command outlasts its call.
func (t *Thread) hostAsker() func(context.Context, message.Question) (message.Answer, error) {
	if !t.runtime.Attended {
		return nil
	}
	return func(ctx context.Context, q message.Question) (message.Answer, error) {
		q.Consent = t.Guard.HostConsent(q.Host)
		return gate{t.Guard, t}.Ask(ctx, q)
	}
}
