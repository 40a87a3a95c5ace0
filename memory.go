package skiff

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/memory"
	"github.com/skiff/skiff/internal/extend/skill"
)

// A recollection is what a thread's turns hand on to each other about memory.
type recollection struct {
	query   string                   // for the next round to start ranking
	ranked  chan []transcript.Record // what came of that
	unnoted int                      // inputs since the last extraction
	answer  string                   // of the last turn
	hinted  []string
}

// memories returns the repository's set, or the one that the agent file asks for.
func (s *Session) memories(t *thread, cfg *config.Config) memory.Store {
	store := memory.Store{
		ReadOnly: s.opts.Ephemeral, Hides: func(path string) bool { return t.policy.Load().Hides(path) }, Warn: func(text string) { s.warn(text) },
	}
	if s.opts.Bare || cfg.Home == "" || !isOn(cfg.AutoMemoryEnabled) || cfg.Env.Bool("CLAUDE_CODE_DISABLE_AUTO_MEMORY") {
		return store
	}
	switch {
	case s.role != nil && s.role.Memory != "":
		store.Dir, store.Borrowed = agentMemoryDirs(cfg, s.role)
	case s.opts.lineage == nil:
		store.Dir, store.Borrowed = s.memoryDirs(cfg)
	}
	return store
}

func (s *Session) memoryDirs(cfg *config.Config) (own, borrowed string) {
	root := git.MainRoot(cfg.Root)
	own = (transcript.Store{Home: cfg.Home, Dir: root}).MemoryDir()
	if cfg.ClaudeDir != "" {
		borrowed = transcript.Store{Home: cfg.ClaudeDir, Dir: root}.MemoryDir()
	}
	for _, layer := range cfg.Layers {
		switch dir, from := cfg.Env.ExpandHome(layer.Settings.AutoMemoryDirectory), filepath.Dir(layer.Path); {
		case dir == "":
		case !filepath.IsAbs(dir):
			s.warn(layer.Name + ": ignoring autoMemoryDirectory; start it with / or ~/")
		case from == cfg.ClaudeDir || filepath.Base(from) == ".claude": // Claude Code saves there
			borrowed = filepath.Clean(dir)
		default:
			own = filepath.Clean(dir)
		}
	}
	return own, borrowed
}

// savesUnasked returns the folder in which the model needs no consent to write notes. An
// untrusted project's text must not reach, through a shared one, the work on others.
func savesUnasked(cfg *config.Config, store memory.Store) string {
	if dir := store.Writable(); dir != "" && (fspath.Within(dir, projectStore(cfg)) || cfg.IsTrusted()) {
		return dir
	}
	return ""
}

// projectStore returns the folder in skiff's home that is this repository's alone.
func projectStore(cfg *config.Config) string {
	return filepath.Dir(transcript.Store{Home: cfg.Home, Dir: git.MainRoot(cfg.Root)}.MemoryDir())
}

// agentMemoryDirs names nothing in an untrusted project, where a link could lead anywhere.
func agentMemoryDirs(cfg *config.Config, role *skill.Agent) (own, borrowed string) {
	name := strings.ReplaceAll(url.QueryEscape(role.Name), ".", "%2E")
	in := func(dir string) string { return filepath.Join(dir, "agent-memory", name) }
	local := in(projectStore(cfg))
	switch claude := filepath.Join(cfg.Root, ".claude"); {
	case role.Memory == "user":
		return in(cfg.Home), in(cmp.Or(cfg.ClaudeDir, cfg.Home))
	case !cfg.IsTrusted():
		return local, ""
	case role.Memory == "project":
		return in(filepath.Join(cfg.Root, ".skiff")), in(claude)
	default:
		return local, filepath.Join(claude, "agent-memory-local", name)
	}
}

// memorySections returns the index as the model first saw it, and what has changed
// since, so that a new memory costs its line and not the whole index again.
func (s *Session) memorySections(t *thread, canWrite bool) []transcript.Section {
	store := s.memories(t, s.currentConfig())
	first := transcript.Section{Name: "memory", Text: asLogged(store.Briefing(min(memory.MaxIndexBytes, s.currentModel().Window/5), canWrite))}
	if first.Text == "" || s.prefixOptions(t).Bare {
		return nil
	}
	if told := t.Facts().Briefing; told != nil {
		if i := slices.IndexFunc(told.Sections, func(section transcript.Section) bool { return section.Name == first.Name }); i >= 0 {
			switch changes := memory.Changes(told.Sections[i].Text, first.Text); {
			case changes == "":
				first = told.Sections[i]
			case len(changes) < len(first.Text)/2:
				return []transcript.Section{told.Sections[i], {Name: "changes to your memory", Text: changes}}
			}
		}
	}
	return []transcript.Section{first}
}

// asksFor reads a switch that is on by default only in the terminal and in a job.
func (s *Session) asksFor(setting *bool) bool {
	top, _ := s.top(nil)
	return isOn(setting) && (setting != nil || top.opts.Touches || top.opts.Remembers)
}
