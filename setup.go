package skiff

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/anthropic"
)

const defaultModel = "sonnet"

// open does the work of [New], checking all that it can before the first turn.
func (s *Session) open() (err error) {
	if s.config, err = s.loadConfig(); err != nil {
		return err
	}
	cfg := s.config
	s.warn(cfg.Warnings...)
	if s.mode, err = checkMode(s.opts.Mode, cfg); err != nil {
		return err
	}
	if _, err := s.settings(cfg); err != nil {
		return err
	}
	for _, t := range s.opts.Tools {
		if err := agent.CheckSpec(t.Spec()); err != nil {
			return err
		}
	}
	source, err := s.findStored(cfg)
	if err != nil {
		return err
	}
	if s.provider == nil {
		if err := s.connect(cfg); err != nil {
			return err
		}
	}
	if s.thread, err = s.openThread(cfg, source, s.opts.SessionID); err != nil {
		return err
	}
	s.choice = s.opts.Model
	s.model, err = s.resolveModel(cmp.Or(s.choice, cfg.Env.Get("ANTHROPIC_MODEL"), s.thread.Facts().Model), cfg)
	return err
}

func (s *Session) loadConfig() (*config.Config, error) {
	return config.Load(config.Options{
		Dir: s.opts.Dir, Env: s.opts.Env, Sources: s.opts.SettingSources,
		Extra: s.opts.Settings, Bare: s.opts.Bare, ManagedDir: s.opts.managedDir,
	})
}

// reload reads the settings for a turn. If they have gone bad since the last
// one, those of the last one hold.
func (s *Session) reload(t *thread) (*config.Config, agent.Settings) {
	var settings agent.Settings
	cfg, err := s.loadConfig()
	if err == nil {
		settings, err = s.settings(cfg)
	}
	if err != nil {
		s.warn(fmt.Sprintf("keeping the earlier settings: %v", err))
		cfg = s.config
		settings, _ = s.settings(cfg) // they were checked when they were read
	}
	s.warn(cfg.Warnings...)
	if s.opts.MaxBudgetUSD > 0 {
		settings.SpendLimit = t.spentBefore + s.opts.MaxBudgetUSD
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config = cfg
	return cfg, settings
}

// settings works out what the options, variables and files ask of a turn.
func (s *Session) settings(cfg *config.Config) (agent.Settings, error) {
	var errs []error
	number := func(name string, fallback int) int {
		n, err := cfg.Env.Int(name, fallback)
		errs = append(errs, err)
		return n
	}
	out := agent.Settings{
		MaxRounds: s.opts.MaxTurns, TokenBudget: s.opts.TokenBudget, TaskBudget: s.opts.TaskBudget,
		MaxOutput:   number("CLAUDE_CODE_MAX_OUTPUT_TOKENS", 0),
		MaxRetries:  number("CLAUDE_CODE_MAX_RETRIES", 10),
		Concurrency: max(1, number("CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY", 10)),
		EarlyStart:  isOn(cfg.EarlyToolStartEnabled),
	}

	switch budget := number("MAX_THINKING_TOKENS", -1); {
	case s.opts.Thinking != nil:
		out.Thinking = *s.opts.Thinking
	case budget >= 0:
		out.Thinking = provider.Thinking{Off: budget == 0, Budget: budget}
	default:
		out.Thinking.Off = !isOn(cfg.AlwaysThinkingEnabled)
	}

	var err error
	if out.Effort, err = parseEffort(cmp.Or(string(s.opts.Effort), cfg.Env.Get("CLAUDE_CODE_EFFORT_LEVEL"))); err != nil {
		errs = append(errs, err)
	} else if out.Effort == "" {
		if out.Effort, err = parseEffort(cfg.EffortLevel); err != nil {
			s.warn("ignoring the effortLevel setting: " + err.Error())
		}
	}

	fallbacks := s.opts.FallbackModels
	if fallbacks == nil {
		fallbacks = cfg.FallbackModel
	}
	for _, name := range fallbacks {
		model, err := s.resolveModel(name, cfg)
		out.Fallbacks, errs = append(out.Fallbacks, model), append(errs, err)
	}
	return out, cmp.Or(errs...)
}

// isOn reads a switch that is on unless a file says otherwise.
func isOn(setting *bool) bool { return setting == nil || *setting }

func parseEffort(name string) (provider.Effort, error) {
	effort := provider.Effort(strings.ToLower(strings.TrimSpace(name)))
	if effort == "" || effort == "auto" {
		return "", nil
	}
	levels := []provider.Effort{provider.EffortLow, provider.EffortMedium, provider.EffortHigh, provider.EffortXHigh, provider.EffortMax}
	if !slices.Contains(levels, effort) {
		return "", fmt.Errorf("unknown effort %q; choose from low, medium, high, xhigh and max", name)
	}
	return effort, nil
}

// resolveModel returns the model that a name stands for. An empty name stands
// for the model setting.
func (s *Session) resolveModel(name string, cfg *config.Config) (provider.Model, error) {
	name, wide := strings.CutSuffix(strings.TrimSpace(cmp.Or(name, cfg.Model)), "[1m]")
	switch strings.ToLower(name) {
	case "", "default", "opusplan":
		name = defaultModel
	}
	name = cmp.Or(cfg.Env.Get("ANTHROPIC_DEFAULT_"+strings.ToUpper(name)+"_MODEL"), name)
	if wide && !strings.HasSuffix(name, "[1m]") {
		name += "[1m]"
	}
	model := provider.Lookup(name)
	if model.Price == nil && s.opts.MaxBudgetUSD > 0 {
		return model, fmt.Errorf("the price of %q is unknown, so a budget cannot be kept; use --max-turns, or another model", model.ID)
	}
	window, err := cfg.Env.Int("CLAUDE_CODE_MAX_CONTEXT_TOKENS", 0)
	model.Window = cmp.Or(window, model.Window)
	return model, err
}

func (s *Session) connect(cfg *config.Config) error {
	config, err := anthropic.FromEnv(cfg.Env, cfg.APIKeyHelper)
	if err != nil {
		return err
	}
	config.UserAgent = "skiff/" + Version
	p, err := anthropic.New(config)
	if err != nil {
		return err
	}
	s.provider, s.closeProvider, s.keySource = p, p.Close, config.KeySource
	return nil
}

// checkMode returns a mode in its usual spelling, if it may be used.
func checkMode(mode message.Mode, cfg *config.Config) (message.Mode, error) {
	switch {
	case mode == "" || mode == "manual" || mode == message.ModeDefault:
		return message.ModeDefault, nil
	case mode != message.ModeBypass:
		return "", fmt.Errorf("unknown permission mode %q; choose default or bypassPermissions", mode)
	case strings.EqualFold(cfg.Permissions.DisableBypassPermissionsMode, "disable"):
		return "", errors.New("the settings forbid bypass mode (disableBypassPermissionsMode); use --allowedTools")
	case os.Geteuid() == 0 && !cfg.Env.Bool("IS_SANDBOX"):
		return "", errors.New("bypass mode is refused as root; run as another user, or set IS_SANDBOX=1 if this machine is disposable")
	}
	return mode, nil
}
