package login

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skiff/skiff/internal/model/credential"
	"github.com/skiff/skiff/internal/model/endpoint"
	"github.com/skiff/skiff/internal/model/route"
)

// MaxKey is the most bytes that a key may have.
const MaxKey = 8 << 10

// obtain fills in a login's key or profile.
func (f *flow) obtain(ctx context.Context, login *credential.Login) (err error) {
	name := login.Provider
	switch {
	case f.Profile != "" && name != route.Anthropic:
		return errors.New("only anthropic has profiles; leave out --profile")
	case f.NoBrowser && name != openRouter:
		return errors.New("only openrouter signs in with a browser; leave out --no-browser")
	case f.Profile != "":
		return f.useProfile(login, f.Profile)
	case f.NoBrowser:
		login.Key, err = f.signInWithCode(ctx)
	case !f.Scripted && name == openRouter:
		login.Key, err = f.obtainOpenRouter(ctx, *login)
	case !f.Scripted && name == route.Anthropic:
		err = f.obtainAnthropic(ctx, login)
	default:
		login.Key, err = f.readKey(ctx, *login)
	}
	return err
}

func (f *flow) obtainOpenRouter(ctx context.Context, login credential.Login) (string, error) {
	options := []Option{
		{"Sign in with a browser", "on this machine"},
		{"Sign in on another device", "and paste a code"},
		{"Paste a key", ""},
	}
	ways := []func(context.Context) (string, error){
		f.signInWithCallback,
		f.signInWithCode,
		func(ctx context.Context) (string, error) { return f.readKey(ctx, login) },
	}
	if browser(f.config.Env) == "" {
		options = options[1:]
		ways = ways[1:]
	}
	choice, err := f.user.Choose(ctx, "How", options)
	if err != nil {
		return "", err
	}
	return ways[choice](ctx)
}

// obtainAnthropic leaves the browser to Anthropic's own program. It does not run that,
// since a program named ant is as likely to be Apache's, which would start a build.
func (f *flow) obtainAnthropic(ctx context.Context, login *credential.Login) (err error) {
	for {
		profiles := credential.Profiles(f.config.Env)
		options := []Option{{"Paste a key", ""}}
		for _, profile := range profiles {
			options = append(options, Option{"Use the profile " + profile, "made by ant auth login"})
		}
		options = append(options, Option{"Sign in with a browser", "by way of Anthropic's CLI"})
		choice, err := f.user.Choose(ctx, "How", options)
		switch {
		case err != nil:
			return err
		case choice == 0:
			login.Key, err = f.readKey(ctx, *login)
			return err
		case choice <= len(profiles):
			return f.useProfile(login, profiles[choice-1])
		}
		f.user.Say("In another terminal, run `ant auth login` and sign in to the Claude Console. A Claude subscription cannot be used. To install ant, see:")
		f.user.Visit("https://platform.claude.com/docs/en/cli-sdks-libraries/cli/quickstart")
		if _, err := f.user.Choose(ctx, "Then", []Option{{"Look for the profile", ""}}); err != nil {
			return err
		}
	}
}

func (f *flow) useProfile(login *credential.Login, name string) error {
	login.Profile = name
	_, err := f.router.Profile(name)
	return err
}

// readKey asks again after a bad key, if there is somebody to ask.
func (f *flow) readKey(ctx context.Context, login credential.Login) (string, error) {
	if page := serviceAt(login.Provider, login.Address).keysPage; page != "" && !f.Scripted {
		f.user.Say("You can make a key here:")
		f.user.Visit(page)
	}
	for {
		text, err := f.user.Secret(ctx, "Key for "+login.Address)
		if err != nil {
			return "", err
		}
		key, err := parseKey(text)
		if err == nil || f.Scripted {
			return key, err
		}
		f.user.Say("Not saved: " + err.Error() + ".")
	}
}

// parseKey takes a key as it comes from a clipboard or a file.
func parseKey(text string) (string, error) {
	key := strings.Trim(text, "\uFEFF \t\r\n\"'")
	switch {
	case key == "":
		return "", errors.New("the key is empty; paste it, or pipe it in")
	case len(text) > MaxKey:
		return "", fmt.Errorf("the key is over %d KB; give the key alone", MaxKey>>10)
	case !endpoint.IsToken(key):
		return "", errors.New("that holds a space or a character that no key has; give the key alone")
	case strings.HasPrefix(key, "sk-ant-oat"), strings.HasPrefix(key, "sk-ant-ort"):
		return "", errors.New("that is the token of a Claude sign-in, and skiff never uses a subscription; give an API key")
	}
	return key, nil
}
