package skiff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/window"
	"github.com/skiff/skiff/internal/model/route"
	"github.com/skiff/skiff/provider"
)

// reload reads the settings for a turn. If they have gone bad since the last
// one, those of the last one hold.
func (s *Session) reload() (*config.Config, agent.Settings) {
	var settings agent.Settings
	cfg, err := s.loadConfig()
	if err == nil {
		settings, err = s.settings(cfg)
	}
	if err != nil {
		s.warn(fmt.Sprintf("keeping the earlier settings: %v", err))
		cfg = s.currentConfig()
		settings, _ = s.settings(cfg) // they were checked when they were read
	}
	s.warn(cfg.Warnings...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config = cfg
	if s.effortChosen {
		settings.Effort = s.effort
	}
	s.effort = settings.Effort
	return cfg, settings
}

// settings works out what the options, variables and files ask of a turn.
func (s *Session) settings(cfg *config.Config) (agent.Settings, error) {
	r := &reading{s: s, cfg: cfg}
	settings := agent.Settings{
		Effort: r.effort(), Thinking: r.thinking(), Context: r.context(),
		MaxRounds: s.opts.MaxTurns, TokenBudget: s.opts.TokenBudget, TaskBudget: s.opts.TaskBudget,
		MaxOutput:   r.number("CLAUDE_CODE_MAX_OUTPUT_TOKENS", 0),
		MaxRetries:  r.number("CLAUDE_CODE_MAX_RETRIES", 10),
		Concurrency: max(1, r.number("CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY", 10)),
		EarlyStart:  isOn(cfg.EarlyToolStartEnabled),
		Structured:  s.opts.Schema != nil,
		Profile:     cfg.Env.Bool("CLAUDE_CODE_PROFILE_QUERY"),
	}
	r.checkCacheTTLs()
	fallbacks := s.opts.FallbackModels
	if fallbacks == nil {
		fallbacks = cfg.FallbackModel
	}
	for _, name := range fallbacks {
		settings.Fallbacks = append(settings.Fallbacks, r.model(name))
	}
	if cfg.CompactModel != "" {
		settings.CompactModel = new(r.model(cfg.CompactModel))
	}
	small, err := s.router.Small(s.currentModel(), cfg.SmallModel)
	settings.SmallModel = new(s.router.Secondary(small))
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("the smallModel setting: %w", err))
	}
	return settings, cmp.Or(r.err, s.requireSandbox(cfg))
}

// A reading of the settings keeps the first error that it meets. A bad value in
// a file is only a warning, as one bad key must not stop the rest.
type reading struct {
	s   *Session
	cfg *config.Config
	err error
}

func (r *reading) number(variable string, fallback int) int {
	n, err := r.cfg.Env.Int(variable, fallback)
	r.err = cmp.Or(r.err, err)
	return n
}

func (r *reading) model(name string) provider.Model {
	model, err := r.s.router.ResolveBeside(name, r.s.currentModel())
	if err == nil && !r.s.opts.preview {
		err = r.s.checkModel(model)
	}
	r.err = cmp.Or(r.err, err)
	return model
}

func (r *reading) thinking() provider.Thinking {
	switch budget := r.number("MAX_THINKING_TOKENS", -1); {
	case r.s.opts.Thinking != nil:
		return *r.s.opts.Thinking
	case budget >= 0:
		return provider.Thinking{Off: budget == 0, Budget: budget}
	}
	return provider.Thinking{Off: !isOn(r.cfg.AlwaysThinkingEnabled)}
}

func (r *reading) checkCacheTTLs() {
	main, secondary := route.CacheTTLs(r.cfg)
	for _, ttl := range []string{main, secondary} {
		if ttl != "" && ttl != "5m" && ttl != "1h" {
			r.s.warn(fmt.Sprintf("ignoring the prompt cache TTL %.40q; choose 5m or 1h", ttl))
		}
	}
}

func (r *reading) effort() provider.Effort {
	if role := r.s.role; role != nil {
		if effort, _ := parseEffort(role.Effort); effort != "" {
			return effort
		}
	}
	if asked := cmp.Or(string(r.s.opts.Effort), r.cfg.Env.Get("CLAUDE_CODE_EFFORT_LEVEL")); asked != "" {
		effort, err := parseEffort(asked)
		r.err = cmp.Or(r.err, err)
		return effort
	}
	effort, err := parseEffort(r.cfg.EffortLevel)
	if err != nil {
		r.s.warn("ignoring the effortLevel setting: " + err.Error())
	}
	return effort
}

func (r *reading) context() agent.Context {
	cfg, policy := r.cfg, strings.ToLower(r.cfg.ContextPolicy)
	if policy != "" && policy != "auto" && policy != "keep" {
		r.s.warn(fmt.Sprintf("ignoring the contextPolicy setting %q; choose auto or keep", cfg.ContextPolicy))
	}
	return agent.Context{
		Policy:    window.Policy{Keep: policy == "keep", Window: r.number("CLAUDE_CODE_AUTO_COMPACT_WINDOW", 0)},
		Pruning:   window.Pruning{Snip: isOn(cfg.SnipEnabled), Microcompact: isOn(cfg.MicrocompactEnabled)},
		Summaries: isOn(cfg.AutoCompactEnabled) && !cfg.Env.Bool("DISABLE_AUTO_COMPACT"),
		Collapse:  isOn(cfg.CollapseEnabled),
	}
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

// SaveSetting sets a top-level key, such as "model", in the user's own settings
// file. The value must marshal to JSON.
func (s *Session) SaveSetting(key string, value any) error {
	return s.currentConfig().SaveUserSetting(key, value)
}
