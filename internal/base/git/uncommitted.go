package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/message"
)

const maxComparedMB = 4

// Uncommitted returns how the files under root differ from the last commit, with their
// diffs. It compares bytes, and so runs none of the repository's filters.
func Uncommitted(ctx context.Context, env environ.Env, root string) (changes message.Changes, err error) {
	blobs := map[string]string{}
	if head := Head(ctx, env, root); head != "" {
		if blobs, err = Tree(ctx, env, root, head); err != nil {
			return changes, fmt.Errorf("read the last commit: %w", err)
		}
	}
	names := slices.Collect(maps.Keys(blobs))
	err = Files(ctx, env, root, func(name string) bool {
		if blobs[name] == "" && !strings.HasSuffix(name, "/") {
			names = append(names, name)
		}
		return true
	})
	slices.Sort(names)
	for _, name := range names {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return changes, fmt.Errorf("compare the project's files: %w", err)
		}
		now, problem := readAsBlob(filepath.Join(root, name))
		id := blobs[name]
		gone := errors.Is(problem, fs.ErrNotExist)
		switch {
		case problem != nil && !gone:
			changes.LeftOut = append(changes.LeftOut, fmt.Sprintf("%s: %v", name, problem))
		case id == "" && !gone:
			changes.Files = append(changes.Files, compare(message.FileChange{Path: name, Created: true}, nil, now))
		case id != "" && (gone || !IsBlob(id, now)):
			err = Blobs(ctx, env, root, []string{id}, func(_ int, before []byte) bool {
				changes.Files = append(changes.Files, compare(message.FileChange{Path: name, Deleted: gone}, before, now))
				return true
			})
		}
	}
	return changes, err
}

// readAsBlob returns what git would store for a file or a link.
func readAsBlob(path string) ([]byte, error) {
	switch info, err := os.Lstat(path); {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return []byte(target), err
	case !info.Mode().IsRegular():
		return nil, fs.ErrNotExist
	case info.Size() > maxComparedMB<<20:
		return nil, fmt.Errorf("over %d MB", maxComparedMB)
	}
	return os.ReadFile(path)
}

func compare(file message.FileChange, before, after []byte) message.FileChange {
	if bytes.IndexByte(before, 0) >= 0 || bytes.IndexByte(after, 0) >= 0 {
		return file
	}
	file.Diff = udiff.Unified("a", "b", string(before), string(after))
	_, hunks, _ := strings.Cut(file.Diff, "@@")
	file.Added = strings.Count(hunks, "\n+")
	file.Removed = strings.Count(hunks, "\n-")
	return file
}
