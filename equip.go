package skiff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/permission"
	"github.com/skiff/skiff/internal/tools/file"
	"github.com/skiff/skiff/internal/tools/recall"
	"github.com/skiff/skiff/internal/tools/search"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/internal/tools/todo"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// equip gives a thread its tools and its agent.
func (s *Session) equip(t *thread, cfg *config.Config) (err error) {
	t.shell, err = shell.New(shell.Options{
		Env:   cfg.Env,
		Dir:   func() string { return t.Facts().ShellDir },
		Ended: func(task shell.Task) { t.notify(transcript.Attachment(transcript.TopicTask, task.Notice())) },
	})
	if err != nil {
		return err
	}
	tools, err := agent.NewToolbox(append(s.builtInTools(t), s.opts.Tools...))
	if err != nil {
		return err
	}
	t.agent = &agent.Agent{
		Conversation: t.Conversation, Provider: s.provider, Tools: tools, Gate: s.policy(t, cfg), Log: s.opts.Logger,
		Dir: s.opts.Dir, Env: cfg.Env, OutputDir: t.outputDir,
		Model: func() provider.Model {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.model
		},
		OverBudget: func() bool {
			return s.opts.MaxBudgetUSD > 0 && t.Totals().Cost.USD-t.spentBefore >= s.opts.MaxBudgetUSD
		},
		Inbox: func(ctx context.Context) []transcript.Record { return append(t.takeNotices(), s.takeInputs(ctx)...) },
	}
	return nil
}

func (s *Session) builtInTools(t *thread) []tool.Tool {
	tools := []tool.Tool{t.shell.Bash(), file.Read(), file.Edit()}
	if s.prefixOptions(t).Bare {
		return tools
	}
	return append(tools,
		file.Write(), search.Glob(), search.Grep(), t.shell.TaskStop(), recall.Tool(t.Log),
		todo.Write(func() []message.Todo { return t.Facts().Todos }),
	)
}

func (s *Session) policy(t *thread, cfg *config.Config) *permission.Policy {
	allowed := slices.Clone(s.opts.AllowedTools)
	for _, rule := range allowed {
		if strings.Contains(rule, "(") {
			s.warn(fmt.Sprintf("ignoring %q: only whole tools can be allowed", rule))
		}
	}
	if len(cfg.Permissions.Deny)+len(cfg.Permissions.Ask) > 0 {
		s.warn("the deny and ask rules in the settings are not enforced")
	}
	for _, t := range s.opts.Tools {
		allowed = append(allowed, t.Spec().Name)
	}
	return &permission.Policy{Dir: s.opts.Dir, Allowed: allowed, IsOutput: t.isOutput, Mode: func() message.Mode {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.mode
	}}
}
