package skiff

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/permission"
	"github.com/skiff/skiff/internal/sandbox"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
)

// A Rule is a permission rule in force.
type Rule struct {
	Behavior message.Behavior `json:"behavior"`
	Text     string           `json:"text"`   // as in a settings file
	Source   string           `json:"source"` // its file or flag
}

// Rules lists the permission rules in force.
func (s *Session) Rules() []Rule {
	listed, _ := s.gatherRules(s.currentConfig())
	return listed
}

func (s *Session) resolveDir(path, base string) (string, error) {
	if path = s.currentConfig().Env.ExpandHome(path); !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("cannot add %s, which is no folder; check the path", path)
	}
	return filepath.EvalSymlinks(path)
}

// otherDirs returns the working folders besides the first.
func (s *Session) otherDirs(cfg *config.Config) []string {
	top, _ := s.top(nil)
	top.mu.Lock()
	dirs := slices.Clone(top.addedDirs)
	top.mu.Unlock()
	for _, path := range cfg.Permissions.AdditionalDirectories {
		if dir, err := s.resolveDir(path, top.settingsDir); err != nil {
			s.warn("additionalDirectories: " + err.Error())
		} else {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// gatherRules reads the rules of every source. A bad one is reported, and the
// rest hold.
func (s *Session) gatherRules(cfg *config.Config) (listed []Rule, parsed []permission.Rule) {
	add := func(behavior message.Behavior, texts []string, from permission.Source) {
		for _, text := range texts {
			rule, err := permission.ParseRule(text, behavior, from)
			if err != nil {
				s.warn(fmt.Sprintf("%s: ignoring the %s rule %.200q: %v", from.Name, behavior, text, err))
				continue
			}
			listed, parsed = append(listed, Rule{behavior, text, from.Name}), append(parsed, rule)
			for _, anchor := range s.worktreeAnchors(cfg, behavior, from.Anchor) {
				rule, _ := permission.ParseRule(text, behavior, permission.Source{Name: from.Name, Anchor: anchor})
				parsed = append(parsed, rule)
			}
		}
	}
	for _, layer := range cfg.Layers {
		rules, from := layer.Settings.Permissions, permission.Source{Name: layer.Name, Anchor: layer.Anchor}
		add(message.Deny, rules.Deny, from)
		add(message.Ask, rules.Ask, from)
		add(message.Allow, rules.Allow, from)
	}
	var allowed []string
	session := permission.Source{Name: "this session", Anchor: cfg.LocalDir}
	for at := s; at != nil; at = at.opts.Parent { // a child is bound by all that binds its parent
		at.mu.Lock()
		denied, refused, asked := at.favours.deny, at.grantedRules(message.Deny), at.grantedRules(message.Ask)
		allowed = slices.Concat(allowed, at.grantedRules(message.Allow), at.favours.allow)
		at.mu.Unlock()
		add(message.Deny, refused, session)
		add(message.Ask, asked, session)
		if at.role != nil {
			denied = slices.Concat(denied, at.role.DisallowedTools)
		}
		add(message.Deny, denied, permission.Source{Name: "a skill or agent file", Anchor: cfg.Root})
	}
	// To deny is never to loosen what an administrator has set.
	add(message.Deny, s.opts.DisallowedTools, permission.Source{Name: "--disallowedTools", Anchor: s.opts.Dir})
	if cfg.AllowManagedPermissionRulesOnly {
		if len(s.opts.AllowedTools) > 0 {
			s.warn("ignoring --allowedTools, as the managed settings allow no other rules (allowManagedPermissionRulesOnly)")
		}
		return listed, parsed
	}
	add(message.Allow, s.opts.AllowedTools, permission.Source{Name: "--allowedTools", Anchor: s.opts.Dir})
	for _, t := range s.opts.Tools {
		add(message.Allow, []string{t.Spec().Name}, permission.Source{Name: "Options.Tools"})
	}
	add(message.Allow, allowed, session)
	return listed, parsed
}

// worktreeAnchors returns the further folders from which a rule's paths start. A worktree
// is a second copy of the project, and a rule holds in both: an allow at just the same
// place, and a limit wherever it may have been meant.
func (s *Session) worktreeAnchors(cfg *config.Config, behavior message.Behavior, anchor string) []string {
	top, _ := s.top(nil)
	if s.opts.Dir == top.settingsDir {
		return nil
	}
	twin := func(dir string) string {
		below, _ := filepath.Rel(cfg.Root, dir)
		return filepath.Join(s.opts.Dir, below)
	}
	switch inProject := anchor == cfg.Root || anchor == top.settingsDir; {
	case behavior == message.Allow && inProject:
		return []string{twin(anchor)}
	case behavior != message.Allow && (inProject || anchor == s.opts.Dir):
		return []string{top.settingsDir, s.opts.Dir, twin(top.settingsDir)}
	}
	return nil
}

// hider returns the test for a file that the rules keep from the model.
func (s *Session) hider(cfg *config.Config) func(path string) bool {
	_, rules := s.gatherRules(cfg)
	return permission.New(permission.Options{Dir: s.opts.Dir, Home: cfg.Env.Home(), Rules: rules}).Hides
}

// enforce makes a thread follow the settings, rules, hooks and folders as they now stand.
func (s *Session) enforce(t *thread) {
	s.enforcing.Lock()
	defer s.enforcing.Unlock()
	cfg := s.currentConfig()
	_, rules := s.gatherRules(cfg)
	others := s.otherDirs(cfg)
	memories := s.memories(t, cfg)
	policy := permission.New(permission.Options{
		Dir: s.opts.Dir, Added: others, Home: cfg.Env.Home(), Own: cfg.UserDirs(), Rules: rules, Trusted: cfg.IsTrusted,
		IsOutput: t.isOutput, PlanFile: t.planFile, AutoAllowSandboxed: isOn(cfg.Sandbox.AutoAllowBashIfSandboxed),
		SavesInDir: cfg.LocalDir != cfg.Root, MemoryDirs: memories.Dirs(), SavedMemory: savesUnasked(cfg, memories),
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
