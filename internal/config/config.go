// Package config finds the settings files that apply to a folder and merges
// them.
package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/textfile"
)

// A Scope says whose a file is.
type Scope string

// The scopes, from the lowest precedence to the highest.
const (
	User    Scope = "user"    // the user's, for every project
	Project Scope = "project" // shared by all who work on a project
	Local   Scope = "local"   // the user's, for one project
	Flag    Scope = "flag"    // given with --settings
	Managed Scope = "managed" // an administrator's
)

// Options say where to look for settings.
type Options struct {
	Dir        string // the working folder, as an absolute path
	Env        environ.Env
	Sources    []string // of user, project and local; nil means all
	Extra      string   // --settings: a file's path, or JSON
	Bare       bool     // use nothing but managed settings and Extra
	ManagedDir string   // empty means the platform's
}

// A Config is the settings in force, and where they came from.
type Config struct {
	Settings
	Layers []Layer // what Settings was merged from, the lowest first

	Env        environ.Env // Options.Env with Settings.Env on top
	Home       string      // SKIFF_HOME or ~/.skiff; "" when there is no home folder
	ClaudeDir  string      // CLAUDE_CONFIG_DIR or ~/.claude; likewise
	ManagedDir string
	Sources    []Scope // those of User, Project and Local that are in use
	Bare       bool
	Warnings   []string // one line each, for the user
}

// A Layer is what one file says.
type Layer struct {
	Scope    Scope
	Path     string // empty for JSON given with --settings
	Settings Settings
}

// Load reads the settings for a folder. A bad key is left out with a warning,
// but a file that cannot be read is an error: it may hold deny rules.
func Load(opts Options) (*Config, error) {
	sources, err := parseSources(opts.Sources)
	if err != nil {
		return nil, err
	}
	if opts.Bare {
		sources = nil
	}
	c := &Config{
		Home:       opts.userDir("SKIFF_HOME", ".skiff"),
		ClaudeDir:  opts.userDir("CLAUDE_CONFIG_DIR", ".claude"),
		ManagedDir: cmp.Or(opts.ManagedDir, platformManagedDir()),
		Sources:    sources,
		Bare:       opts.Bare,
	}
	files, err := c.find(opts)
	if err != nil {
		return nil, err
	}
	all := newMerger()
	for _, f := range c.withoutProject(files) {
		doc, err := f.parse()
		if err != nil {
			return nil, err
		}
		if warning := textfile.Garbled(doc.text); warning != "" {
			c.Warnings = append(c.Warnings, doc.name+", "+warning)
		}
		layer := Layer{Scope: f.scope, Path: f.path}
		c.Warnings = append(c.Warnings, newMerger().merge(&layer.Settings, doc)...)
		c.Layers = append(c.Layers, layer)
		all.merge(&c.Settings, doc) // its warnings are the layer's again
	}
	c.Env = opts.Env.With(c.Settings.Env)
	return c, nil
}

// Uses reports whether files of the User, Project or Local scope are looked for.
func (c *Config) Uses(scope Scope) bool {
	return slices.Contains(c.Sources, scope)
}

// UserDirs returns the folders of the user's own set-up, the lowest first.
func (c *Config) UserDirs() []string {
	return slices.DeleteFunc(slices.Compact([]string{c.ClaudeDir, c.Home}), func(dir string) bool { return dir == "" })
}

// ProjectDirs returns the folders in dir for a project's set-up, the lowest first.
func ProjectDirs(dir string) []string {
	return []string{filepath.Join(dir, ".claude"), filepath.Join(dir, ".skiff")}
}

// withoutProject leaves out a project's own files. They can run programs and
// redirect requests, and whoever wrote them is not known to be trusted.
func (c *Config) withoutProject(files []file) []file {
	var kept []file
	var ignored []string
	for _, f := range files {
		if f.scope == Project || f.scope == Local {
			ignored = append(ignored, f.path)
		} else {
			kept = append(kept, f)
		}
	}
	if len(ignored) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf(
			"a project's own settings have no effect (%s); to use a file that you trust, pass it with --settings",
			strings.Join(ignored, ", ")))
	}
	return kept
}

func parseSources(names []string) ([]Scope, error) {
	if names == nil {
		return []Scope{User, Project, Local}, nil
	}
	var sources []Scope
	for _, name := range names {
		switch scope := Scope(strings.ToLower(strings.TrimSpace(name))); scope {
		case User, Project, Local:
			sources = append(sources, scope)
		case "": // an empty flag, split at commas
		default:
			return nil, fmt.Errorf("unknown setting source %q; choose from user, project and local", name)
		}
	}
	return sources, nil
}

// userDir returns the folder that a variable names, else name in the home folder.
func (o Options) userDir(variable, name string) string {
	if dir := o.Env.Get(variable); dir != "" {
		return o.abs(dir)
	}
	if home := o.Env.Home(); filepath.IsAbs(home) {
		return filepath.Join(home, name)
	}
	return ""
}

func (o Options) abs(path string) string {
	if path = o.Env.ExpandHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(o.Dir, path)
}

func platformManagedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}
