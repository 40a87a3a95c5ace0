package skiff

import (
	"slices"

	"github.com/skiff/skiff/internal/core/agent"
	"github.com/skiff/skiff/internal/tools/deferred"
	"github.com/skiff/skiff/provider"
)

const patchTool = "apply_patch"

// withholds returns the test for a tool that a model is not offered. A call to
// such a tool still runs, unless a rule forbids it.
func (s *Session) withholds(t *thread, model provider.Model) func(tool string) bool {
	p, err := s.router.Provider(model)
	isSearcher := provider.CanSearch(p, model)
	searches := isSearcher || err != nil
	small := isSmall(t.Learnt(model)) && s.prefixOptions(t).Tools == nil // the user's own list holds
	removes := t.policy.Load().Removes
	patches := model.Family == provider.GPT && slices.Contains(t.agent.Tools.Names(), patchTool) && !removes(patchTool)
	return func(name string) bool {
		switch {
		case removes(name):
			return true
		case s.isCustom(name):
			return false
		}
		switch name {
		case patchTool:
			return !patches
		case "Edit", "Write":
			return patches
		case "Bash", "Read", "Recall":
			return false
		case "Grep": // a small model searches for text that it has made up
			return small && agent.NeedsGuidance(model)
		case deferred.SearchName, deferred.CallName:
			return small && !s.hasServers()
		case "WebSearch":
			return small || !searches
		}
		return small
	}
}

// isSmall reports whether the usual prompt and tools would crowd a model's window,
// or be too much for the model.
func isSmall(model provider.Model) bool { return model.Window < 30_000 || agent.NeedsGuidance(model) }
