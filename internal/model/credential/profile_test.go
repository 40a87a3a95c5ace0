//go:build unix

package credential_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2/config"

	"github.com/skiff/skiff/internal/model/credential"
	"github.com/skiff/skiff/provider"
)

// A tokenService is Anthropic's token endpoint, and a profile for it that the SDK wrote.
type tokenService struct {
	t        *testing.T
	url, dir string

	mu      sync.Mutex
	granted int
	status  int // if set, every request fails with it
}

func newTokenService(t *testing.T, auth *sdk.AuthenticationInfo) *tokenService {
	t.Helper()
	s := &tokenService{t: t, dir: t.TempDir()}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	if err := sdk.SaveProfile(s.dir, "work", &sdk.Config{AuthenticationInfo: auth, BaseURL: s.url, OrganizationID: "org", WorkspaceID: "wrkspc_1"}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *tokenService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var body map[string]string
	_ = json.NewDecoder(r.Body).Decode(&body)
	beta := r.Header.Get("Anthropic-Beta")
	refresh := body["grant_type"] == "refresh_token" && beta == "oauth-2025-04-20" &&
		body["client_id"] == "client" && body["refresh_token"] == fmt.Sprint("SECRET-refresh-", s.granted)
	exchange := strings.Contains(beta, "oidc-federation") && body["assertion"] == "SECRET-jwt" &&
		body["federation_rule_id"] == "fdrl_1" && body["organization_id"] == "org"
	switch {
	case s.status != 0:
		w.WriteHeader(s.status)
		fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": "not %s"}`, body["refresh_token"]+body["assertion"])
	case r.URL.Path != "/v1/oauth/token" || !refresh && !exchange:
		s.t.Errorf("the service got %s %v with %q", r.URL, body, beta)
		w.WriteHeader(http.StatusBadRequest)
	default:
		s.granted++
		fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "SECRET-refresh-%[1]d", "token_type": "Bearer", "expires_in": 3600}`, s.granted)
	}
}

func (s *tokenService) path() string { return sdk.ProfileCredentialsPath(s.dir, "work") }

func (s *tokenService) signIn(left time.Duration) *tokenService {
	stored := sdk.Credentials{AccessToken: "access-0", RefreshToken: "SECRET-refresh-0", ExpiresAt: new(time.Now().Add(left)), AccountEmail: "me@example.com"}
	if err := sdk.WriteCredentials(s.path(), stored); err != nil {
		s.t.Fatal(err)
	}
	return s
}

func (s *tokenService) source() *credential.TokenSource {
	profile, err := credential.LoadProfile([]string{"ANTHROPIC_CONFIG_DIR=" + s.dir, "ANTHROPIC_BASE_URL=https://other.example"}, "work")
	if err != nil {
		s.t.Fatal(err)
	}
	return &credential.TokenSource{Profile: profile, Client: &http.Client{}, Home: s.dir}
}

func TestATokenIsRenewedWhenItMustBe(t *testing.T) {
	for _, c := range []struct {
		name           string
		left           time.Duration
		status         int
		rejected, want string
	}{
		{"fresh", time.Hour, 0, "", "access-0"},
		{"near its end", 100 * time.Second, 0, "", "access-1"},
		{"near its end, with the service down", 100 * time.Second, 503, "", "access-0"},
		{"expired", -time.Hour, 0, "", "access-1"},
		{"rejected", time.Hour, 0, "access-0", "access-1"},
		{"renewed by another since", time.Hour, 0, "older", "access-0"},
	} {
		s := newTokenService(t, sdk.NewUserOAuthAuthentication("client")).signIn(c.left)
		s.status = c.status
		if token, err := s.source().Token(t.Context(), c.rejected); token != c.want {
			t.Errorf("%s: got %q, %v", c.name, token, err)
		}
	}
}

func TestARefreshTokenIsSpentOnceAndItsSuccessorIsShared(t *testing.T) {
	s := newTokenService(t, sdk.NewUserOAuthAuthentication("client")).signIn(-time.Hour)
	var wg sync.WaitGroup
	for range 4 {
		source := s.source()
		wg.Go(func() {
			if token, err := source.Token(t.Context(), ""); token != "access-1" {
				t.Errorf("got %q, %v", token, err)
			}
		})
	}
	wg.Wait()
	var stored sdk.Credentials
	if err := json.Unmarshal([]byte(read(t, s.path())), &stored); err != nil || stored.RefreshToken != "SECRET-refresh-1" || stored.AccountEmail == "" {
		t.Errorf("the file holds %+v: %v", stored, err)
	}
}

func TestALostSignInSaysWhatToDo(t *testing.T) {
	for _, c := range []struct {
		words     string
		retryable bool
		spoil     func(*tokenService)
	}{
		{"ant auth login --profile work", false, func(s *tokenService) { s.status = 400 }},
		{"503", true, func(s *tokenService) { s.status = 503 }},
		{"signed out", false, func(s *tokenService) { _ = os.Remove(s.path()) }},
		{"chmod 600", false, func(s *tokenService) { _ = os.Chmod(s.path(), 0o644) }},
		{"cannot be renewed", false, func(s *tokenService) { write(t, s.path(), `{"access_token": "SECRET", "expires_at": 1}`) }},
		{"non-https", false, func(s *tokenService) {
			write(t, sdk.ProfilePath(s.dir, "work"), `{"base_url": "http://models.invalid", "authentication": {"type": "user_oauth", "client_id": "client"}}`)
		}},
	} {
		s := newTokenService(t, sdk.NewUserOAuthAuthentication("client")).signIn(-time.Hour)
		c.spoil(s)
		source := s.source()
		source.Client.Transport = &http.Transport{DialContext: dialOnly(s.url)}
		_, err := source.Token(t.Context(), "")
		wantError(t, err, c.words)
		if e, ok := errors.AsType[*provider.Error](err); !ok || e.Retryable != c.retryable {
			t.Errorf("%s: got %#v", c.words, err)
		}
	}
}

// dialOnly leads every address to one server.
func dialOnly(url string) func(context.Context, string, string) (net.Conn, error) {
	return func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	}
}

func TestAFederatedIdentityIsExchangedOnce(t *testing.T) {
	jwt := filepath.Join(t.TempDir(), "jwt")
	write(t, jwt, "SECRET-jwt\n")
	s := newTokenService(t, sdk.NewOIDCFederationAuthentication(sdk.OIDCFederation{
		FederationRuleID: "fdrl_1", IdentityToken: &sdk.IdentityTokenConfig{Source: sdk.IdentityTokenSourceFile, Path: jwt},
	}))
	env := []string{"ANTHROPIC_BASE_URL=" + s.url, "ANTHROPIC_FEDERATION_RULE_ID=fdrl_1", "ANTHROPIC_ORGANIZATION_ID=org"}
	if credential.FederationFromEnv(env) != nil {
		t.Error("an identity without a token counts")
	}
	fromEnv := &credential.TokenSource{Profile: credential.FederationFromEnv(append(env, "ANTHROPIC_IDENTITY_TOKEN=SECRET-jwt")), Client: &http.Client{}}
	var tokens []string
	for _, source := range []*credential.TokenSource{s.source(), s.source(), fromEnv, fromEnv} {
		token, err := source.Token(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		tokens = append(tokens, token)
	}
	if got := strings.Join(tokens, " "); got != "access-1 access-1 access-2 access-2" {
		t.Errorf("got %s", got)
	}
}

func TestProfilesAreFoundWhereTheSDKFindsThem(t *testing.T) {
	home := t.TempDir()
	const profile = `{"authentication": {"type": "user_oauth", "new_field": 1}}`
	write(t, filepath.Join(home, ".config/anthropic/configs/default.json"), profile)
	write(t, filepath.Join(home, "xdg/anthropic/configs/work.json"), profile)
	write(t, filepath.Join(home, "xdg/anthropic/active_config"), "work\r\n")
	for variable, want := range map[string]string{
		"X=":                               "default",
		"XDG_CONFIG_HOME=" + home + "/xdg": "work",
		"ANTHROPIC_CONFIG_DIR=" + home:     "",
		"ANTHROPIC_CONFIG_DIR=.":           "",
	} {
		if got := credential.ActiveProfile([]string{"HOME=" + home, variable}); got != want {
			t.Errorf("with %s the profile is %q", variable, got)
		}
	}
	env := []string{"HOME=" + home, "ANTHROPIC_BASE_URL=https://other.example"}
	if p, err := credential.LoadProfile(env, "default"); err != nil || p.BaseURL != "https://api.anthropic.com" {
		t.Errorf("got %+v, %v", p, err)
	}
	for name, words := range map[string]string{"absent": "ant auth login --profile absent", "../configs/default": "not the name"} {
		_, err := credential.LoadProfile(env, name)
		wantError(t, err, words)
	}
}
