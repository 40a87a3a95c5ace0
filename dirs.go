package skiff

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/config"
	"github.com/skiff/skiff/message"
)

func (s *Session) resolveDir(path, base string) (string, error) {
	path = s.currentConfig().Env.ExpandHome(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("cannot add %s, which is no folder; check the path", path)
	}
	return filepath.EvalSymlinks(path)
}

// otherDirs returns the working folders besides the first.
func (s *Session) otherDirs(cfg *config.Config) []string {
	top, _ := s.top(nil)
	top.mu.Lock()
	dirs := slices.Clone(top.addedDirs)
	top.mu.Unlock()
	for _, path := range cfg.Permissions.AdditionalDirectories {
		if dir, err := s.resolveDir(path, top.settingsDir); err != nil {
			s.warn("additionalDirectories: " + err.Error())
		} else {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// changeDirs returns the folders as they are to be saved.
func (s *Session) changeDirs(u message.Update) (saved []string, err error) {
	dirs := make([]string, len(u.Directories))
	for i, path := range u.Directories {
		if dirs[i], err = s.resolveDir(path, s.opts.Dir); err != nil && u.Type == message.AddDirectories {
			return nil, err
		}
		dirs[i] = cmp.Or(dirs[i], path) // one that is gone can still be removed
	}
	defer s.enforce(s.current())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addedDirs = changeList(s.addedDirs, u.Type, dirs)
	switch {
	case u.Type == message.RemoveDirectories:
		return slices.Concat(dirs, u.Directories), nil
	case u.Destination == message.ToProjectSettings: // other people read it, in other places
		return u.Directories, nil
	}
	return dirs, nil
}
