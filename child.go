package skiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/core/subagent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/skill"
	"github.com/skiff/skiff/internal/model/route"
	"github.com/skiff/skiff/message"
)

const maxDepth = 3

// A lineage makes a session a sub-agent. It uses its parent's settings, providers,
// servers and skills, and works for one of the parent's threads.
type lineage struct {
	id, path string
	name     string // as a teammate
	again    bool
	role     *skill.Agent
	thread   *thread
	depth    int
}

// top returns the session and thread that the user is in.
func (s *Session) top(t *thread) (*Session, *thread) {
	for s.opts.lineage != nil {
		s, t = s.opts.Parent, s.opts.lineage.thread
	}
	return s, t
}

func (s *Session) depth() int {
	if s.opts.lineage == nil {
		return 0
	}
	return s.opts.lineage.depth
}

// poolDenials adds to a turn's refused calls those of its sub-agents, and passes all on
// to the session above.
func (s *Session) poolDenials(own []message.Denial) []message.Denial {
	s.mu.Lock()
	all := slices.Concat(own, s.childDenials)
	s.childDenials = nil
	s.mu.Unlock()
	if parent := s.opts.Parent; s.opts.lineage != nil {
		parent.mu.Lock()
		defer parent.mu.Unlock()
		parent.childDenials = append(parent.childDenials, all...)
	}
	return all
}

// inheritChildren gives the copy of a conversation copies of its sub-agents' transcripts.
func (t *thread) inheritChildren() error {
	from := agentDir(transcript.OutputDir(t.stored))
	if t.stored == "" || from == t.agentDir {
		return nil
	}
	entries, _ := os.ReadDir(from) // most conversations have none
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		data, err := os.ReadFile(filepath.Join(from, entry.Name()))
		if err = cmp.Or(err, os.MkdirAll(t.agentDir, 0o700)); err == nil {
			err = os.WriteFile(filepath.Join(t.agentDir, entry.Name()), data, 0o600)
		}
		if err != nil {
			return fmt.Errorf("cannot copy a sub-agent's transcript: %w", err)
		}
	}
	return nil
}

func agentDir(outputDir string) string { return filepath.Join(filepath.Dir(outputDir), "subagents") }

// spawn opens a sub-agent. Its errors are for the model.
func (s *Session) spawn(ctx context.Context, t *thread, order subagent.Order) (subagent.Child, error) {
	dir := s.opts.Dir
	path := filepath.Join(t.agentDir, "agent-"+order.ID+".jsonl")
	if order.Again {
		stored := transcript.Describe(path)
		if filepath.Dir(path) != t.agentDir || stored.Turns == 0 {
			return subagent.Child{}, fmt.Errorf("There is no sub-agent %.40q. Give the id from its report, or start a new one.", order.ID)
		}
		order.Type = stored.Name
		order.Worktree = filepath.Base(stored.Dir) == "agent-"+order.ID
	}
	role := s.catalog().Agent(order.Type)
	if role == nil {
		return subagent.Child{}, fmt.Errorf("There is no type of sub-agent called %.80q. %s", order.Type, s.catalog().AgentListing())
	}
	model, err := s.childModel(t, order, role)
	if err != nil {
		return subagent.Child{}, err
	}
	leave := func() string { return "" }
	if order.Worktree || role.Worktree {
		tree, err := git.AddWorktree(ctx, s.currentConfig().Env, dir, "agent-"+order.ID)
		if err != nil {
			return subagent.Child{}, fmt.Errorf("No worktree could be made: %w. Leave isolation out.", err)
		}
		dir, leave = tree.Dir, func() string { return s.leaveWorktree(tree) }
	}

	opts := s.opts
	child, err := New(Options{
		Dir: dir, Env: opts.Env, Model: model, Name: role.Name, Effort: s.Status().Effort, Thinking: opts.Thinking,
		Tools: opts.Tools, Editor: opts.Editor, BuiltInTools: s.prefixOptions(t).Tools, Bare: opts.Bare, MaxTurns: cmp.Or(role.MaxTurns, opts.MaxTurns),
		MaxBudgetUSD: opts.MaxBudgetUSD, FallbackModels: opts.FallbackModels,
		Parent: s, Mode: message.ModeBubble, AllowedTools: opts.AllowedTools, DisallowedTools: opts.DisallowedTools,
		Sandbox: opts.Sandbox, SandboxHelper: opts.SandboxHelper, Ephemeral: opts.Ephemeral,
		Logger: opts.Logger.With("agent", order.ID), Observe: opts.Observe, Now: opts.Now, NewID: opts.NewID,
		lineage: &lineage{id: order.ID, name: order.Name, path: path, again: order.Again, role: role, thread: t, depth: s.depth() + 1},
	})
	if err != nil {
		leave()
		return subagent.Child{}, fmt.Errorf("The sub-agent could not start: %w.", err)
	}
	return subagent.Child{
		Run:        child.Run,
		Transcript: child.current().Log.Path(),
		Background: order.Background || role.Background,
		Close: func() string {
			if err := child.Close(); err != nil {
				s.warn("a sub-agent: " + err.Error())
			}
			return leave()
		},
	}, nil
}

// childModel returns "" for a sub-agent that keeps the model it had.
func (s *Session) childModel(t *thread, order subagent.Order, role *skill.Agent) (string, error) {
	model := t.agent.Model()
	usersChoice := strings.TrimSpace(s.currentConfig().Env.Get("CLAUDE_CODE_SUBAGENT_MODEL"))
	name := cmp.Or(usersChoice, order.Model, s.router.Qualify(role.Model, role.Path), "inherit")
	switch {
	case order.Again:
		return "", nil
	case strings.EqualFold(name, "inherit"):
		return route.FullName(model), nil
	}
	resolve := s.router.Delegate
	if usersChoice != "" {
		resolve = s.router.ResolveBeside
	}
	chosen, err := resolve(name, model)
	if err == nil && name == order.Model && chosen.Provider != model.Provider {
		err = errors.New("only the user can choose another provider")
	}
	if err != nil {
		return "", fmt.Errorf("The model %.80q cannot be used: %w. Leave model out.", name, err)
	}
	return route.FullName(chosen), nil
}

func (s *Session) leaveWorktree(tree git.Worktree) (farewell string) {
	if removed, _ := tree.RemoveIfUnchanged(context.Background(), s.currentConfig().Env); removed {
		return ""
	}
	return fmt.Sprintf(" Its changes are in the worktree %s, on the branch %s.", tree.Dir, tree.Branch)
}

// openChildLog opens the transcript of a sub-agent, beside its parent's.
func (s *Session) openChildLog(t *thread) (found transcript.Findings, err error) {
	from := s.opts.lineage
	identity := transcript.Identity{ID: from.thread.Log.ID, Dir: s.opts.Dir, Version: bareVersion(Version())}
	t.outputDir, t.stored = from.thread.outputDir, from.thread.stored
	if _, err := os.Stat(from.path); !from.again || err != nil {
		t.Log = transcript.New(from.path, identity)
		return found, nil
	}
	t.Log, found, err = transcript.Open(from.path, identity, t.Replay)
	return found, err
}
