package credential

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
)

const (
	// service is the name under which the keychain files skiff's items.
	service = "skiff"
	// answerTime is how long a keychain may take by itself, and unlockTime how long
	// while it may be asking the user.
	answerTime = 10 * time.Second
	unlockTime = time.Minute
)

// A keychain is the system's store of secrets. Its errors are of the type
// [*KeychainError], unless ctx has ended. To delete an absent item is no error.
type keychain interface {
	get(ctx context.Context, item item) (string, error)
	set(ctx context.Context, item item, secret string) error
	delete(ctx context.Context, item item) error
}

type item struct {
	account string // by which it is found
	label   string // by which a person knows it
}

// itemOf derives the account from the address too, so that a login whose address was
// edited in the file finds no key.
func itemOf(login Login) item {
	sum := sha256.Sum256([]byte(login.Provider + "\n" + login.Address + "\n" + login.Item))
	return item{account: fmt.Sprintf("%x", sum[:16]), label: "skiff: " + login.Provider}
}

// A KeychainError says why the keychain did not do as it was asked.
type KeychainError struct{ Cause, Remedy string }

func (e *KeychainError) Error() string { return e.Cause + "; " + e.Remedy }

const orUseFile = ", or run skiff login --no-keychain"

// ErrNoKeychain means that this session of the user's has no keychain.
var ErrNoKeychain error = &KeychainError{"no keychain can be reached from here", "use the desktop session that has it" + orUseFile}

var (
	errLocked  error = &KeychainError{"the keychain is locked", "unlock it" + orUseFile}
	errTimeout error = &KeychainError{"the keychain did not answer in time", "unlock or restart it" + orUseFile}
	errNoItem  error = &KeychainError{"the keychain no longer has it", "run skiff login again"}
)

// keychainFailure turns any error of a call that was made under ctx into a keychain's.
func keychainFailure(ctx context.Context, err error) error {
	if _, known := errors.AsType[*KeychainError](err); known || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return &KeychainError{"the keychain failed: " + err.Error(), "try again" + orUseFile}
}
