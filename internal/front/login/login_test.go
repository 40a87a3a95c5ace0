//go:build unix

package login_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/front/login"
	"github.com/skiff/skiff/modeltest"
)

// A user gives their answers in order, and gives up when they have none left.
type user struct {
	answers []string
	visit   func(address string)
	heard   string
}

func (u *user) Say(text string) { u.heard += text + "\n" }

func (u *user) Visit(address string) {
	if u.visit != nil {
		u.visit(address)
	}
}

func (u *user) Secret(context.Context, string) (string, error) {
	if len(u.answers) == 0 {
		return "", login.ErrCancelled
	}
	answer := u.answers[0]
	u.answers = u.answers[1:]
	return answer, nil
}

func (u *user) Choose(ctx context.Context, question string, options []login.Option) (int, error) {
	answer, err := u.Secret(ctx, question)
	i := slices.IndexFunc(options, func(o login.Option) bool { return strings.HasPrefix(o.Label, answer) })
	if i < 0 {
		return 0, fmt.Errorf("%q is not among %v", answer, options)
	}
	return i, err
}

// A world is a home folder, and one server at which every address ends.
type world struct {
	t     *testing.T
	opts  skiff.Options
	home  string
	model *modeltest.Server
	mux   *http.ServeMux

	mu   sync.Mutex
	sent []*http.Request // to the model
}

func newWorld(t *testing.T, env ...string) *world {
	t.Helper()
	w := &world{t: t, home: t.TempDir(), mux: http.NewServeMux()}
	w.model = modeltest.InMemory(modeltest.Config{Script: []modeltest.Step{modeltest.Forever(modeltest.Say("hello"))}, Models: []string{"small", "big"}})
	t.Cleanup(func() { _ = w.model.Close() })
	w.mux.HandleFunc("/", func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		w.sent = append(w.sent, r)
		w.mu.Unlock()
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/api")
		w.model.ServeHTTP(rw, r)
	})
	server := httptest.NewServer(w.mux)
	t.Cleanup(server.Close)
	w.opts = skiff.Options{
		Dir:    t.TempDir(),
		Env:    append([]string{"HOME=" + w.home, "SKIFF_DISABLE_LOCAL_DISCOVERY=1", "BROWSER=absent", "CLAUDE_CODE_MAX_RETRIES=1"}, env...),
		Client: &http.Client{Transport: redirect{server}},
	}
	return w
}

type redirect struct{ to *httptest.Server }

func (r redirect) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme = "http"
	req.URL.Host = r.to.Listener.Addr().String()
	return r.to.Client().Transport.RoundTrip(req)
}

func (w *world) write(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) logIn(answers ...string) *user {
	w.t.Helper()
	u := &user{answers: answers}
	if _, err := login.In(w.t.Context(), login.Options{Session: w.opts, NoKeychain: true}, u); err != nil {
		w.t.Fatalf("%v, after:\n%s", err, u.heard)
	}
	return u
}

func (w *world) logOut(provider string) *user {
	w.t.Helper()
	u := &user{}
	if err := login.Out(w.t.Context(), login.Options{Session: w.opts, Provider: provider}, u); err != nil {
		w.t.Fatal(err)
	}
	return u
}

func (w *world) setup(env ...string) skiff.Setup {
	w.t.Helper()
	opts := w.opts
	opts.Env = slices.Concat(opts.Env, env)
	setup, err := skiff.Inspect(opts)
	if err != nil {
		w.t.Fatal(err)
	}
	return setup
}

