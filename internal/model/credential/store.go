// Package credential keeps the keys that skiff login saves, and reads the profiles
// of Anthropic's own tools. No error quotes a secret.
package credential

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/safefile"
)

// A Login is what is saved for one provider at one address. Exactly one of Key, Item
// and Profile is set.
type Login struct {
	Provider string `json:"provider"`
	// Address is the only base URL that the key may go to, in [Canonical] form.
	Address string `json:"address"`

	Key     string `json:"key,omitempty"`
	Item    string `json:"keychain_item,omitempty"` // tells this login's item from others in the keychain
	Profile string `json:"profile,omitempty"`       // names one of Anthropic's profiles

	// Setting lets logout take back the model that login chose.
	Setting ModelSetting `json:"model_setting,omitzero"`
}

// A ModelSetting is a change to the model in the user's settings.
type ModelSetting struct {
	Saved    string `json:"saved"`
	Replaced string `json:"replaced,omitempty"`
}

// A Store holds a user's logins. A file lists them all, so that the keychain is asked
// only for a key that it is known to have.
type Store struct {
	home     string
	env      environ.Env
	keychain keychain
}

// NewStore returns the store in skiff's home folder, which may be "". It does no I/O.
func NewStore(home string, env environ.Env) *Store {
	return &Store{home: home, env: env, keychain: systemKeychain(env)}
}

// Files returns the files and folders that may hold the secrets which this package reads.
func Files(home string, env environ.Env) (paths []string) {
	if home != "" {
		paths = append(paths, filepath.Join(home, fileName))
	}
	if dir := profileDir(env); dir != "" {
		paths = append(paths, filepath.Join(dir, "credentials"))
	}
	return paths
}

// Canonical spells an address such that equal ones compare equal. It leaves out a
// password and a query, which may be secrets.
func Canonical(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" {
		return address
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host := strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
	return u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/")
}

// Where names the place that holds a login's secret.
func (s *Store) Where(login Login) string {
	switch {
	case login.Profile != "":
		return "the Anthropic profile " + login.Profile
	case login.Item != "":
		return "the system's keychain"
	}
	return fspath.Shorten(s.path(), "", s.env.Home())
}

// Key returns a login's key. The keychain may first ask the user to unlock it.
func (s *Store) Key(ctx context.Context, login Login) (string, error) {
	if login.Item == "" {
		return login.Key, checkPrivate(s.path())
	}
	key, err := s.keychain.get(ctx, itemOf(login))
	if err != nil {
		return "", fmt.Errorf("cannot read the key for %s: %w", login.Provider, err)
	}
	return key, nil
}

// SaveInKeychain moves a login's key to the keychain, and saves the rest. The error
// is [ErrNoKeychain] if there is none.
func (s *Store) SaveInKeychain(ctx context.Context, login Login) (Login, error) {
	key := login.Key
	login.Key = ""
	login.Item = rand.Text()
	if err := s.keychain.set(ctx, itemOf(login), key); err != nil {
		return Login{}, err
	}
	if err := s.Save(ctx, login); err != nil {
		return Login{}, errors.Join(err, s.deleteItem(ctx, login))
	}
	return login, nil
}

// Save writes a login to the file, in place of any for the same provider and address.
func (s *Store) Save(ctx context.Context, login Login) error {
	var replaced []Login
	err := s.update(ctx, func(logins []Login) []Login {
		logins, replaced = without(logins, func(old Login) bool { return old.Provider == login.Provider && old.Address == login.Address })
		return append(logins, login)
	})
	if err != nil {
		return err
	}
	for _, old := range replaced {
		if old.Item != login.Item {
			_ = s.deleteItem(ctx, old) // a locked keychain may be the very reason for the new login
		}
	}
	return nil
}

// Remove forgets a provider's logins, and returns them. They are forgotten even if the
// keychain then fails, so that a user whose keychain is gone can still log out.
func (s *Store) Remove(ctx context.Context, provider string) (removed []Login, err error) {
	err = s.update(ctx, func(logins []Login) []Login {
		logins, removed = without(logins, func(old Login) bool { return old.Provider == provider })
		return logins
	})
	if err != nil {
		return nil, err
	}
	for _, old := range removed {
		err = errors.Join(err, s.deleteItem(ctx, old))
	}
	return removed, err
}

func (s *Store) deleteItem(ctx context.Context, login Login) error {
	if login.Item == "" {
		return nil
	}
	item := itemOf(login)
	err := s.keychain.delete(ctx, item)
	if failure, ok := errors.AsType[*KeychainError](err); ok {
		return fmt.Errorf("the key is still in the keychain, since %s; delete the item %q there", failure.Cause, item.label)
	}
	return err
}

// update changes the file while no other skiff does.
func (s *Store) update(ctx context.Context, change func([]Login) []Login) error {
	if s.home == "" {
		return errors.New("there is no folder to keep a login in; set HOME or SKIFF_HOME")
	}
	unlock, err := safefile.Lock(ctx, filepath.Join(s.home, "credentials.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	logins, err := s.Logins()
	if err != nil {
		return err
	}
	return s.write(change(logins))
}

func without(logins []Login, unwanted func(Login) bool) (kept, dropped []Login) {
	dropped = slices.DeleteFunc(slices.Clone(logins), func(login Login) bool { return !unwanted(login) })
	return slices.DeleteFunc(logins, unwanted), dropped
}
