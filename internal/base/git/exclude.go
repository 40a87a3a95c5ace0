package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/textfile"
)

const maxExcludeKB = 1024

// Exclude has git ignore a file under root, by a list that is no part of
// what the project tracks. It fails if root is no repository.
func Exclude(root, name string) error {
	dir := CommonDir(root)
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
	text, err := textfile.Read(filepath.Join(dir, list), maxExcludeKB)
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
