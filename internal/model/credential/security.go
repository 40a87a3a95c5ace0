package credential

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"unicode"

	"github.com/skiff/skiff/internal/base/environ"
)

// A macKeychain is the keychain of macOS, by way of its security program.
type macKeychain struct {
	program string
	env     environ.Env
}

// The program exits with the low byte of the Security framework's status.
const (
	exitNotFound      = 44  // errSecItemNotFound
	exitNoInteraction = 36  // errSecInteractionNotAllowed
	exitAuthFailed    = 51  // errSecAuthFailed
	exitCanceled      = 128 // errSecUserCanceled
)

// maxSecurityLine is the longest command that security -i reads in one piece.
const maxSecurityLine = 4095

func (k macKeychain) get(ctx context.Context, item item) (string, error) {
	encoded, err := k.run(ctx, "", "find-generic-password", "-s", service, "-a", item.account, "-w")
	if err != nil {
		return "", err
	}
	secret, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil {
		return "", errNoItem
	}
	return string(secret), nil
}

// set gives the command on standard input, since any user can see a program's
// arguments. The secret is encoded so that it needs no quoting.
func (k macKeychain) set(ctx context.Context, item item, secret string) error {
	// Without a default keychain, adding an item would open a dialog that offers a reset.
	if _, err := k.run(ctx, "", "default-keychain"); err != nil {
		return ErrNoKeychain
	}
	label := strings.Map(func(r rune) rune {
		if r == '"' || r == '\\' || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, item.label)
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	line := fmt.Sprintf("add-generic-password -U -s %s -a %s -l \"%s\" -w %s\n", service, item.account, label, encoded)
	if len(line) > maxSecurityLine {
		return &KeychainError{"the key is too long for the keychain", "use a shorter one" + orUseFile}
	}
	if _, err := k.run(ctx, line, "-i"); err != nil {
		return err
	}
	// In this mode the exit code need not be that of the command.
	_, err := k.get(ctx, item)
	if errors.Is(err, errNoItem) {
		return &KeychainError{"the keychain did not take the key", "unlock it" + orUseFile}
	}
	return err
}

func (k macKeychain) delete(ctx context.Context, item item) error {
	_, err := k.run(ctx, "", "delete-generic-password", "-s", service, "-a", item.account)
	if errors.Is(err, errNoItem) {
		return nil
	}
	return err
}

// run drops standard error, where the program may repeat its input.
func (k macKeychain) run(ctx context.Context, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, unlockTime, errTimeout)
	defer cancel()
	cmd, err := k.env.Command(ctx, "/", k.program, args...)
	if err != nil {
		return "", ErrNoKeychain
	}
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		switch exit.ExitCode() {
		case exitNotFound:
			return "", errNoItem
		case exitNoInteraction, exitAuthFailed, exitCanceled:
			return "", errLocked
		}
	}
	return string(output), keychainFailure(ctx, err)
}
