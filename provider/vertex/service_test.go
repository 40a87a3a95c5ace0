package vertex_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/model/cloud/cloudtest"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

const login = `{"type":"authorized_user","client_id":"c","client_secret":"secret-client","refresh_token":"secret-refresh","quota_project_id":"mine"}`

// google is Vertex AI in front of a model, and the sources of its tokens, of
// which it accepts only the newest.
type google struct {
	t      *testing.T
	model  *modeltest.Server
	issued int
	last   *http.Request
}

func newGoogle(t *testing.T) *google {
	return &google{t: t, model: cloudtest.Model(t, modeltest.Forever(modeltest.Say("Hi")))}
}

func (g *google) serve(w http.ResponseWriter, r *http.Request) {
	switch auth := r.Header.Get("Authorization"); {
	case strings.HasSuffix(r.URL.Path, "/token"):
		g.issued++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"secret-%d","token_type":"Bearer","expires_in":3600}`, g.issued)
	case strings.HasSuffix(r.URL.Path, "/project-id"):
		fmt.Fprint(w, "machine")
	case auth != fmt.Sprint("Bearer secret-", g.issued):
		http.Error(w, `[{"error":{"code":401,"message":"bad `+auth+`","status":"UNAUTHENTICATED"}}]`, http.StatusUnauthorized)
	default:
		g.last = r
		body, _ := io.ReadAll(r.Body)
		got := gjson.GetBytes(body, "[anthropic_version,stream,model,output_config.task_budget]").Raw
		if got != `["vertex-2023-10-16",true]` || strings.Contains(fmt.Sprint(r.Header), "nthropic") {
			g.t.Errorf("got %v %s", r.Header, body)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = cloudtest.Relay(g.model, body).Body.WriteTo(w)
	}
}

func keyFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "key.json")
	cloudtest.Write(t, path, text)
	return "GOOGLE_APPLICATION_CREDENTIALS=" + path
}

func serviceAccount(t *testing.T) string {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	return fmt.Sprintf(`{"type":"service_account","project_id":"robots","client_email":"r@example.test","private_key":%q}`, text)
}

func connect(t *testing.T, s *modeltest.Server) provider.Provider {
	return open(t, (&google{t: t, model: s}).serve, keyFile(t, login))
}

func answers(status int, body string) cloudtest.Network {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

func TestAddresses(t *testing.T) {
	for _, c := range [][5]string{
		{"A=", "sonnet", "aiplatform.googleapis.com/v1", "global", "claude-sonnet-5-6"},
		{"CLOUD_ML_REGION=us-east5", "claude-haiku-4-5", "us-east5-aiplatform.googleapis.com/v1", "us-east5", "claude-haiku-4-5@20251001"},
		{"CLOUD_ML_REGION=EU", "claude-opus-4-20250514", "aiplatform.eu.rep.googleapis.com/v1", "eu", "claude-opus-4@20250514"},
		{"ANTHROPIC_VERTEX_BASE_URL=https://g.test/", "claude-x@1", "g.test/v1", "global", "claude-x@1"},
		{"ANTHROPIC_VERTEX_BASE_URL=https://g.test/v/v1", "a/b?", "g.test/v/v1", "global", "a%2Fb%3F"},
	} {
		var got string
		record := func(_ http.ResponseWriter, r *http.Request) { got = r.URL.String() + r.Header.Get("Authorization") }
		_, _, _ = cloudtest.Ask(open(t, record, "CLAUDE_CODE_SKIP_VERTEX_AUTH=1", "ANTHROPIC_VERTEX_PROJECT_ID=p", c[0]), cloudtest.Hello(c[1]))
		if want := fmt.Sprintf("https://%s/projects/p/locations/%s/publishers/anthropic/models/%s:streamRawPredict", c[2], c[3], c[4]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestChain(t *testing.T) {
	home := t.TempDir()
	cloudtest.Write(t, filepath.Join(home, ".config/gcloud/application_default_credentials.json"), "\uFEFF"+login)
	for project, env := range map[string][]string{
		"mine":    {"HOME=" + home},
		"named":   {"HOME=" + home, "ANTHROPIC_VERTEX_PROJECT_ID=named"},
		"robots":  {"HOME=" + home, keyFile(t, serviceAccount(t))},
		"machine": {"HOME=" + t.TempDir()},
	} {
		g := newGoogle(t)
		cloudtest.WantReply(t, open(t, g.serve, env...))
		if !strings.Contains(g.last.URL.Path, "/projects/"+project+"/") {
			t.Errorf("got %s, want the project %s", g.last.URL, project)
		}
	}
}

func TestTokenIsRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGoogle(t)
		p := open(t, g.serve, keyFile(t, login))
		for i, wait := range []time.Duration{0, time.Minute, time.Hour} {
			time.Sleep(wait)
			cloudtest.WantReply(t, p)
			if want := max(i, 1); g.issued != want {
				t.Errorf("%d tokens after %v, want %d", g.issued, wait, want)
			}
		}
		g.issued++
		cloudtest.WantError(t, p, provider.Authentication, true, "bad Bearer [redacted]")
		cloudtest.WantReply(t, p)
	})
}

func TestBadCredentials(t *testing.T) {
	const failed = provider.Authentication
	absent := answers(404, "")
	cloudtest.WantError(t, open(t, absent), failed, false, "no Google credentials were found; run `gcloud")
	cloudtest.WantError(t, open(t, absent, "GOOGLE_APPLICATION_CREDENTIALS="+login), failed, false, "GOOGLE_APPLICATION_CREDENTIALS")
	cloudtest.WantError(t, open(t, absent, keyFile(t, "secret-text")), failed, false, "not a JSON key file")
	cloudtest.WantError(t, open(t, absent, "CLAUDE_CODE_SKIP_VERTEX_AUTH=1"), failed, false, "ANTHROPIC_VERTEX_PROJECT_ID")
	cloudtest.WantError(t, open(t, answers(400, "invalid_grant secret-refresh"), keyFile(t, login)), failed, false, "invalid_grant")
	cloudtest.WantError(t, open(t, answers(503, ""), keyFile(t, serviceAccount(t))), provider.Network, true, "503")
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		status    int
		text      string
		kind      provider.ErrorKind
		retryable bool
	}{
		{429, "Quota exceeded", provider.RateLimit, true},
		{403, "Permission denied", provider.Permission, false},
		{404, "Publisher Model not found", provider.UnknownModel, false},
		{413, "Prompt is too long", provider.Overflow, false},
		{503, "Unavailable", provider.ServerError, true},
	} {
		for _, form := range []string{`{"error":{"message":%q}}`, `[{"error":{"message":%q}}]`} {
			p := open(t, answers(c.status, fmt.Sprintf(form, c.text)), "CLAUDE_CODE_SKIP_VERTEX_AUTH=1", "ANTHROPIC_VERTEX_PROJECT_ID=p")
			cloudtest.WantError(t, p, c.kind, c.retryable, ": "+c.text+";")
		}
	}
	cloudtest.WantError(t, connect(t, cloudtest.Model(t, modeltest.Reply{Fault: modeltest.Overloaded})), provider.Overloaded, true, "")
}
