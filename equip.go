package skiff

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/internal/model/route"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/message"
)

// equip gives a thread its tools and its agent.
func (s *Session) equip(t *thread, cfg *config.Config) (err error) {
	t.sandbox, t.hooks = sandbox.New(), s.newHookRunner(t, cfg)
	s.formTeam(t)
	s.enforce(t)
	t.shell, err = shell.New(shell.Options{
		Env:       cfg.Env,
		Dir:       func() string { return t.Facts().ShellDir },
		Ended:     func(task shell.Task) { s.tell(t, transcript.Attachment(message.TopicTask, task.Notice()), true) },
		StopOther: t.team.Stop,
		Changed:   s.announceTask,
		Sandbox: func() *sandbox.Sandbox {
			if t.confined.Load() {
				return t.sandbox
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	tools, err := s.toolbox(t, cfg)
	if err != nil {
		return err
	}
	t.agent = &agent.Agent{
		Conversation: t.Conversation, Providers: s.router.Provider, Tools: tools, Gate: gate{s, t}, Log: s.opts.Logger,
		Dir: s.opts.Dir, Env: s.commandEnv(cfg), OutputDir: t.outputDir, Editor: s.opts.Editor, Attended: s.opts.Attended,
		Model: s.modelInUse, Probe: s.router.Probe, Hurry: s.hurry, WindowRemedy: route.WindowRemedy,
		Hooks: hooks{s, t}, Resource: s.hub.Resource, BeforeChange: t.checkpoint.before,
		Nearby: func(path string) []message.Loaded { return s.nearby(t, path) },
		OverBudget: func() bool {
			return s.opts.MaxBudgetUSD > 0 && t.Totals().Cost.USD-t.spentBefore >= s.opts.MaxBudgetUSD
		},
		Inbox: func(ctx context.Context) []transcript.Record {
			return slices.Concat(s.resize(ctx, t), t.takeNotices(), t.seat.Mail(t.Facts().Team.Delivered), s.roundNews(t), s.prefetched(t), s.takeInputs(ctx))
		},
	}
	if !s.opts.Awake {
		t.agent.Linger = t.linger
	}
	if _, top := s.top(t); top != t { // the money, the checkpoint and the words are the user's
		t.agent.OverBudget, t.agent.BeforeChange = top.agent.OverBudget, top.checkpoint.before
		t.agent.Resource = nil // a model wrote its prompt, so a mention must not get past the rules
		t.agent.UserWords = func(room int) []string { return top.Window().Said(room) }
	}
	return nil
}

// commandEnv keeps skiff's own credentials from the commands that a model runs.
func (s *Session) commandEnv(cfg *config.Config) []string {
	env := cfg.Env
	if !cfg.PassKeysToCommands || cfg.Sandbox.Enabled || s.opts.Sandbox {
		env = s.router.WithoutKeys(env)
	}
	for _, plugin := range s.catalog().Plugins {
		if plugin.BinDir != "" {
			env = env.With(map[string]string{"PATH": env.Get("PATH") + string(filepath.ListSeparator) + plugin.BinDir})
		}
	}
	return env
}