// try returns the last request that a trial made.
func (w *world) try() *http.Request {
	w.t.Helper()
	if _, err := skiff.Try(w.t.Context(), w.opts); err != nil {
		w.t.Fatal(err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sent[len(w.sent)-1]
}

func TestAfterALoginSkiffStartsWithNoFlags(t *testing.T) {
	for host, answers := range map[string][]string{
		"api.anthropic.com":                 {"anthropic", "Paste", modeltest.Key},
		"api.openai.com":                    {"openai", "not a key", modeltest.Key},
		"openrouter.ai":                     {"openrouter", "Paste", modeltest.Key},
		"api.deepseek.com":                  {"deepseek", modeltest.Key},
		"generativelanguage.googleapis.com": {"gemini", modeltest.Key},
		"mine.example":                      {"mine", modeltest.Key, "big"},
	} {
		// The model that a user of Claude Code has set must not stand in the way.
		for _, setting := range []string{``, `"model": "opus",`} {
			w := newWorld(t)
			w.write(".claude/settings.json", `{`+setting+`"providers": {"mine": {"url": "https://mine.example/v1", "keyVariable": "MY_KEY"}}}`)
			w.mux.HandleFunc("/v1beta/openai/", func(rw http.ResponseWriter, r *http.Request) {
				r.URL.Path = strings.Replace(r.URL.Path, "v1beta/openai", "v1", 1)
				w.mux.ServeHTTP(rw, r)
			})
			w.logIn(answers...)
			if got := w.try().Host; got != host {
				t.Errorf("after a login to %s the request went to %s", answers[0], got)
			}
			w.logOut("")
			if settings, _ := os.ReadFile(filepath.Join(w.home, ".skiff/settings.json")); strings.Contains(string(settings), "model") || !w.setup().NeedsLogin {
				t.Errorf("after a logout from %s the settings are %s", answers[0], settings)
			}
		}
	}
}

func TestAModelThatWorksChangesOnlyIfTheUserAgrees(t *testing.T) {
	w := newWorld(t, "ANTHROPIC_API_KEY=k")
	before := w.setup().Model
	for _, answers := range [][]string{{"deepseek", "k"}, {"deepseek", "k", before}} {
		if u := w.logIn(answers...); w.setup().Model != before || !strings.Contains(u.heard, "deepseek/") {
			t.Errorf("the model is %s, and the user heard:\n%s", w.setup().Model, u.heard)
		}
	}
	w.logIn("deepseek", "k", "deepseek/")
	if model := w.setup().Model; !strings.HasPrefix(model, "deepseek/") {
		t.Errorf("the model is %s", model)
	}
	w.write(".skiff/settings.json", `{"model": "haiku"}`)
	w.logOut("deepseek")
	if model := w.setup().Model; !strings.Contains(model, "haiku") {
		t.Errorf("the logout changed the user's own choice to %s", model)
	}
}

func TestOpenRouterSignsIn(t *testing.T) {
	for _, c := range []struct{ way, code, problem string }{
		{"Sign in with a browser", "good", ""},
		{"Sign in with a browser", "", "refused in the browser"},
		{"Sign in on another", "good", ""},
		{"Sign in on another", "stale", "Invalid code"},
	} {
		w := newWorld(t)
		var challenge string
		w.mux.HandleFunc("POST openrouter.ai/api/v1/auth/keys", func(rw http.ResponseWriter, r *http.Request) {
			var body map[string]string
			_ = json.NewDecoder(r.Body).Decode(&body)
			sum := sha256.Sum256([]byte(body["code_verifier"]))
			if body["code"] != "good" || body["code_challenge_method"] != "S256" || base64.RawURLEncoding.EncodeToString(sum[:]) != challenge {
				http.Error(rw, `{"error": {"message": "Invalid code or code_verifier"}}`, http.StatusForbidden)
				return
			}
			fmt.Fprintf(rw, `{"key": %q}`, modeltest.Key)
		})
		u := &user{answers: []string{c.way, c.code}}
		u.visit = func(address string) {
			page, _ := url.Parse(address)
			challenge = page.Query().Get("code_challenge")
			if !strings.HasPrefix(address, "https://openrouter.ai/auth?") {
				t.Errorf("the page is %s", address)
			}
			if callback := page.Query().Get("callback_url"); callback != "" {
				get(t, callback+"x?code=stranger")
				get(t, callback+"?code="+c.code)
			}
		}
		_, err := login.In(t.Context(), login.Options{Session: w.opts, Provider: "openrouter", NoKeychain: true}, u)
		switch {
		case c.problem != "":
			if err == nil || !strings.Contains(err.Error(), c.problem) || !w.setup().NeedsLogin {
				t.Errorf("%v: got %v", c, err)
			}
		case err != nil:
			t.Errorf("%v: %v", c, err)
		default:
			w.try()
		}
	}
}

func get(t *testing.T, address string) {
	t.Helper()
	res, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(address)
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
}

func (w *world) writeProfile(name string, expires int64) {
	w.write(".config/anthropic/configs/"+name+".json", `{"workspace_id": "wrkspc_1", "authentication": {"type": "user_oauth", "client_id": "c"}}`)
	w.write(".config/anthropic/credentials/"+name+".json", fmt.Sprintf(`{"access_token": "old", "refresh_token": "r", "expires_at": %d}`, expires))
	w.mux.HandleFunc("POST api.anthropic.com/v1/oauth/token", func(rw http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(rw, `{"access_token": %q, "expires_in": 3600}`, modeltest.Key)
	})
}

func TestAProfileIsRefreshedAndSent(t *testing.T) {
	w := newWorld(t)
	w.writeProfile("work", 1)
	w.logIn("anthropic", "Use the profile work")
	header := w.try().Header
	if header.Get("X-Api-Key") != "" || !strings.Contains(header.Get("Anthropic-Beta"), "oauth-2025-04-20") || header.Get("Anthropic-Workspace-Id") != "wrkspc_1" {
		t.Errorf("the header is %v", header)
	}
}

func TestARejectedTokenIsRefreshedWithinTheTurn(t *testing.T) {
	w := newWorld(t)
	w.writeProfile("default", 1<<40)
	session, err := skiff.New(w.opts)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, err := range session.Run(t.Context(), "hi") {
		if err != nil {
			t.Fatal(err)
		}
	}
	if sent := w.model.Requests(); sent[len(sent)-1].Status != http.StatusOK {
		t.Errorf("the last request got %d", sent[len(sent)-1].Status)
	}
}

func TestTheOrderOfCredentials(t *testing.T) {
	w := newWorld(t)
	w.writeProfile("default", 1)
	check := func(want string, env ...string) {
		t.Helper()
		if setup := w.setup(env...); !strings.Contains(setup.KeySource+setup.KeyProblem, want) {
			t.Errorf("with %v the key is from %q (%s), want %q", env, setup.KeySource, setup.KeyProblem, want)
		}
	}
	check("profile default")
	check("OPENAI_API_KEY", "OPENAI_API_KEY=k") // a profile that is merely there moves nobody's code
	check("no model is set up", "ANTHROPIC_BASE_URL=https://other.example")
	check("ANTHROPIC_BASE_URL is https://other.example", "ANTHROPIC_BASE_URL=https://other.example", "ANTHROPIC_PROFILE=default")
	w.logIn("anthropic", "Paste", "k")
	check("skiff login")
	check("ANTHROPIC_PROFILE (default)", "ANTHROPIC_PROFILE=default")
	check("no Anthropic profile", "ANTHROPIC_PROFILE=absent")
	check("ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_FEDERATION_RULE_ID=r", "ANTHROPIC_ORGANIZATION_ID=o", "ANTHROPIC_IDENTITY_TOKEN=t")
	check("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN=k", "ANTHROPIC_PROFILE=default")
	if heard := w.logOut("anthropic").heard; !strings.Contains(heard, "can still use the Anthropic profile default") {
		t.Errorf("the user heard:\n%s", heard)
	}
}

func TestTheKeychainIsAskedOnlyForAKeyThatIsNeeded(t *testing.T) {
	w := newWorld(t)
	w.write(".skiff/credentials.json", `{"version": 1, "logins": [
		{"provider": "anthropic", "address": "https://api.anthropic.com", "keychain_item": "ABSENT"},
		{"provider": "deepseek", "address": "https://api.deepseek.com/v1", "keychain_item": "ABSENT"}]}`)
	if setup := w.setup("OPENAI_API_KEY=k"); !strings.Contains(setup.KeyProblem, "keychain") {
		t.Errorf("a key that cannot be read gives %+v", setup)
	}
	if problem := w.setup("ANTHROPIC_API_KEY=k").KeyProblem; problem != "" {
		t.Error(problem)
	}
}
