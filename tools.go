package skiff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/core/subagent"
	"github.com/skiff/skiff/internal/tools/consult"
	"github.com/skiff/skiff/internal/tools/deferred"
	"github.com/skiff/skiff/internal/tools/file"
	"github.com/skiff/skiff/internal/tools/recall"
	"github.com/skiff/skiff/internal/tools/search"
	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/internal/tools/todo"
	"github.com/skiff/skiff/internal/tools/web"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// toolbox returns the tools that the options leave. The rarely used ones are deferred.
func (s *Session) toolbox(t *thread, cfg *config.Config) (*agent.Toolbox, error) {
	options := s.prefixOptions(t)
	listed := s.builtInTools(t, cfg, options.Attended)
	rare := append(t.seat.Tools(), t.team.SendMessage(t.seat), file.NotebookEdit())
	names := options.Tools
	if names == nil && options.Bare {
		names = []string{"Bash", "Read", "Edit"}
	}
	for _, name := range names {
		if !slices.ContainsFunc(slices.Concat(listed, rare), func(t tool.Tool) bool { return isCalled(t, name) }) {
			s.warn(fmt.Sprintf("ignoring %q in --tools: there is no such tool here", name))
		}
	}
	names = withPatchTools(names)
	unwanted := func(t tool.Tool) bool {
		return names != nil && !slices.ContainsFunc(names, func(name string) bool { return isCalled(t, name) })
	}
	listed = slices.DeleteFunc(listed, unwanted)
	rare = slices.DeleteFunc(rare, unwanted)

	if s.isCustom(patchTool) {
		listed = slices.DeleteFunc(listed, func(t tool.Tool) bool { return isCalled(t, patchTool) })
	}

	loadable := func() []tool.Tool {
		policy := t.policy.Load()
		return slices.DeleteFunc(slices.Concat(rare, s.servedTools()), func(t tool.Tool) bool {
			return policy.Removes(t.Spec().Name) || s.lacks(t.Spec().Name)
		})
	}
	if len(rare) > 0 || s.hasServers() {
		listed = append(listed, deferred.Search(loadable), deferred.Call())
	}
	box, err := agent.NewToolbox(slices.DeleteFunc(append(listed, s.customTools()...), func(t tool.Tool) bool { return s.lacks(t.Spec().Name) }))
	if err == nil {
		box.Deferred = loadable
	}
	return box, err
}

// withPatchTools completes a list of the tools to have, so that it serves every model.
// Some edit with apply_patch, which does the work of Edit and of Write.
func withPatchTools(names []string) []string {
	lists := func(name string) bool {
		return slices.ContainsFunc(names, func(entry string) bool { return strings.EqualFold(withoutSpecifier(entry), name) })
	}
	switch {
	case lists(patchTool):
		return append(slices.Clip(names), "Edit", "Write")
	case lists("Edit"):
		return append(slices.Clip(names), patchTool)
	}
	return names
}

// withoutSpecifier returns the tool of an entry such as Bash(git *).
func withoutSpecifier(entry string) string {
	name, _, _ := strings.Cut(entry, "(")
	return name
}

// customTools returns those that the options bring.
func (s *Session) customTools() []tool.Tool {
	if s.opts.Schema == nil {
		return s.opts.Tools
	}
	return append(slices.Clip(s.opts.Tools), agent.OutputTool(s.opts.Schema))
}

func (s *Session) isCustom(name string) bool {
	return slices.ContainsFunc(s.customTools(), func(t tool.Tool) bool { return t.Spec().Name == name })
}

func isCalled(t tool.Tool, name string) bool {
	return strings.EqualFold(t.Spec().Name, name) || slices.Contains(t.Spec().Aliases, name)
}

func (s *Session) hasServers() bool {
	return s.ownHub != nil || len(s.hub.Status()) > 0
}

func (s *Session) builtInTools(t *thread, cfg *config.Config, attended bool) []tool.Tool {
	g := gate{s, t}
	tools := []tool.Tool{
		t.shell.Bash(), file.Read(), file.Edit(), file.Write(), file.ApplyPatch(), search.Glob(), search.Grep(), t.shell.TaskStop(),
		recall.Tool(t.Log), t.team.Agent(), s.skillTool(t), todo.Write(func() []message.Todo { return t.Facts().Todos }),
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

// lacks reports whether the agent file of a session, or of one above it, keeps a
// tool from it.
func (s *Session) lacks(name string) bool {
	names := func(entry string) bool {
		entry = withoutSpecifier(entry)
		server := strings.HasPrefix(entry, "mcp__") && strings.HasPrefix(name, strings.TrimSuffix(entry, "__*")+"__")
		return entry == "*" || server || strings.EqualFold(entry, name) || entry == "Task" && name == "Agent"
	}
	denies := func(entry string) bool { return !strings.Contains(entry, "(") && names(entry) }
	// These reach only what the agent has anyway.
	essential := slices.Contains([]string{"Recall", "ToolSearch", "CallTool", agent.OutputName}, name) ||
		s.opts.lineage != nil && s.opts.lineage.name != "" && subagent.IsTeamTool(name)
	switch role := s.role; {
	case s.depth() == maxDepth && (name == "Agent" || name == "SendMessage"):
		return true
	case name == patchTool && !s.isCustom(name) && s.lacks("Edit"):
		return true
	case role != nil && !essential && (role.Tools != nil && !slices.ContainsFunc(withPatchTools(role.Tools), names) || slices.ContainsFunc(role.DisallowedTools, denies)):
		return true
	}
	return s.opts.lineage != nil && s.opts.Parent.lacks(name)
}

// builtInSpecs describes the built-in tools that give their rules or aliases a meaning.
func builtInSpecs() (specs tool.Specs) {
	sh := &shell.Shell{}
	for _, t := range []tool.Tool{
		sh.Bash(), sh.TaskStop(), file.Read(), file.Edit(), file.Write(), file.ApplyPatch(), file.NotebookEdit(),
		search.Glob(), search.Grep(), web.Fetch(web.FetchOptions{}), (*Session).skillTool(nil, nil), (&subagent.Team{}).Agent(),
	} {
		specs = append(specs, t.Spec())
	}
	return specs
}
