//go:build unix

package credential_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skiff/skiff/internal/model/credential"
)

// fixtureAccount is where the keychain holds the key of the fixture's second login.
const fixtureAccount = "e81ede8f12875a0899b916aef8714666"

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v, want an error with %q and no secret", err, words)
	}
}

func newLogin(key string) credential.Login {
	return credential.Login{Provider: "mine", Address: "https://models.example/v1", Key: key}
}

// fakeSecurity keeps each item in a file, and logs its arguments.
const fakeSecurity = `#!/bin/sh
cd "$HOME" && echo "$@" >>arguments
[ "$1" = default-keychain ] && exit 0
[ -e locked ] && { [ "$1" = -i ] && exit 0; exit 36; }
[ "$1" = -i ] && { read -r line; eval "set -- $line"; echo "${10}" >"item-$6"; exit 0; }
[ -e "item-$5" ] || exit 44
case $1 in find-*) cat "item-$5" ;; delete-*) rm "item-$5" ;; esac
`

func macStore(t *testing.T) (store *credential.Store, home string) {
	t.Helper()
	home = t.TempDir()
	program := filepath.Join(home, "security")
	if err := os.WriteFile(program, []byte(fakeSecurity), 0o700); err != nil {
		t.Fatal(err)
	}
	store = credential.NewStore(home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"})
	store.UseSecurityProgram(program)
	return store, home
}

// The fixture is what the first release with logins saved. Never rewrite it.
func TestTheStoredFormatOpens(t *testing.T) {
	stored := read(t, "testdata/credentials.json")
	edited := "\uFEFF// mine\r\n" + strings.ReplaceAll(strings.Replace(stored, `"work"`, `"work",`, 1), "\n", "\r\n")
	for _, text := range []string{stored, edited} {
		store, home := macStore(t)
		write(t, filepath.Join(home, "credentials.json"), text)
		write(t, filepath.Join(home, "item-"+fixtureAccount), "aW4tdGhlLWtleWNoYWlu")
		logins, err := store.Logins()
		if err != nil || len(logins) != 3 {
			t.Fatalf("got %v, %v", logins, err)
		}
		for i, want := range []string{"key-in-the-file", "in-the-keychain"} {
			if key, err := store.Key(t.Context(), logins[i]); key != want {
				t.Errorf("login %d has the key %q: %v", i, key, err)
			}
		}
		if err := store.Save(t.Context(), logins[2]); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(stored, read(t, filepath.Join(home, "credentials.json"))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestABadFileIsNamedAndLeftAlone(t *testing.T) {
	for text, words := range map[string]string{
		`{"version": 2, "logins": {"mine": "SECRET"}}`: "newer skiff",
		`{"version": 1, "logins": [{"key": SECRET}]}`:  "not JSON",
		`["SECRET"]`:               "not JSON",
		strings.Repeat(" ", 2<<20): "larger than",
	} {
		home := t.TempDir()
		path := filepath.Join(home, "credentials.json")
		write(t, path, text)
		wantError(t, credential.NewStore(home, nil).Save(t.Context(), newLogin("k")), words)
		if read(t, path) != text {
			t.Errorf("%.40q was overwritten", text)
		}
	}
}

func TestTheFileIsPrivate(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	store, path := credential.NewStore(home, nil), filepath.Join(home, "credentials.json")
	if err := store.Save(t.Context(), newLogin("SECRET")); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v: %v", info, err)
	}
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := store.Key(t.Context(), newLogin("SECRET"))
	wantError(t, err, "chmod 600")
}

func TestLoginsAtOnceAreAllKept(t *testing.T) {
	home := t.TempDir()
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if err := credential.NewStore(home, nil).Save(t.Context(), credential.Login{Provider: fmt.Sprint(i), Key: "k"}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if logins, err := credential.NewStore(home, nil).Logins(); len(logins) != 8 {
		t.Errorf("got %v, %v", logins, err)
	}
}

func TestCanonical(t *testing.T) {
	for address, want := range map[string]string{
		" HTTPS://API.Example:443/v1/ ":      "https://api.example/v1", //nolint:gocritic // The spaces are the point.
		"https://me:pw@api.example?key=k#x":  "https://api.example",
		"http://api.example:443/Team":        "http://api.example:443/Team",
		"https://api.example@other.example/": "https://other.example",
		"http://[::1]:8080":                  "http://[::1]:8080",
		"":                                   "",
	} {
		if got := credential.Canonical(address); got != want {
			t.Errorf("%q gives %q, want %q", address, got, want)
		}
	}
}

// checkKeychain puts a keychain through a login's whole life.
func checkKeychain(t *testing.T, store *credential.Store, home string) {
	t.Helper()
	const key = `SECRET-"$(x)'\`
	first, err := store.SaveInKeychain(t.Context(), newLogin("SECRET-old"))
	if err != nil {
		t.Fatal(err)
	}
	second, err := store.SaveInKeychain(t.Context(), newLogin(key))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := store.Key(t.Context(), second); got != key {
		t.Errorf("got %q, %v", got, err)
	}
	if text := read(t, filepath.Join(home, "credentials.json")); strings.Contains(text, "SECRET") || strings.Count(text, "mine") != 1 {
		t.Errorf("the file holds %s", text)
	}
	moved := second
	moved.Address = "https://other.example"
	for _, login := range []credential.Login{first, moved} {
		_, err = store.Key(t.Context(), login)
		wantError(t, err, "no longer has it")
	}
	if removed, err := store.Remove(t.Context(), "mine"); len(removed) != 1 || err != nil {
		t.Errorf("removed %v: %v", removed, err)
	}
	_, err = store.Key(t.Context(), second)
	wantError(t, err, "no longer has it")
}

// checkLocked wants a clear error from each use of a locked keychain.
func checkLocked(t *testing.T, store *credential.Store, lock func()) {
	t.Helper()
	login, err := store.SaveInKeychain(t.Context(), newLogin("SECRET"))
	if err != nil {
		t.Fatal(err)
	}
	lock()
	_, err = store.Key(t.Context(), login)
	wantError(t, err, "the keychain is locked; unlock it")
	_, err = store.SaveInKeychain(t.Context(), newLogin("SECRET"))
	wantError(t, err, "the keychain is locked")
	_, err = store.Remove(t.Context(), "mine")
	wantError(t, err, "still in the keychain")
	if logins, _ := store.Logins(); len(logins) != 0 {
		t.Errorf("after the logout there is %v", logins)
	}
}

func TestTheKeychainOfMacOS(t *testing.T) {
	store, home := macStore(t)
	checkKeychain(t, store, home)
	if arguments := read(t, filepath.Join(home, "arguments")); strings.Contains(arguments, "SECRET") || strings.Contains(arguments, "U0VDUkVU") {
		t.Errorf("the key is among the arguments:\n%s", arguments)
	}
	_, err := store.SaveInKeychain(t.Context(), newLogin(strings.Repeat("k", 4000)))
	wantError(t, err, "too long")
	checkLocked(t, store, func() { write(t, filepath.Join(home, "locked"), "") })
}
