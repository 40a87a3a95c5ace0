// Package environ is an environment as a value, so that nothing below the
// command line reads the process's own.
package environ

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Env is a list of NAME=value, in which the last of a name wins.
type Env []string

// Get returns a variable's value, or "". For CLAUDE_CODE_X it prefers SKIFF_X.
func (e Env) Get(name string) string {
	_, value := e.find(name)
	return value
}

// find returns the spelling of name that is in force, and its value.
func (e Env) find(name string) (spelling, value string) {
	if rest, ok := strings.CutPrefix(name, "CLAUDE_CODE_"); ok {
		if spelling, value := e.find("SKIFF_" + rest); value != "" {
			return spelling, value
		}
	}
	for _, entry := range slices.Backward(e) {
		if n, value, _ := strings.Cut(entry, "="); n == name {
			return name, value
		}
	}
	return name, ""
}

// Bool reports whether a variable is 1, true, yes or on.
func (e Env) Bool(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(e.Get(name))))
}

// Int returns a variable as a whole number of at least 0, or fallback if it is
// not set. A number too large for 31 bits counts as the largest that fits.
func (e Env) Int(name string, fallback int) (int, error) {
	spelling, value := e.find(name)
	value = strings.TrimSpace(value)
	if value == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return fallback, fmt.Errorf("%s is %q; set it to a whole number, or unset it", spelling, value)
	}
	return int(n), nil
}

// Millis returns a variable that counts milliseconds, or fallback if it is not
// set or 0.
func (e Env) Millis(name string, fallback time.Duration) (time.Duration, error) {
	n, err := e.Int(name, 0)
	if n == 0 {
		return fallback, err
	}
	return time.Duration(n) * time.Millisecond, nil
}

// With returns a copy of e in which vars win.
func (e Env) With(vars map[string]string) Env {
	merged := append(make(Env, 0, len(e)+len(vars)), e...)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		merged = append(merged, name+"="+vars[name])
	}
	return merged
}

// Home returns the user's home folder, or "".
func (e Env) Home() string { return cmp.Or(e.Get("HOME"), e.Get("USERPROFILE")) }

// ExpandHome replaces a leading ~ with the home folder, if there is one.
func (e Env) ExpandHome(path string) string {
	if home := e.Home(); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// Abs returns the clean, absolute form of a path that a user gave in dir.
func (e Env) Abs(dir, path string) string {
	path = e.ExpandHome(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// TempDir returns the folder for temporary files.
func (e Env) TempDir() string {
	for _, name := range []string{"TMPDIR", "TEMP"} {
		if dir := e.Get(name); filepath.IsAbs(dir) {
			return dir
		}
	}
	return "/tmp"
}

// LookPath finds a program on e's PATH. It skips relative entries, through
// which a repository could supply its own git.
func (e Env) LookPath(name string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// Command is [exec.CommandContext] for a program on e's PATH, which runs in dir
// with e as its whole environment.
func (e Env) Command(ctx context.Context, dir, name string, args ...string) (*exec.Cmd, error) {
	path, err := e.LookPath(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = dir
	cmd.Env = append([]string{}, e...) // a nil Env would inherit the process's
	cmd.WaitDelay = time.Second        // a grandchild may hold the pipes
	return cmd, nil
}
