package credential

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2/config"

	"github.com/skiff/skiff/internal/base/jsonc"
	"github.com/skiff/skiff/internal/base/safefile"
	"github.com/skiff/skiff/internal/base/textfile"
)

// As in Anthropic's SDK, a token is renewed once it has less than renewBefore left, and
// is no longer used, even if that fails, with less than unusableBefore.
const (
	renewBefore    = 2 * time.Minute
	unusableBefore = 30 * time.Second
	renewTime      = 30 * time.Second
)

// A TokenSource supplies a profile's tokens. It is safe for concurrent use.
type TokenSource struct {
	Profile   *Profile
	Client    *http.Client
	UserAgent string
	// Home is skiff's own folder, or "". A refresh token works once, so a lock there keeps
	// two skiffs from both spending it.
	Home string

	mu        sync.Mutex
	exchanged sdk.Credentials // the last federated token
}

// Token returns a token other than the rejected one. Its error is a provider.Error.
func (s *TokenSource) Token(ctx context.Context, rejected string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current, err := s.current()
	if err != nil {
		return "", s.explain(err)
	}
	if validFor(current, renewBefore, rejected) {
		return current.AccessToken, nil
	}
	var renewed sdk.Credentials
	if s.Profile.federated() {
		renewed, err = s.exchange(ctx)
	} else {
		renewed, err = s.refresh(ctx, rejected)
	}
	switch {
	case err == nil:
		return renewed.AccessToken, nil
	case validFor(current, unusableBefore, rejected):
		return current.AccessToken, nil
	}
	return "", s.explain(err)
}

func validFor(c sdk.Credentials, d time.Duration, rejected string) bool {
	return c.AccessToken != "" && c.AccessToken != rejected && (c.ExpiresAt == nil || time.Until(*c.ExpiresAt) > d)
}

// current reads the file each time, since Anthropic's other tools renew the token too.
func (s *TokenSource) current() (stored sdk.Credentials, err error) {
	path := s.Profile.Authentication.CredentialsPath
	if s.Profile.federated() && (s.exchanged.AccessToken != "" || path == "") {
		return s.exchanged, nil
	}
	err = checkPrivate(path)
	if err == nil {
		err = readJSON(path, &stored)
	}
	switch {
	case err == nil:
		return stored, nil
	case s.Profile.federated(): // the file is only a cache
		return sdk.Credentials{}, nil
	case textfile.Missing(err):
		return stored, errors.New("it is signed out")
	}
	return stored, err
}

// refresh spends the refresh token, and stores the next one for all of Anthropic's tools.
func (s *TokenSource) refresh(ctx context.Context, rejected string) (sdk.Credentials, error) {
	if s.Home != "" {
		// In a home that cannot be written the refresh goes ahead, as the SDK's always does.
		if unlock, err := safefile.Lock(ctx, filepath.Join(s.Home, "profiles.lock")); err == nil {
			defer unlock()
		}
	}
	stored, err := s.current()
	switch {
	case err != nil:
		return stored, err
	case validFor(stored, renewBefore, rejected): // another skiff had the lock first
		return stored, nil
	case ctx.Err() != nil:
		return stored, ctx.Err()
	case stored.RefreshToken == "" || s.Profile.Authentication.ClientID == "":
		return stored, errors.New("its token has run out, and cannot be renewed")
	}
	// An interrupt must not lose the answer, since the old refresh token is then spent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTime)
	defer cancel()
	answer, err := s.requestRefresh(ctx, stored.RefreshToken)
	if err != nil {
		return stored, err
	}
	stored.AccessToken = answer.AccessToken
	stored.RefreshToken = cmp.Or(answer.RefreshToken, stored.RefreshToken)
	stored.ExpiresAt = nil
	if answer.ExpiresIn != nil {
		stored.ExpiresAt = new(time.Now().Add(time.Duration(*answer.ExpiresIn) * time.Second))
	}
	return stored, sdk.WriteCredentials(s.Profile.Authentication.CredentialsPath, stored)
}

type refreshRequest struct {
	GrantType    string `json:"grant_type"`
	RefreshToken string `json:"refresh_token"`
	ClientID     string `json:"client_id"`
}

type refreshAnswer struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	RefreshToken string `json:"refresh_token"`
	ExpiresIn    *int   `json:"expires_in"`
}

func (s *TokenSource) requestRefresh(ctx context.Context, token string) (answer refreshAnswer, err error) {
	if err := sdk.RequireSecureTokenEndpoint(s.Profile.BaseURL); err != nil {
		return answer, err
	}
	body := jsonc.Encode(refreshRequest{sdk.GrantTypeRefreshToken, token, s.Profile.Authentication.ClientID})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Profile.BaseURL+sdk.TokenEndpoint, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Anthropic-Beta", sdk.OAuthAPIBetaHeader)
	req.Header.Set("User-Agent", s.UserAgent)
	res, err := sdk.WithoutRedirects(s.Client).Do(req)
	if err != nil {
		return answer, err
	}
	defer res.Body.Close()
	body, err = io.ReadAll(io.LimitReader(res.Body, maxFileKB<<10))
	if err != nil {
		return answer, err
	}
	if res.StatusCode != http.StatusOK {
		return answer, newRefusal(res.StatusCode, string(body), token)
	}
	err = json.Unmarshal(body, &answer)
	if err != nil || answer.AccessToken == "" || !strings.EqualFold(cmp.Or(answer.TokenType, "bearer"), "bearer") {
		return answer, errors.New("the service answered with no bearer token")
	}
	return answer, nil
}

// exchange trades the workload's identity token for one of Anthropic's.
func (s *TokenSource) exchange(ctx context.Context) (sdk.Credentials, error) {
	auth := s.Profile.Authentication
	assertion := s.Profile.env.Get("ANTHROPIC_IDENTITY_TOKEN")
	if identity := auth.IdentityToken; identity != nil {
		if identity.Source != sdk.IdentityTokenSourceFile {
			return sdk.Credentials{}, fmt.Errorf("its identity token has the unknown source %q", identity.Source)
		}
		var err error
		if assertion, err = textfile.Read(identity.Path, maxFileKB); err != nil {
			return sdk.Credentials{}, fmt.Errorf("cannot read the identity token %s: %w", identity.Path, err)
		}
	}
	assertion = strings.TrimSpace(assertion)
	ctx, cancel := context.WithTimeout(ctx, renewTime)
	defer cancel()
	minted, err := sdk.ExchangeFederationAssertion(ctx, sdk.FederationExchangeParams{
		Assertion: assertion, FederationRuleID: auth.FederationRuleID, ServiceAccountID: auth.ServiceAccountID,
		OrganizationID: s.Profile.OrganizationID, WorkspaceID: s.Profile.WorkspaceID,
		BaseURL: s.Profile.BaseURL, HTTPClient: s.Client, UserAgent: s.UserAgent,
	})
	if refused, ok := errors.AsType[*sdk.FederationExchangeError](err); ok {
		return sdk.Credentials{}, newRefusal(refused.StatusCode, refused.Body, assertion)
	}
	if err != nil {
		return sdk.Credentials{}, err
	}
	s.exchanged = *minted
	if auth.CredentialsPath != "" && minted.ExpiresAt != nil {
		_ = sdk.WriteCredentials(auth.CredentialsPath, *minted) // without the cache, the next run exchanges again
	}
	return *minted, nil
}
