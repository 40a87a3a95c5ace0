package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/safefile"
	"github.com/skiff/skiff/internal/base/textfile"
)

const privateMode = 0o600

// SaveUserSetting sets a top-level key in the user's settings under [Config.Home].
func (c *Config) SaveUserSetting(key string, value any) error {
	return c.locked(func() error {
		path := filepath.Join(c.Home, sharedName)
		if err := c.edit(User, path, func(e *editor) error { return e.set(key, value) }); err != nil {
			return fmt.Errorf("cannot save %s in %s: %w", key, printable(path), err)
		}
		return nil
	})
}

// DeleteUserSetting takes a top-level key out of the file that
// [Config.SaveUserSetting] writes, if it is there.
func (c *Config) DeleteUserSetting(key string) error {
	path := filepath.Join(c.Home, sharedName)
	if _, err := os.Stat(path); c.Home == "" || textfile.Missing(err) {
		return nil
	}
	return c.locked(func() error {
		if err := c.edit(User, path, func(e *editor) error { return e.unset(key) }); err != nil {
			return fmt.Errorf("cannot remove %s from %s: %w", key, printable(path), err)
		}
		return nil
	})
}

// edit changes a settings file through its links, which in a project must stay there.
func (c *Config) edit(scope Scope, path string, change func(*editor) error) error {
	target, err := resolve(path)
	if err != nil {
		return err
	}
	name, err := filepath.Rel(fspath.Resolve(c.Root), target)
	if scope != User && (err != nil || !filepath.IsLocal(name)) {
		return errors.New("a link leads out of the project; remove the link, or make the change by hand")
	}
	_, absent := os.Lstat(target)
	if err := editFile(target, change); err != nil {
		return err
	}
	if absent != nil && scope == Local {
		_ = git.Exclude(c.Root, name) // the change is saved all the same
	}
	return nil
}

// locked runs save while no other skiff of this user's is saving. The lock is in
// skiff's home, so that a project gains no file.
func (c *Config) locked(save func() error) error {
	if c.Home == "" {
		return errors.New("cannot save settings without a home folder; set HOME or SKIFF_HOME")
	}
	unlock, err := safefile.Lock(context.Background(), filepath.Join(c.Home, "settings.lock"))
	if err != nil {
		return fmt.Errorf("cannot save settings: %w", err)
	}
	defer unlock()
	return save()
}

// resolve returns path without links. Its end need not exist yet.
func resolve(path string) (string, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		dir, err := resolve(filepath.Dir(path))
		return filepath.Join(dir, filepath.Base(path)), err
	}
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("a link leads nowhere; remove it")
	} else if err != nil {
		return "", textfile.Explain(err)
	}
	return target, nil
}

// editFile changes a settings file, or makes it, in its own encoding and mode.
func editFile(path string, change func(*editor) error) error {
	var data []byte
	mode := fs.FileMode(privateMode)
	if info, err := os.Stat(path); !textfile.Missing(err) {
		if data, err = readRegular(path, maxFileKB); err != nil {
			return err
		}
		mode = info.Mode().Perm()
		if mode&0o200 == 0 {
			return errors.New("the file is read-only; make it writable")
		}
	}
	charset := charsetOf(data)
	before, err := charset.NewDecoder().String(string(data))
	if err != nil {
		return err
	}
	e, err := newEditor(before)
	if err != nil {
		return err
	}
	if err := change(e); err != nil || e.text == before {
		return err
	}
	if data, err = charset.NewEncoder().Bytes([]byte(e.text)); err != nil {
		return err
	}
	if len(data) > maxFileKB<<10 {
		return fmt.Errorf("the file would be larger than %d KB; shorten it", maxFileKB)
	}
	return safefile.Replace(path, data, mode)
}

// charsetOf returns the encoding that a byte order mark names.
func charsetOf(data []byte) encoding.Encoding {
	switch text := string(data); {
	case strings.HasPrefix(text, "\uFEFF"):
		return unicode.UTF8BOM
	case strings.HasPrefix(text, "\xff\xfe"):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case strings.HasPrefix(text, "\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return encoding.Nop
}

// readRegular returns the very bytes of a file.
func readRegular(path string, limitKB int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, textfile.Explain(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file; put a text file in its place")
	case info.Size() > limitKB<<10:
		return nil, fmt.Errorf("larger than %d KB; shorten it", limitKB)
	}
	return os.ReadFile(path)
}
