package skiff

import (
	"context"
	"errors"
	"slices"

	"github.com/skiff/skiff/internal/core/prompt"
	"github.com/skiff/skiff/internal/model/route"
)

// preview runs look on a session that needs no credentials and stores nothing.
func preview(opts Options, look func(*Session) error) error {
	opts.Ephemeral, opts.preview = true, true
	s, err := New(opts)
	if err != nil {
		return err
	}
	return errors.Join(look(s), s.Close())
}

// withoutConversation returns opts less the choice of a stored conversation.
func withoutConversation(opts Options) Options {
	opts.Resume = ""
	opts.Continue = false
	opts.Fork = false
	opts.SessionID = ""
	return opts
}

// SystemPrompt returns the parts of the system prompt that a [Session] with these
// options would send.
func SystemPrompt(ctx context.Context, opts Options) (parts []string, err error) {
	err = preview(opts, func(s *Session) error {
		parts = slices.DeleteFunc(slices.Clone(s.prefix(ctx, s.thread, s.config).System), func(part string) bool { return part == "" })
		return nil
	})
	return parts, err
}

// A Setup is what a [Session] with some options would work with.
type Setup struct {
	// Home is skiff's own folder.
	Home string `json:"home"`
	// Root is the project: the repository, or else the working folder.
	Root    string `json:"root"`
	Trusted bool   `json:"trusted"` // the project's own settings hold
	// Withheld lists what is off in the project until the user trusts it.
	Withheld []string `json:"withheld,omitempty"`

	Settings     []string    `json:"settings,omitempty"`     // files, the lowest first
	Instructions []string    `json:"instructions,omitempty"` // likewise
	Memories     []string    `json:"memories,omitempty"`     // files, starting with an index that need not exist
	Rules        []Rule      `json:"rules,omitempty"`        // those in force
	Extensions   []Extension `json:"extensions,omitempty"`   // loaded or skipped
	Sandboxed    bool        `json:"sandboxed"`              // commands would be confined
	Model        string      `json:"model"`                  // the one that would answer

	// KeySource names the credential. If there is none to use, KeyProblem says
	// why, and what to do.
	KeySource  string `json:"key_source,omitempty"`
	KeyProblem string `json:"key_problem,omitempty"`
	// NeedsLogin means that the problem is one that a key would mend.
	NeedsLogin bool `json:"needs_login,omitempty"`

	Warnings []string `json:"warnings,omitempty"` // one line each, for the user
}

// Setup returns what the session works with.
func (s *Session) Setup() Setup {
	cfg, t := s.currentConfig(), s.current()
	found := prompt.Instructions(cfg, s.place(t, cfg))
	s.warn(found.Warnings...)
	setup := Setup{
		Home: cfg.Home, Root: cfg.Root, Trusted: cfg.IsTrusted(), Withheld: slices.Concat(cfg.Withheld, found.Withheld, s.catalog().Withheld), Extensions: s.Extensions(),
		Sandboxed: t.confined.Load(), Model: s.currentModel().Name(),
	}
	if s.modelProblem == nil { // else a locked keychain would be asked a second time
		setup.KeySource = s.router.KeySource(s.currentModel())
	}
	setup.Rules, _ = s.gatherRules(cfg)
	setup.Memories = s.memories(t, cfg).Files()
	for _, layer := range cfg.Layers {
		setup.Settings = append(setup.Settings, layer.Name)
	}
	for _, file := range found.Files {
		setup.Instructions = append(setup.Instructions, file.Path)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	setup.Warnings = slices.Clone(s.warned)
	return setup
}

// Inspect reads the set-up that the options lead to. It runs nothing of the
// project's, and asks no model anything.
func Inspect(opts Options) (setup Setup, err error) {
	err = preview(withoutConversation(opts), func(s *Session) error {
		setup = s.Setup()
		if s.modelProblem != nil {
			setup.KeyProblem = s.modelProblem.Error()
			setup.NeedsLogin = route.NeedsLogin(s.modelProblem)
		}
		return nil
	})
	return setup, err
}

// Trust records that the user trusts the project that the options lead to, so that
// its own settings hold in later sessions. It approves the MCP servers that the
// project has now, which [Setup.Withheld] lists.
func Trust(opts Options) error {
	return preview(withoutConversation(opts), func(s *Session) error {
		if err := s.config.SaveTrust(); err != nil {
			return err
		}
		return s.approvePresentServers()
	})
}
