package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/oauth2"
)

const refreshTime = 10 * time.Second

// A grant is what signing in to a server left.
type grant struct {
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Token        *oauth2.Token    `json:"token"`
}

// A keeper holds the grant for one address, in a file that every skiff shares.
// A server of the same name at another address gets nothing from it.
type keeper struct {
	path   string // empty without a home folder
	client *http.Client
}

func newKeeper(home, url string, client *http.Client) *keeper {
	if home == "" {
		return &keeper{}
	}
	return &keeper{filepath.Join(home, "mcp-tokens", fmt.Sprintf("%x.json", sha256.Sum256([]byte(url)))), client}
}

// load returns a grant without a token if there is none to be read.
func (k *keeper) load() (g grant) {
	if data, err := os.ReadFile(k.path); err != nil || json.Unmarshal(data, &g) != nil {
		return grant{}
	}
	return g
}

func (k *keeper) save(g grant) error {
	data, err := json.Marshal(g)
	if err == nil {
		err = replaceFile(k.path, data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save the sign-in: %w", err)
	}
	return nil
}

// token returns an access token other than the rejected one, or "".
func (k *keeper) token(ctx context.Context, rejected string) (token string, err error) {
	usable := func(g grant) bool { return g.Token.Valid() && g.Token.AccessToken != rejected }
	switch g := k.load(); {
	case usable(g):
		return g.Token.AccessToken, nil
	case g.Token == nil, g.Token.RefreshToken == "":
		return "", nil
	}
	// A refresh token may work only once, so only one skiff spends it.
	err = locked(ctx, k.path+".lock", func() error {
		g := k.load()
		if g.Token == nil {
			return nil
		}
		if !usable(g) {
			if err := k.refresh(ctx, &g); err != nil {
				return err
			}
		}
		token = g.Token.AccessToken
		return nil
	})
	return token, err
}

func (k *keeper) refresh(ctx context.Context, g *grant) error {
	// To give up halfway would lose the new token along with the old.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTime)
	defer cancel()
	cfg := oauth2.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: g.AuthStyle}}
	fresh, err := cfg.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, k.client), &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refused.Response.StatusCode <= http.StatusForbidden {
		return errNeedsAuth
	} else if err != nil {
		return fmt.Errorf("cannot renew the sign-in: %w", err)
	}
	g.Token = fresh
	return k.save(*g)
}
