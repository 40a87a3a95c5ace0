package prompt

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/internal/git"
)

// A File is an instruction file, as the model reads it.
type File struct {
	Path  string `json:"path"`
	Scope string `json:"scope"` // managed, user, project or local; an import has its importer's
	Text  string `json:"text"`
}

// Instructions returns the instruction files for dir, from the most general to
// the most particular, each followed by its imports. Warnings name what was
// left out and why; they repeat on each call until the cause is gone.
func Instructions(cfg *config.Config, dir string) (files []File, warnings []string) {
	if cfg.Bare || cfg.Env.Bool("CLAUDE_CODE_DISABLE_CLAUDE_MDS") {
		return nil, nil
	}
	l := newLoader(cfg)
	l.file(openFolder(cfg.ManagedDir).find("CLAUDE.md"), origin{scope: config.Managed})
	if cfg.Uses(config.User) {
		for _, dir := range cfg.UserDirs() {
			l.setUp(openFolder(dir), "CLAUDE.md", origin{scope: config.User})
		}
	}

	levels := levelsDownTo(cfg, dir)
	name := "AGENTS.md"
	if slices.ContainsFunc(levels, l.hasClaudeFile) {
		name = "CLAUDE.md"
	}
	for _, level := range levels {
		if cfg.Uses(config.Project) {
			from := origin{config.Project, level.project}
			l.file(level.find(name), from)
			for _, setUp := range level.setUps {
				l.setUp(setUp, name, from)
			}
		}
		if cfg.Uses(config.Local) {
			l.file(level.find("CLAUDE.local.md"), origin{config.Local, level.project})
		}
	}
	return l.files, l.warnings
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
