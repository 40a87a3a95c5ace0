package skiff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/agent"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/route"
	"github.com/skiff/skiff/internal/sandbox"
	"github.com/skiff/skiff/internal/tools/consult"
	"github.com/skiff/skiff/internal/tools/file"
	"github.com/skiff/skiff/internal/tools/recall"
	"github.com/skiff/skiff/internal/tools/search"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/internal/tools/todo"
	"github.com/skiff/skiff/internal/tools/web"
	"github.com/skiff/skiff/internal/transcript"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// equip gives a thread its tools and its agent.
func (s *Session) equip(t *thread, cfg *config.Config) (err error) {
	t.sandbox = sandbox.New()
	s.enforce(t)
	t.shell, err = shell.New(shell.Options{
		Env: cfg.Env,
		Dir: func() string { return t.Facts().ShellDir },
		Ended: func(task shell.Task) {
			t.notify(transcript.Attachment(message.TopicTask, task.Notice()))
			s.mu.Lock()
			defer s.mu.Unlock()
			s.wake()
		},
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
	tools, err := agent.NewToolbox(append(s.chosenTools(t, cfg), s.opts.Tools...))
	if err != nil {
		return err
	}
	t.agent = &agent.Agent{
		Conversation: t.Conversation, Providers: s.router.Provider, Tools: tools, Gate: gate{s, t}, Log: s.opts.Logger,
		Dir: s.opts.Dir, Env: s.commandEnv(cfg), OutputDir: t.outputDir, Model: s.currentModel, Hurry: s.hurry, WindowRemedy: route.WindowRemedy,
		OverBudget: func() bool {
			return s.opts.MaxBudgetUSD > 0 && t.Totals().Cost.USD-t.spentBefore >= s.opts.MaxBudgetUSD
		},
		Inbox: func(ctx context.Context) []transcript.Record {
			return slices.Concat(s.resize(ctx, t), t.takeNotices(), s.modeNews(t), s.takeInputs(ctx))
		},
	}
	return nil
}

// chosenTools returns the built-in tools that the options leave.
func (s *Session) chosenTools(t *thread, cfg *config.Config) []tool.Tool {
	options := s.prefixOptions(t)
	tools := s.builtInTools(t, cfg, options.Attended)
	names := options.Tools
	if names == nil && options.Bare {
		names = []string{"Bash", "Read", "Edit"}
	}
	if names == nil {
		return tools
	}
	for _, name := range names {
		if !slices.ContainsFunc(tools, func(t tool.Tool) bool { return strings.EqualFold(t.Spec().Name, name) }) {
			s.warn(fmt.Sprintf("ignoring %q in --tools: there is no such tool here", name))
		}
	}
	return slices.DeleteFunc(tools, func(t tool.Tool) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(t.Spec().Name, name) })
	})
}

func (s *Session) builtInTools(t *thread, cfg *config.Config, attended bool) []tool.Tool {
	g := gate{s, t}
	tools := []tool.Tool{
		t.shell.Bash(), file.Read(), file.Edit(), file.Write(), search.Glob(), search.Grep(), t.shell.TaskStop(),
		recall.Tool(t.Log), todo.Write(func() []message.Todo { return t.Facts().Todos }),
		web.Fetch(web.FetchOptions{
			Env:      cfg.Env,
			MayFetch: g.mayFetch,
			Named:    func(host string) bool { return t.policy.Load().NamesHost(host) },
		}),
		web.Search(func(ctx context.Context, req provider.SearchRequest) (*provider.SearchResult, error) {
			return t.agent.Search(ctx, req)
		}),
	}
	if attended {
		tools = append(tools, consult.Ask(), consult.EnterPlanMode(g), consult.ExitPlanMode(g))
	}
	return tools
}

// withholds returns the test for a tool that a model is not offered.
func (s *Session) withholds(t *thread, model provider.Model) func(tool string) bool {
	p, err := s.router.Provider(model)
	_, searches := p.(provider.Searcher)
	small, removes := isSmall(t.Learnt(model)), t.policy.Load().Removes
	return func(name string) bool {
		custom := slices.ContainsFunc(s.opts.Tools, func(t tool.Tool) bool { return t.Spec().Name == name })
		essential := slices.Contains([]string{"Bash", "Read", "Edit", "Write", "Grep", "Recall"}, name)
		return removes(name) || name == "WebSearch" && !searches && err == nil || small && !custom && !essential
	}
}

// isSmall reports whether the usual prompt and tools would crowd a model's window.
func isSmall(model provider.Model) bool { return model.Window < 30_000 }

// commandEnv keeps skiff's own credentials from the commands that a model runs.
func (s *Session) commandEnv(cfg *config.Config) []string {
	if cfg.PassKeysToCommands && !cfg.Sandbox.Enabled && !s.opts.Sandbox {
		return cfg.Env
	}
	return s.router.WithoutKeys(cfg.Env)
}
