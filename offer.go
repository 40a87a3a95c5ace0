package skiff

import (
	"slices"

	"github.com/skiff/skiff/internal/tools/deferred"
	"github.com/skiff/skiff/provider"
)

// withholds returns the test for a tool that a model is not offered.
func (s *Session) withholds(t *thread, model provider.Model) func(tool string) bool {
	p, err := s.router.Provider(model)
	_, searches := p.(provider.Searcher)
	small, removes := isSmall(t.Learnt(model)), t.policy.Load().Removes
	return func(name string) bool {
		custom := s.isCustom(name)
		essential := slices.Contains([]string{"Bash", "Read", "Edit", "Write", "Grep", "Recall"}, name) ||
			s.hasServers() && (name == deferred.SearchName || name == deferred.CallName)
		return removes(name) || name == "WebSearch" && !searches && err == nil || small && !custom && !essential
	}
}

// isSmall reports whether the usual prompt and tools would crowd a model's window.
func isSmall(model provider.Model) bool { return model.Window < 30_000 }
