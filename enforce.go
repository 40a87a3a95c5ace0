package skiff

import (
	"context"
	"fmt"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/internal/model/credential"
)

// enforce makes a thread follow the settings, rules, hooks and folders as they now stand.
func (s *Session) enforce(t *thread) {
	s.enforcing.Lock()
	defer s.enforcing.Unlock()
	cfg := s.currentConfig()
	_, rules := s.gatherRules(cfg)
	others := s.otherDirs(cfg)
	memories := s.memories(t, cfg)
	policy := permission.New(permission.Options{
		Tools: builtInSpecs(),
		Dir:   s.opts.Dir, Added: others, Home: cfg.Env.Home(), Own: cfg.UserDirs(), Rules: rules, Trusted: cfg.IsTrusted,
		IsOutput: t.isOutput, PlanFile: t.planFile, AutoAllowSandboxed: isOn(cfg.Sandbox.AutoAllowBashIfSandboxed),
		SavesInDir: cfg.LocalDir != cfg.Root, MemoryDirs: memories.Dirs(), SavedMemory: savesUnasked(cfg, memories),
		Secrets: credential.Files(cfg.Home, cfg.Env),
	})
	t.policy.Store(policy)
	s.configureHooks(t)

	confine := s.opts.Sandbox || cfg.Sandbox.Enabled
	if confine && s.checkSandbox() != nil {
		s.warn(fmt.Sprintf("commands run without a sandbox, and ask as usual: %v", s.checkSandbox()))
		confine = false
	}
	if confine {
		opts := sandbox.Options{
			Settings: cfg.Sandbox, Env: cfg.Env, Dirs: append([]string{s.opts.Dir}, others...), Own: cfg.UserDirs(),
			Rules: policy, Helper: s.opts.SandboxHelper,
		}
		if !s.opts.Ephemeral {
			opts.CacheDir = transcript.Store{Home: cfg.Home, Dir: s.opts.Dir}.CacheDir()
		}
		opts.ProtectedFolders, opts.ProtectedFiles = permission.ProtectedNames()
		t.sandbox.Configure(opts)
	}
	t.confined.Store(confine)
}

// requireSandbox refuses to go on without a sandbox that the settings insist on.
func (s *Session) requireSandbox(cfg *config.Config) error {
	if (s.opts.Sandbox || cfg.Sandbox.Enabled) && cfg.Sandbox.FailIfUnavailable && s.checkSandbox() != nil {
		return fmt.Errorf("the settings require a sandbox (sandbox.failIfUnavailable): %w", s.checkSandbox())
	}
	return nil
}

func (s *Session) probeSandbox() error { return sandbox.Check(context.Background(), s.opts.Env) }
