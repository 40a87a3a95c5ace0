package access

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/skiff/skiff/internal/core/setup"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/internal/extend/memory"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/internal/model/credential"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A Guard applies an [Access] to one conversation. It is safe for concurrent use.
type Guard struct {
	access   *Access
	planFile string
	isOutput func(path string) bool
	sandbox  *sandbox.Sandbox

	deriving sync.Mutex
	policy   atomic.Pointer[Policy]
}

// A Policy is all that follows from one snapshot of the set-up and one state of an
// [Access]. It never changes.
type Policy struct {
	*permission.Policy
	Setup     *setup.Snapshot
	Rules     []Rule
	Hooks     []hook.Source // besides those of the settings
	Memory    memory.Store
	Sandboxed bool

	version uint64
}

// Guard returns the guard of a conversation, which may write its plan file and read the
// files for which isOutput is true. The caller must close it.
func (a *Access) Guard(planFile string, isOutput func(path string) bool) *Guard {
	return &Guard{access: a, planFile: planFile, isOutput: isOutput, sandbox: sandbox.New(&a.sandbox.network)}
}

// Close releases the sandbox.
func (g *Guard) Close() { g.sandbox.Close() }

// Policy returns the policy in force. It derives a new one whenever the set-up or the
// grants have changed, so that code that changes them has nothing more to do.
func (g *Guard) Policy() *Policy {
	if p := g.policy.Load(); g.isCurrent(p) {
		return p
	}
	g.deriving.Lock()
	defer g.deriving.Unlock()
	p := g.policy.Load()
	if !g.isCurrent(p) {
		p = g.derive()
		g.policy.Store(p)
	}
	return p
}

func (g *Guard) isCurrent(p *Policy) bool {
	return p != nil && p.Setup == g.access.opts.Setup.Current() && p.version == g.access.version.Load()
}

func (g *Guard) derive() *Policy {
	a := g.access
	// The version is read first, so that a change made meanwhile outdates the result.
	p := &Policy{version: a.version.Load(), Setup: a.opts.Setup.Current()}
	cfg := p.Setup.Config
	rules := a.gatherRules(p.Setup)
	others := a.otherDirs(p.Setup)
	memories := a.memory(p.Setup)
	p.Rules = rules.listed
	p.Hooks = a.HookSources(p.Setup)
	p.Memory = memory.Store{
		Dir: memories.Own, ClaudeMemory: memories.Claude, ReadOnly: a.opts.Ephemeral,
		Hides: g.Hides, Warn: func(text string) { a.opts.Events.Warn(text) },
	}
	opts := permission.Options{
		Dir: a.opts.Dir, Original: p.Setup.Dir, Isolation: a.isolation, Added: others, Home: cfg.Env.Home(), Env: cfg.Env, Own: cfg.UserDirs(),
		Tools: a.opts.Tools, Rules: rules.parsed, Trusted: cfg.IsTrusted, Names: a.opts.Names,
		Blocks: blocks(cfg), IsOutput: g.isOutput, PlanFile: g.planFile, AutoAllowSandboxed: setup.IsOn(cfg.Sandbox.AutoAllowBashIfSandboxed),
		JudgeCommands: cfg.AutoMode.ClassifyAllShell, SkillFiles: a.readableSkillFiles(),
		SavesInDir: cfg.LocalDir != cfg.Root, MemoryDirs: p.Memory.Dirs(), Secrets: credential.Files(cfg.Home, cfg.Env),
	}
	if dir := p.Memory.Writable(); p.Setup.MaySaveUnasked(dir) {
		opts.SavedMemory = dir
	}
	p.Policy = permission.New(opts)
	p.Sandboxed = a.usesSandbox(cfg)
	if p.Sandboxed || a.isolation.Root != "" {
		g.configureSandbox(p, others)
	}
	return p
}

// Hides reports whether the model must not see a file.
func (g *Guard) Hides(path string) bool { return g.Policy().Hides(path) }

// Withholds reports whether the model may not see a file unasked.
func (g *Guard) Withholds(path string) bool { return g.Policy().Withholds(path) }

// Masker returns what hides the secrets in the result of a call that has run.
func (g *Guard) Masker(access tool.Access) secret.Masker { return g.Policy().Masker(access) }

// MaskerAfter is [Guard.Masker] for a call that ran for took.
func (g *Guard) MaskerAfter(access tool.Access, took time.Duration) secret.Masker {
	return g.Policy().MaskerAfter(access, took)
}

// PlanFile returns the file that may be written in plan mode.
func (g *Guard) PlanFile() string { return g.planFile }

// Decide applies the rules and the mode to a call, and asks nobody.
func (g *Guard) Decide(c permission.Call) message.Decision {
	a := g.access
	policy := g.Policy()
	mode := a.EffectiveMode()
	d := policy.Decide(mode, c)
	if a.isLimited(c.Tool, mode) {
		d = policy.Decide(message.ModeDefault, c)
		d.UserOnly = d.Behavior == message.Ask
	}
	if a.readOnly && d.Behavior != message.Deny && c.Access.MayChangeFiles() && policy.Decide(message.ModePlan, c).Behavior != message.Allow {
		return message.Decision{Behavior: message.Deny, Reason: "an agent of type " + a.role.Name + " changes nothing"}
	}
	if c.Access.Command != "" && d.Behavior != message.Deny && !policy.Sandboxed {
		return g.decideUnconfined(policy, c, d)
	}
	return d
}
