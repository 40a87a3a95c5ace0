package credential

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/base/safefile"
	"github.com/skiff/skiff/internal/base/textfile"
)

const (
	fileName    = "credentials.json"
	fileVersion = 1
	maxFileKB   = 1024
)

type file struct {
	Version int     `json:"version"`
	Logins  []Login `json:"logins"`
}

func (s *Store) path() string { return filepath.Join(s.home, fileName) }

// Logins returns what is saved, the oldest first. It does not ask the keychain.
func (s *Store) Logins() ([]Login, error) {
	if s.home == "" {
		return nil, nil
	}
	var f file
	switch err := readJSON(s.path(), &f); {
	case textfile.Missing(err):
		return nil, nil
	case f.Version > fileVersion:
		return nil, fmt.Errorf("%s was written by a newer skiff; upgrade this one", s.path())
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w, or remove it and run skiff login", s.path(), err)
	}
	return f.Logins, nil
}

func (s *Store) write(logins []Login) error {
	data, err := json.MarshalIndent(file{fileVersion, append([]Login{}, logins...)}, "", "  ")
	if err != nil {
		return err
	}
	if err := safefile.Replace(s.path(), append(data, '\n'), 0o600); err != nil {
		return fmt.Errorf("cannot save the login: %w", err)
	}
	return nil
}

var errMalformed = errors.New("it is not JSON of the expected form; mend it")

// readJSON decodes a file that may hold secrets. A parser's own error might quote one.
func readJSON(path string, into any) error {
	text, err := textfile.Read(path, maxFileKB)
	if err != nil {
		return err
	}
	value, err := jsonc.ParseObject(text)
	if err != nil {
		return errMalformed
	}
	value.Standardize()
	if json.Unmarshal(value.Pack(), into) != nil {
		return errMalformed
	}
	return nil
}

// checkPrivate refuses a file of secrets that other users can read or change.
func checkPrivate(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is open to other users; run chmod 600 on it", path)
	}
	return nil
}
