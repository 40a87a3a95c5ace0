package anthropic_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/anthropic"
)

func fromEnv(t *testing.T, client *http.Client, helper string, env ...string) *anthropic.Provider {
	t.Helper()
	config, err := anthropic.ConfigFromEnv(env, helper)
	if err != nil {
		t.Fatal(err)
	}
	config.Client = client
	return open(t, config)
}

func TestHeaders(t *testing.T) {
	const key, token, gateway = "ANTHROPIC_API_KEY= key\r\n", "ANTHROPIC_AUTH_TOKEN=token", "ANTHROPIC_BASE_URL=http://gateway.test/a"
	const direct, indirect = "https://api.anthropic.com/v1/messages 2026-10-21", "http://gateway.test/a/v1/messages 2023-06-01"
	for _, c := range []struct {
		env                          []string
		where, apiKey, authorization string
	}{
		{[]string{key}, direct, "", "Bearer key"},
		{[]string{key, token, "ANTHROPIC_BASE_URL=https://api.anthropic.com/"}, direct, "", "Bearer key"},
		{[]string{key, gateway}, indirect, "key", ""},
		{[]string{token, gateway + "/"}, indirect, "", "Bearer token"},
		{[]string{key, token, gateway}, indirect, "key", "Bearer token"},
		{[]string{gateway, "ANTHROPIC_CUSTOM_HEADERS=authorization: Basic a:b\r\n\r\nx-api-key:mine"}, indirect, "mine", "Basic a:b"},
	} {
		var sent *http.Request
		client := &http.Client{Transport: roundTrip(func(req *http.Request) (*http.Response, error) {
			sent = req
			return nil, errors.New("offline")
		})}
		ask(t.Context(), fromEnv(t, client, "", c.env...), hello()).failed(t, provider.Network, true, "offline")
		h := sent.Header.Clone()
		same(t, []string{sent.URL.String() + " " + h.Get("Anthropic-Version"), h.Get("X-Api-Key"), h.Get("Authorization"), h.Get("User-Agent")},
			[]string{c.where, c.apiKey, c.authorization, "skiff"})
		h.Del("X-Api-Key")
		h.Del("Authorization")
		same(t, slices.Sorted(maps.Keys(h)), []string{"Accept", "Anthropic-Version", "Content-Type", "User-Agent"})
	}
}

func TestBadConfiguration(t *testing.T) {
	_, envErr := anthropic.ConfigFromEnv([]string{"ANTHROPIC_API_KEY= "}, "")
	if _, err := anthropic.New(anthropic.Config{}); !errors.Is(err, anthropic.ErrNoKey) || !errors.Is(envErr, anthropic.ErrNoKey) {
		t.Errorf("without a key: %v and %v", err, envErr)
	}
	for _, bad := range []string{
		"ANTHROPIC_API_KEY=hunter2\nmore",
		"ANTHROPIC_BASE_URL=me:hunter2@gateway.test",
		"ANTHROPIC_CUSTOM_HEADERS=hunter2",
		"API_TIMEOUT_MS=soon",
		"CLAUDE_STREAM_IDLE_TIMEOUT_MS=-1",
		"HTTPS_PROXY=://hunter2",
	} {
		config, err := anthropic.ConfigFromEnv([]string{"ANTHROPIC_API_KEY=key", bad}, "")
		if err == nil {
			_, err = anthropic.New(config)
		}
		if name, _, _ := strings.Cut(bad, "="); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestTimeoutsFromEnv(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, modeltest.Reply{Delay: time.Hour}, modeltest.Reply{Fault: modeltest.Stall})
		p := fromEnv(t, s.Client(), "", append(s.Env(), "API_TIMEOUT_MS=4000", "CLAUDE_STREAM_IDLE_TIMEOUT_MS=1500")...)
		ask(t.Context(), p, hello()).failed(t, provider.Timeout, true, "no reply in 4s")
		ask(t.Context(), p, hello()).failed(t, provider.Timeout, true, "silent for 1.5s")
	})
}

