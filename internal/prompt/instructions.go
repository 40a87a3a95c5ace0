package prompt

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/git"
	"github.com/skiff/skiff/internal/transcript"
)

// A File is an instruction file, as the model reads it.
type File = transcript.Instruction

// A Place is where a conversation works.
type Place struct {
	Dir    string
	Others []string // further working folders
	// Hides, if set, reports whether the model must not see a file.
	Hides func(path string) bool
}

// Found is what a search for instruction files came to.
type Found struct {
	// Files go from the most general to the most particular, each followed by its imports.
	Files []File
	// Warnings name what was left out and why.
	Warnings []string
	// Withheld names what trusting the project would let in.
	Withheld []string
}

// Instructions reads the instruction files that apply to a place.
func Instructions(cfg *config.Config, place Place) Found {
	if cfg.Bare || cfg.Env.Bool("CLAUDE_CODE_DISABLE_CLAUDE_MDS") {
		return Found{}
	}
	l := newLoader(cfg, place.Hides)
	l.file(openFolder(cfg.ManagedDir).find("CLAUDE.md"), origin{scope: config.Managed})
	if cfg.Uses(config.User) {
		for _, dir := range cfg.UserDirs() {
			l.setUp(openFolder(dir), "CLAUDE.md", origin{scope: config.User})
		}
	}

	for _, dir := range place.Others {
		if levels := levelsDownTo(cfg, dir); len(levels) > 0 {
			added := levels[len(levels)-1]
			added.project, added.foreign = added.path, true
			l.levels([]level{added})
		}
	}
	l.levels(levelsDownTo(cfg, place.Dir))
	return l.Found
}

func (l *loader) levels(levels []level) {
	cfg, name := l.cfg, "AGENTS.md"
	if slices.ContainsFunc(levels, l.hasClaudeFile) {
		name = "CLAUDE.md"
	}
	for _, level := range levels {
		if cfg.Uses(config.Project) {
			from := origin{config.Project, level.project, level.foreign}
			l.file(level.find(name), from)
			for _, setUp := range level.setUps {
				l.setUp(setUp, name, from)
			}
		}
		if cfg.Uses(config.Local) {
			l.file(level.find("CLAUDE.local.md"), origin{config.Local, level.project, level.foreign})
		}
	}
}

// setUp loads a .claude or .skiff folder.
func (l *loader) setUp(f folder, name string, from origin) {
	l.file(f.find(name), from)
	l.rules(f.find("rules"), from)
}

// hasClaudeFile reports whether a level has a file that AGENTS.md gives way to.
func (l *loader) hasClaudeFile(at level) bool {
	counts := func(f folder, name string, scope config.Scope) bool {
		path := f.find(name)
		return path != "" && l.cfg.Uses(scope) && !l.excluded(path)
	}
	shared := func(f folder) bool { return counts(f, "CLAUDE.md", config.Project) }
	return shared(at.folder) || slices.ContainsFunc(at.setUps, shared) || counts(at.folder, "CLAUDE.local.md", config.Local)
}

// A level is the working folder or one above it.
type level struct {
	folder
	setUps  []folder // its .claude and .skiff, unless they are the user's
	project string   // what its files may draw on: its repository, else itself
	foreign bool     // it is an added folder
}

func levelsDownTo(cfg *config.Config, dir string) []level {
	if !cfg.Uses(config.Project) && !cfg.Uses(config.Local) {
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	home := cfg.Env.Home()
	// A repository of dotfiles does not make all in the home folder one project.
	root, inRepository := git.Root(dir)
	inRepository = inRepository && !sameFile(root, home)

	var levels []level
	for ; ; dir = filepath.Dir(dir) {
		at := level{folder: openFolder(dir), project: dir}
		if inRepository && within(root, dir) {
			at.project = root
		}
		for _, path := range config.ProjectDirs(dir) {
			if _, err := os.Stat(path); err != nil {
				continue
			}
			if !sameFile(dir, home) && !sameFile(path, cfg.ClaudeDir) && !sameFile(path, cfg.Home) {
				at.setUps = append(at.setUps, openFolder(path))
			}
		}
		levels = append(levels, at)
		if dir == filepath.Dir(dir) {
			slices.Reverse(levels)
			return levels
		}
	}
}
