package access

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/setup"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A sandboxState is what the sandboxes of a session have in common.
type sandboxState struct {
	check   func() error
	network sandbox.Network

	// The sandbox is offered until the user has answered one question that offered it.
	offered, answered, accepted atomic.Bool
}

func newSandboxState(opts Options) *sandboxState {
	return &sandboxState{check: sync.OnceValue(func() error {
		return sandbox.Check(context.Background(), sandbox.Options{Env: opts.Env, Settings: opts.Setup.Current().Config.SandboxInForce()})
	})}
}

func (s *sandboxState) noteAnswer() { s.answered.Store(s.offered.Load()) }

// WantsSandbox reports whether the options, the settings or the user ask for a sandbox.
func (a *Access) WantsSandbox(cfg *config.Config) bool {
	if parent := a.opts.Parent; parent != nil && parent.sandbox.accepted.Load() {
		return true
	}
	return a.opts.Sandbox || a.sandbox.accepted.Load() || cfg.SandboxInForce().Enabled
}

// RequireSandbox fails if the settings insist on a sandbox and none is available.
func (a *Access) RequireSandbox(cfg *config.Config) error {
	if a.WantsSandbox(cfg) && cfg.SandboxInForce().FailIfUnavailable && a.sandbox.check() != nil {
		return fmt.Errorf("the settings require a sandbox (sandbox.failIfUnavailable): %w", a.sandbox.check())
	}
	return nil
}

// enableSandbox switches the sandbox on for the session, and with save for the project.
func (a *Access) enableSandbox(save bool) error {
	a.change(func() { a.sandbox.accepted.Store(true) })
	if !save {
		return nil
	}
	if err := a.config().SaveSandbox(); err != nil {
		return fmt.Errorf("the sandbox is on for this session, but %w", err)
	}
	return nil
}

// usesSandbox reports whether commands are to run in the sandbox.
func (a *Access) usesSandbox(cfg *config.Config) bool {
	if !a.WantsSandbox(cfg) {
		return false
	}
	if err := a.sandbox.check(); err != nil {
		a.opts.Events.Warn(fmt.Sprintf("there is no sandbox, so no command runs without your consent: %v", err))
		return false
	}
	return true
}

// configureSandbox makes the sandbox follow p.
func (g *Guard) configureSandbox(p *Policy, otherDirs []string) {
	a := g.access
	cfg := p.Setup.Config
	opts := sandbox.Options{
		Settings: cfg.SandboxInForce(), Env: cfg.Env, Dirs: append([]string{a.opts.Dir}, otherDirs...), Own: cfg.UserDirs(),
		Rules: p.Policy, Helper: a.opts.SandboxHelper, Worktree: a.isolation.Root, Originals: a.isolation.Originals,
		BlockReads: cfg.Permissions.BlockReadsOutside,
	}
	if !opts.Settings.TakesDomainsFrom(config.Project) {
		opts.Rules = listedHosts{p.Policy, a.allowRulesFrom(p.Setup, opts.Settings.TakesDomainsFrom)}
	}
	if !a.opts.Ephemeral {
		opts.CacheDir = a.opts.Setup.Projects.Store(a.opts.Dir).CacheDir()
	}
	opts.ProtectedFolders, opts.ProtectedFiles = permission.ProtectedNames()
	g.sandbox.Configure(opts)
}

// listedHosts is a policy under which only some of the allow rules open a host.
type listedHosts struct {
	*permission.Policy
	allowed *permission.Policy
}

func (l listedHosts) Domain(host string) message.Behavior {
	if behavior := l.Policy.Domain(host); behavior != message.Allow {
		return behavior
	}
	return l.allowed.Domain(host)
}

func (l listedHosts) NamesHost(host string) bool { return l.allowed.NamesHost(host) }

// allowRulesFrom returns a policy that has only the allow rules of some scopes.
func (a *Access) allowRulesFrom(s *setup.Snapshot, counts func(config.Scope) bool) *permission.Policy {
	set := &ruleSet{access: a, setup: s}
	for _, layer := range s.Config.Layers {
		if counts(layer.Scope) {
			set.add(message.Allow, layer.Settings.Permissions.Allow, permission.Source{Name: layer.Name, Anchor: layer.Anchor})
		}
	}
	return permission.New(permission.Options{Dir: a.opts.Dir, Rules: set.parsed})
}

// Sandbox returns the sandbox for a command that starts now, or nil if there is none.
func (g *Guard) Sandbox() *sandbox.Sandbox {
	if g.Policy().Sandboxed {
		return g.sandbox
	}
	return nil
}

// Isolation returns what keeps a command out of a worktree's originals where no sandbox does, or nil.
func (g *Guard) Isolation() *sandbox.Isolation {
	if g.Policy().Sandboxed || g.access.isolation.Root == "" {
		return nil
	}
	isolation, err := g.sandbox.Isolation()
	if err != nil {
		g.access.opts.Events.Warn(fmt.Sprintf("this system cannot make your checkout read-only for a worktree's commands (%v), so what a script changes there is only reported", err))
	}
	return isolation
}

// HostConsent returns why a confined command needs consent to reach a host.
func (g *Guard) HostConsent(host string) *message.Decision {
	d := &message.Decision{Behavior: message.Ask, Reason: "a command in the sandbox wants to reach " + host, UserOnly: true}
	d.Rules = g.Policy().Decide(message.ModeDefault, permission.Call{Access: tool.Access{Domain: host}}).Rules
	return d
}

// decideUnconfined amends the decision on a command for which there is no sandbox.
func (g *Guard) decideUnconfined(p *Policy, c permission.Call, d message.Decision) message.Decision {
	a := g.access
	cfg := p.Setup.Config
	if a.WantsSandbox(cfg) {
		// Rules and modes were chosen with a sandbox in mind, so none of them stands in for it.
		if !setup.IsOn(cfg.SandboxInForce().AllowUnsandboxedCommands) {
			return message.Decision{Behavior: message.Deny, Reason: "there is no sandbox, and sandbox.allowUnsandboxedCommands is false"}
		}
		return message.Decision{Behavior: message.Ask, Reason: "the sandbox is missing, so it would run unconfined", UserOnly: true}
	}
	// Without a helper the sandbox has no network, and keys that were passed on cannot be taken back.
	if d.Behavior != message.Ask || a.sandbox.answered.Load() || a.opts.SandboxHelper == "" || cfg.PassKeysToCommands.All() {
		return d
	}
	c.Access.Sandboxed = true
	if p.Decide(a.EffectiveMode(), c).Behavior == message.Allow && a.sandbox.check() == nil {
		d.Sandbox = true
		a.sandbox.offered.Store(true)
	}
	return d
}
