package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/textfile"
)

// excludeFromGit has git ignore a file under root, by a list that is no part of
// what the project tracks. It fails if root is no repository.
func excludeFromGit(root, name string) error {
	// In a worktree or a submodule, .git only says where to look.
	dir := filepath.Join(root, ".git")
	if target, ok := pointer(dir, "gitdir:"); ok {
		dir = target
	}
	if target, ok := pointer(filepath.Join(dir, "commondir"), ""); ok {
		dir = target
	}
	repo, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer repo.Close()
	if _, err := repo.Stat("HEAD"); err != nil {
		return err
	}

	const list = "info/exclude"
	pattern := "/" + filepath.ToSlash(name)
	text, err := textfile.Read(filepath.Join(dir, list), maxFileKB)
	if err != nil && !textfile.Missing(err) || slices.Contains(strings.Split(text, "\n"), pattern) {
		return err
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		pattern = "\n" + pattern
	}
	if err := repo.MkdirAll("info", 0o755); err != nil {
		return err
	}
	f, err := repo.OpenFile(list, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(pattern + "\n")
	return errors.Join(err, f.Close())
}

// pointer returns the path that one of git's files holds after a label.
func pointer(path, label string) (target string, ok bool) {
	text, err := textfile.Read(path, maxFileKB)
	target = strings.TrimSpace(strings.TrimPrefix(text, label))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return target, err == nil
}
