// Package git is the one place that runs git. A repository may come from a
// stranger, so nothing here takes git's locks or runs a program that the
// repository's configuration or attributes name.
package git

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
)

// A repo runs git in one folder of a work tree.
type repo struct {
	dir   string
	env   environ.Env
	stdin io.Reader
	// overrides are options that outweigh the configuration, for git and its children.
	overrides []string
}

func open(env environ.Env, dir string) (repo, error) {
	if _, err := env.LookPath("git"); err != nil {
		return repo{}, err
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return repo{}, err
	}
	root, ok := Root(dir)
	if !ok {
		return repo{}, errors.New("not in a git repository")
	}
	return repo{dir: dir, env: append(slices.DeleteFunc(slices.Clone(env), redirects),
		"GIT_WORK_TREE="+root, // core.worktree could name any folder
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=", // stops the fetch in a git too old for the line above
		"LC_ALL=C",
	)}, nil
}

// redirects reports whether an entry of the environment would point git at
// something other than the folder that it runs in, as those of a git hook do.
func redirects(entry string) bool {
	switch name, _, _ := strings.Cut(entry, "="); name {
	case "GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG":
		return true
	}
	return false
}

// run passes git's output to read. If read returns true it has had enough: git
// is stopped, and that is no error.
func (r repo) run(ctx context.Context, read func(io.Reader) (enough bool), args ...string) error {
	cmd, err := r.env.Command(ctx, r.dir, "git", slices.Concat([]string{
		"--no-pager",
		"-c", "core.fsmonitor=",
		"-c", "core.hooksPath=" + os.DevNull,
		"-c", "safe.bareRepository=explicit",
	}, r.overrides, args)...)
	if err != nil {
		return err
	}
	cmd.Stdin = r.stdin
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Cancel = func() error {
		out.Close() // git may be a wrapper whose child holds the pipe
		return cmd.Process.Kill()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if read(out) {
		_ = cmd.Cancel()
		_ = cmd.Wait()
		return nil
	}
	return errors.Join(cmd.Wait(), ctx.Err())
}

// output returns the first limit bytes that git prints.
func (r repo) output(ctx context.Context, limit int, args ...string) (string, error) {
	var data []byte
	err := r.run(ctx, func(out io.Reader) bool {
		data, _ = io.ReadAll(io.LimitReader(out, int64(limit))) // run reports what ended it
		return len(data) == limit
	}, args...)
	if err != nil {
		return "", err
	}
	return string(data), nil
}
