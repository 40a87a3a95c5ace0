package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/safefile"
)

// readOnlyGitConfig has a value that git parses only when it is about to write a file.
const readOnlyGitConfig = "[core]\nsharedRepository = permission denied, as this checkout is read-only\n"

// Env returns env with what makes up for the gaps of Landlock.
func (i *Isolation) Env(env environ.Env) environ.Env {
	if i.usesMounts {
		return env
	}
	vars := map[string]string{}
	if dir, _ := i.tempDir(i.zones().parents()); dir != "" { // Start reports an error.
		vars["TMPDIR"] = dir
	}
	if settings, err := i.gitSettings(); err == nil {
		vars["GIT_CONFIG_PARAMETERS"] = strings.TrimSpace(env.Get("GIT_CONFIG_PARAMETERS") + settings)
		vars["GIT_OPTIONAL_LOCKS"] = "0" // Without this, git status writes too.
	}
	return env.With(vars)
}

// gitSettings makes git fail before it changes an original's HEAD or index. Landlock cannot
// protect those, as git must be able to replace the files beside them.
func (i *Isolation) gitSettings() (settings string, err error) {
	scratch, err := i.box.scratchDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch, ".read-only.gitconfig")
	if !fspath.Exists(path) {
		err = safefile.Replace(path, []byte(readOnlyGitConfig), 0o600)
	}
	for _, dir := range i.box.options().Originals {
		if gitDir := git.Dir(dir); isGitDir(gitDir) {
			settings += " " + environ.Quote("includeIf.gitdir:"+match.Escape(fspath.Real(gitDir), "*?[")+".path="+path)
		}
	}
	return settings, err
}

// tempDir returns a folder to stand in for the temporary one, or "" if that is none of the parents.
func (i *Isolation) tempDir(parents []string) (string, error) {
	if !slices.Contains(parents, fspath.Real(i.box.options().Env.TempDir())) {
		return "", nil
	}
	return i.box.scratchDir()
}

// makeToolFolders makes the folders that common tools would make in the home folder on first use.
func makeToolFolders(env environ.Env) {
	programs := map[string]string{ // by the folder that each needs; any system has sh
		".cache": "sh", ".config": "sh", ".local": "sh",
		".npm": "npm", "go": "go", ".cargo": "cargo", ".m2": "java", ".gradle": "java",
	}
	for name, program := range programs {
		dir := filepath.Join(env.Home(), name)
		if fspath.Exists(dir) {
			continue
		}
		if _, err := env.LookPath(program); err == nil {
			_ = os.Mkdir(dir, 0o700) // If this fails, the tool says so.
		}
	}
}
