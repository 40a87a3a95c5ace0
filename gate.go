package skiff

import (
	"context"

	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A gate is a session's permissions as one thread's agent and tools see them.
type gate struct {
	session *Session
	thread  *thread
}

func (g gate) Mode() message.Mode     { return g.session.effectiveMode() }
func (g gate) Hides(path string) bool { return g.thread.policy.Load().Hides(path) }
func (g gate) PlanFile() string       { return g.thread.planFile }

func (g gate) Decide(c permission.Call) message.Decision {
	if g.session.opts.lineage != nil { // its parent's rules may have changed while it worked
		g.session.enforce(g.thread)
	}
	policy, role := g.thread.policy.Load(), g.session.role
	d := policy.Decide(g.Mode(), c)
	if g.session.onlyReads() && d.Behavior != message.Deny && agent.MayChange(c.Tool, c.Access) {
		if policy.Decide(message.ModePlan, c).Behavior != message.Allow {
			return message.Decision{Behavior: message.Deny, Reason: "an agent of type " + role.Name + " changes nothing"}
		}
	}
	return d
}

func (g gate) Grant(answer message.Answer) error {
	top, _ := g.session.top(g.thread)
	defer g.session.enforce(g.thread)
	return top.grant(answer)
}

func (g gate) mayFetch(host string) bool {
	return g.Decide(permission.Call{Tool: "WebFetch", Access: tool.Access{Domain: host}}).Behavior == message.Allow
}

func (g gate) Ask(ctx context.Context, q message.Question) (message.Answer, error) {
	g.session.notifyLater(g.thread, 0, "permission_prompt", "skiff needs your answer to use "+q.Tool)
	if from := g.session.opts.lineage; from != nil {
		q.Agent = from.id
		defer g.session.enforce(g.thread) // the answer may add rules
	}
	if g.Mode() == message.ModeDontAsk {
		return message.Answer{}, agent.ErrUnattended
	}
	return g.session.ask(ctx, g.session, q)
}

func (g gate) EnterPlanMode() {
	s := g.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.switchMode(message.ModePlan)
}

func (g gate) LeavePlanMode() {
	s := g.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mode == message.ModePlan {
		s.switchMode(s.modeBefore)
	}
}
