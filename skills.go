package skiff

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/core/command"
	"github.com/skiff/skiff/internal/core/subagent"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/internal/extend/skill"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/tool"
)

// favours are what skills have asked for, for the rest of the turn.
type favours struct {
	allow, deny []string
	model       *provider.Model
	effort      provider.Effort
}

// commands returns the built-in commands, the user's skills and the servers'
// prompts. A skill replaces a built-in command that only stands for a prompt.
func (s *Session) commands() command.Registry {
	if s.opts.lineage != nil { // what a model writes is never a command
		return nil
	}
	catalog := s.catalog()
	all := slices.DeleteFunc(command.BuiltIn(), func(c command.Command) bool {
		own := catalog.Skill(c.Name)
		return c.Kind == message.PromptCommand && own != nil && own.ForUser
	})
	add := func(name, hint, description string, expand func(context.Context, string) (string, error)) {
		all = append(all, command.Command{
			Command: message.Command{Name: name, ArgumentHint: hint, Description: description, Kind: message.PromptCommand},
			Run: func(ctx context.Context, _ command.Host, arguments string) (command.Outcome, error) {
				text, err := expand(ctx, arguments)
				return command.Outcome{Prompt: cmp.Or(strings.TrimSpace(text), "(That command says nothing more.)")}, err
			},
		})
	}
	for _, sk := range catalog.Skills {
		if sk.ForUser {
			add(sk.Name, sk.ArgumentHint, sk.Description, func(ctx context.Context, arguments string) (string, error) {
				text, err := s.useSkill(ctx, s.current(), sk, arguments)
				if sk.Fork {
					text = fmt.Sprintf("Give the following, word for word, to a sub-agent of type %s, and pass on its report.\n\n%s", cmp.Or(sk.Agent, subagent.General), text)
				}
				return text, err
			})
		}
	}
	for _, p := range s.hub.Prompts() {
		add(p.Name, p.ArgumentHint, p.Description, func(ctx context.Context, arguments string) (string, error) {
			content, err := p.Get(ctx, arguments)
			return content.Text(), err
		})
	}
	return all
}

// useSkill grants what a skill asks for, and returns its text.
func (s *Session) useSkill(ctx context.Context, t *thread, sk *skill.Skill, arguments string) (string, error) {
	var model *provider.Model
	if sk.Model != "" && !sk.Fork {
		chosen, err := s.router.Delegate(s.router.Qualify(sk.Model, sk.Path), s.currentModel())
		if err = cmp.Or(err, s.checkModel(chosen)); err != nil {
			s.warn(fmt.Sprintf("%s: ignoring its model: %v", sk.Path, err))
		} else {
			model = &chosen
		}
	}
	effort, _ := parseEffort(sk.Effort) // it was checked when it was read

	s.mu.Lock()
	f := &s.favours
	f.deny, f.model, f.effort = slices.Concat(f.deny, sk.DisallowedTools), cmp.Or(model, f.model), cmp.Or(effort, f.effort)
	if s.opts.lineage == nil { // a child gets no more than its parent has
		f.allow = slices.Concat(f.allow, sk.AllowedTools)
	}
	if len(sk.Hooks) > 0 && !slices.ContainsFunc(s.skillHooks, func(source hook.Source) bool { return source.Name == sk.Path }) {
		s.skillHooks = append(s.skillHooks, hook.Source{Name: sk.Path, Hooks: sk.Hooks, Env: sk.Env})
	}
	s.mu.Unlock()
	s.enforce(t)

	return sk.Expand(ctx, skill.Call{
		Arguments: arguments, SessionID: t.Log.ID, ProjectDir: s.opts.Dir,
		Run: func(ctx context.Context, command string) (string, error) {
			input, _ := json.Marshal(map[string]string{"command": command})
			return t.agent.Try(ctx, "Bash", input)
		},
	})
}

// preload returns the skills that a sub-agent's file names, for its first turn.
func (s *Session) preload(ctx context.Context, t *thread) (records []transcript.Record) {
	if s.role == nil || t.Facts().Prefix != nil {
		return nil
	}
	for _, name := range s.role.Skills {
		sk := s.catalog().Skill(name)
		if sk == nil {
			s.warn(fmt.Sprintf("%s: there is no skill called %q", s.role.Path, name))
		} else if text, err := s.useSkill(ctx, t, sk, ""); err != nil {
			s.warn(fmt.Sprintf("%s: %v", sk.Path, err))
		} else {
			records = append(records, transcript.Load(message.Loaded{Name: "the skill " + sk.Name, Text: text}))
		}
	}
	return records
}

type skillInput struct {
	Name      string `json:"skill"`
	Arguments string `json:"args"`
}

type skillResponse struct {
	Success bool   `json:"success"`
	Name    string `json:"commandName"`
}

func (s *Session) skillTool(t *thread) tool.Tool {
	return tool.Func[skillInput]{
		Spec: tool.Spec{
			Name: "Skill", Description: "Load one of the listed skills, and then follow it. Do so first whenever one fits the job.",
			Schema: []byte(`{"type":"object","required":["skill"],"properties":{"skill":{"type":"string"},"args":{"type":"string"}}}`),
			Verb:   "skill", Rule: tool.Rule{Kind: tool.RuleName, Field: "skill", Params: []string{"args"}},
		},
		Describe: func(_ *tool.Call, in skillInput) message.Label {
			return message.Label{Subject: strings.TrimSpace(in.Name + " " + in.Arguments)}
		},
		Access: func(*tool.Call, skillInput) tool.Access { return tool.Access{ConversationOnly: true} },
		Run: func(ctx context.Context, call *tool.Call, in skillInput) (tool.Result, error) {
			sk := s.catalog().Skill(strings.TrimSpace(in.Name))
			if sk == nil || !sk.ForModel {
				return tool.Result{}, fmt.Errorf("There is no skill %.80q for you to load. Use a name from the list.", in.Name)
			}
			text, err := s.useSkill(ctx, t, sk, in.Arguments)
			switch {
			case err != nil:
				return tool.Result{}, err
			case sk.Fork && !s.lacks("Agent"):
				return t.team.Delegate(ctx, call, text, subagent.Order{Type: sk.Agent, Description: sk.Name, Model: sk.Model})
			}
			result := tool.Text("Loaded. Follow it.")
			result.Loaded, result.Response = []message.Loaded{{Name: "the skill " + sk.Name, Text: text}}, skillResponse{true, sk.Name}
			return result, nil
		},
	}.Tool()
}

func (s *Session) favouredEffort() provider.Effort {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.favours.effort
}
