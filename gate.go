package skiff

import (
	"context"

	"github.com/skiff/skiff/internal/permission"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A gate is a session's permissions as one thread's agent and tools see them.
type gate struct {
	session *Session
	thread  *thread
}

func (g gate) Mode() message.Mode     { return g.session.currentMode() }
func (g gate) Hides(path string) bool { return g.thread.policy.Load().Hides(path) }
func (g gate) PlanFile() string       { return g.thread.planFile }

func (g gate) Decide(c permission.Call) message.Decision {
	mode := g.Mode()
	d := g.thread.policy.Load().Decide(mode, c)
	if d.Behavior == message.Ask && mode == message.ModeDontAsk {
		d.Behavior, d.Reason = message.Deny, d.Reason+", and the mode is dontAsk"
	}
	return d
}

func (g gate) mayFetch(host string) bool {
	return g.Decide(permission.Call{Tool: "WebFetch", Access: tool.Access{Domain: host}}).Behavior == message.Allow
}

func (g gate) Ask(ctx context.Context, q message.Question) (message.Answer, error) {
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