func TestFixedKeyFailsAtOnce(t *testing.T) {
	s := start(t, modeltest.Fail(401, "authentication_error", modeltest.Key+" and header-secret are revoked"))
	p := fromEnv(t, s.Client(), "", append(s.Env(), "ANTHROPIC_CUSTOM_HEADERS=X-Pass: Bearer header-secret")...)
	ask(t.Context(), p, hello()).failed(t, provider.Authentication, false, "[redacted] and [redacted] are revoked; check the key from ANTHROPIC_API_KEY")
}

func TestHelperRunsAgainAfterA401(t *testing.T) {
	s, home := start(t, modeltest.Forever(modeltest.Say("Hi"))), t.TempDir()
	helper := `if [ -e runs ]; then echo "$FRESH"; else echo stale; fi; echo run >> runs`
	p := fromEnv(t, s.Client(), helper, "HOME="+home, "ANTHROPIC_BASE_URL="+s.URL, "FRESH="+modeltest.Key)
	runs := func() int {
		data, _ := os.ReadFile(filepath.Join(home, "runs"))
		return strings.Count(string(data), "run")
	}
	same(t, runs(), 0)
	ask(t.Context(), p, hello()).failed(t, provider.Authentication, true, "the key from apiKeyHelper")
	var requests sync.WaitGroup
	for range 5 {
		requests.Go(func() { same(t, ask(t.Context(), p, hello()).err, nil) })
	}
	requests.Wait()
	same(t, runs(), 2)
}

func TestAKeyIsRenewedWhenItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := start(t, modeltest.Say("1"), modeltest.Say("2"), modeltest.Say("3"), modeltest.Fail(401, "authentication_error", "expired"))
		config, err := anthropic.ConfigFromEnv([]string{"ANTHROPIC_BASE_URL=" + s.URL, "CLAUDE_CODE_API_KEY_HELPER_TTL_MS=60000"}, "helper")
		same(t, err, nil)
		runs := 0
		config.Client = s.Client()
		config.KeyFunc = func(context.Context) (string, error) {
			runs++
			if runs > 1 {
				return "", errors.New("the vault is down")
			}
			return modeltest.Key, nil
		}
		p := open(t, config)
		for _, want := range []int{1, 1, 2} { // the old key serves when no newer can be had
			ask(t.Context(), p, hello()).ok(t)
			same(t, runs, want)
			time.Sleep(40 * time.Second)
		}
		ask(t.Context(), p, hello()).failed(t, provider.Authentication, true, "expired")
		ask(t.Context(), p, hello()).failed(t, provider.Authentication, false, "the vault is down")
	})
}

func TestATokenIsAskedForEachTimeAndToldOfRejection(t *testing.T) {
	s := start(t, modeltest.Say("Hi"))
	var rejections []string
	token := func(_ context.Context, rejected string) (string, error) {
		rejections = append(rejections, rejected)
		if rejected == "" {
			return "stale-token", nil
		}
		return modeltest.Key, nil
	}
	p := open(t, anthropic.Config{TokenFunc: token, BaseURL: s.URL, Client: s.Client()})
	ask(t.Context(), p, hello()).failed(t, provider.Authentication, true, "")
	ask(t.Context(), p, hello()).ok(t)
	same(t, rejections, []string{"", "stale-token"})
	same(t, s.Requests()[len(s.Requests())-1].Header.Get("X-Api-Key"), "")
}

func TestBadHelpers(t *testing.T) {
	s := start(t)
	env := []string{"HOME=" + t.TempDir(), "ANTHROPIC_BASE_URL=" + s.URL}
	for helper, mention := range map[string]string{
		"echo hunter2; echo hunter2 >&2; exit 3": "exit status 3",
		"true":                                   "must give the key",
		"echo Your key is hunter2":               "nothing else",
		"while :; do echo hunter2; done":         "over 64 KB",
	} {
		e := ask(t.Context(), fromEnv(t, s.Client(), helper, env...), hello()).failed(t, provider.Authentication, false, mention)
		if strings.Contains(e.Error(), "hunter2") {
			t.Errorf("the error quotes the helper: %v", e)
		}
	}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := ask(ctx, fromEnv(t, s.Client(), "/bin/sleep 600; echo key", env...), hello()).err; !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a helper that hangs: %v", err)
	}
	same(t, len(s.Requests()), 0)
}
