package foundry_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skiff/skiff/internal/model/cloud/cloudtest"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
	"github.com/skiff/skiff/provider/foundry"
)

const (
	resource  = "ANTHROPIC_FOUNDRY_RESOURCE=ours"
	principal = "AZURE_TENANT_ID=tenant AZURE_CLIENT_ID=client "
)

// azure is both services in front of a model, and the sources of their tokens, of
// which it accepts only the newest.
type azure struct {
	model  *modeltest.Server
	issued int
	asked  *http.Request // for the newest token
	last   *http.Request // for a reply
	onVM   bool
}

func newAzure(t *testing.T) *azure {
	return &azure{model: cloudtest.Model(t, modeltest.Forever(modeltest.Say("Hi")))}
}

func (a *azure) serve(w http.ResponseWriter, r *http.Request) {
	credential := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.Header.Get("Api-Key")
	switch {
	case strings.HasPrefix(r.URL.Path, "/metadata/") && !a.onVM:
		http.NotFound(w, r)
	case strings.HasPrefix(r.URL.Path, "/metadata/") && r.Header.Get("Metadata") == "":
		http.Error(w, `{"error":"invalid_request"}`, http.StatusBadRequest)
	case strings.HasSuffix(r.URL.Path, "/token") && r.FormValue("client_secret") == "secret-wrong":
		http.Error(w, `{"error_description":"AADSTS7000215: secret-wrong is invalid.\r\nTrace ID"}`, http.StatusUnauthorized)
	case strings.HasSuffix(r.URL.Path, "/token"):
		a.issued++
		a.asked = r
		fmt.Fprintf(w, `{"access_token":"secret-%d","expires_in":"3599"}`, a.issued)
	case credential != "secret-key" && credential != fmt.Sprint("Bearer secret-", a.issued):
		http.Error(w, `{"error":{"code":"401","message":"Access denied for `+credential+`"}}`, http.StatusUnauthorized)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		a.last = r
		r = r.Clone(r.Context())
		r.URL.Path = "/v1/responses"
		r.Header.Set("Authorization", "Bearer "+modeltest.Key)
		a.model.ServeHTTP(w, r)
	default:
		a.last = r
		body, _ := io.ReadAll(r.Body)
		cloudtest.ServeMessages(a.model, w, r, body)
	}
}

// open returns Azure OpenAI if env names its endpoint, and otherwise Foundry.
func open(t *testing.T, n cloudtest.Network, env ...string) provider.Provider {
	t.Helper()
	env = strings.Fields(strings.Join(env, " ") + " ANTHROPIC_API_KEY=secret-anthropic OPENAI_API_KEY=secret-openai")
	isOpenAI := strings.HasPrefix(env[0], "AZURE_OPENAI_ENDPOINT")
	config, err := foundry.ConfigFromEnv(env)
	if isOpenAI {
		config, err = foundry.OpenAIConfigFromEnv(env)
	}
	if err != nil {
		t.Fatal(err)
	}
	config.Client = &http.Client{Transport: n}
	var p provider.Provider
	if isOpenAI {
		p, err = foundry.NewOpenAI(config)
	} else {
		p, err = foundry.New(config)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestConversation(t *testing.T) {
	for name, env := range map[string]string{
		"foundry": resource + " ANTHROPIC_FOUNDRY_API_KEY=secret-key",
		"azure":   "AZURE_OPENAI_ENDPOINT=https://ours.test AZURE_OPENAI_API_KEY=secret-key",
	} {
		cloudtest.Converse(t, name, func(t *testing.T, s *modeltest.Server) provider.Provider {
			return open(t, (&azure{model: s}).serve, env)
		})
	}
}

func TestAddressesAndKeys(t *testing.T) {
	const keys = "ANTHROPIC_FOUNDRY_API_KEY=secret-key AZURE_OPENAI_API_KEY=secret-key"
	for _, c := range [][3]string{
		{resource, "https://ours.services.ai.azure.com/anthropic/v1/messages", "X-Api-Key"},
		{"ANTHROPIC_FOUNDRY_BASE_URL=https://own.test/anthropic/v1/messages", "https://own.test/anthropic/v1/messages", "X-Api-Key"},
		{"ANTHROPIC_FOUNDRY_BASE_URL=https://own.test/ ANTHROPIC_FOUNDRY_AUTH_TOKEN=secret-0", "https://own.test/v1/messages", "Authorization"},
		{"AZURE_OPENAI_ENDPOINT=https://ours.test/", "https://ours.test/openai/v1/responses", "Api-Key"},
		{"AZURE_OPENAI_ENDPOINT=https://ours.test/team/openai/deployments/x/chat/completions?api-version=1", "https://ours.test/team/openai/v1/responses", "Api-Key"},
		{"AZURE_OPENAI_ENDPOINT=https://ours.test/openai/v1 AZURE_OPENAI_AD_TOKEN=secret-0", "https://ours.test/openai/v1/responses", "Authorization"},
	} {
		a := newAzure(t)
		cloudtest.WantReply(t, open(t, a.serve, c[0], keys))
		if a.last.URL.String() != c[1] || a.last.Header.Get(c[2]) == "" {
			t.Errorf("%s: %s got %v", c[0], a.last.URL, a.last.Header)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, bad := range []string{
		"ANTHROPIC_FOUNDRY_RESOURCE=", "ANTHROPIC_FOUNDRY_RESOURCE=other.test/", "ANTHROPIC_FOUNDRY_BASE_URL=me:secret-x@host",
		"ANTHROPIC_FOUNDRY_BASE_URL=https://own.test," + resource, "ANTHROPIC_FOUNDRY_API_KEY=secret- x," + resource,
	} {
		name, _, _ := strings.Cut(bad, "=")
		if p, err := foundry.FromEnv(strings.Split(bad, ",")); p != nil || err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret-") {
			t.Errorf("%s: got %v, %v", bad, p, err)
		}
	}
	if _, err := foundry.OpenAIFromEnv(nil); err == nil || !strings.Contains(err.Error(), "AZURE_OPENAI_ENDPOINT") {
		t.Errorf("without an endpoint: %v", err)
	}
}

func TestATokenIsRenewedWhenItExpiresOrIsRefused(t *testing.T) {
	for env, scope := range map[string]string{
		resource: "https://ai.azure.com/.default", "AZURE_OPENAI_ENDPOINT=https://ours.test": "https://cognitiveservices.azure.com/.default",
	} {
		synctest.Test(t, func(t *testing.T) {
			a := newAzure(t)
			p := open(t, a.serve, env, principal, "AZURE_CLIENT_SECRET=secret-right")
			for range 3 {
				cloudtest.WantReply(t, p)
				time.Sleep(28 * time.Minute)
			}
			if a.issued != 2 || a.asked.FormValue("scope") != scope || a.asked.URL.String() != "https://login.microsoftonline.com/tenant/oauth2/v2.0/token" {
				t.Errorf("%d tokens, the last from %s for %v", a.issued, a.asked.URL, a.asked.Form)
			}
			a.issued++
			cloudtest.WantError(t, p, provider.Authentication, true, "role")
			cloudtest.WantReply(t, p)
		})
	}
}

func TestSourcesOfTokens(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	cloudtest.Write(t, file, "secret-federated\n")
	for env, want := range map[string]string{
		principal + "AZURE_FEDERATED_TOKEN_FILE=" + file + " AZURE_AUTHORITY_HOST=https://login.test/": "login.test secret-federated",
		"IDENTITY_ENDPOINT=http://agent.test/token IDENTITY_HEADER=secret-agent":                       "agent.test secret-agent",
		"AZURE_CLIENT_ID=client": "169.254.169.254 ",
	} {
		a := newAzure(t)
		a.onVM = true
		cloudtest.WantReply(t, open(t, a.serve, resource, env))
		if got := a.asked.URL.Host + " " + a.asked.FormValue("client_assertion") + a.asked.Header.Get("X-Identity-Header"); got != want {
			t.Errorf("%s: got %q, want %q", env, got, want)
		}
	}
}

func TestACertificateSignsItsAssertion(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "both.pem")
	cloudtest.Write(t, file, string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	a := newAzure(t)
	cloudtest.WantReply(t, open(t, a.serve, resource, principal, "AZURE_CLIENT_CERTIFICATE_PATH="+file))

	parts := strings.Split(a.asked.FormValue("client_assertion"), ".")
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	if err := rsa.VerifyPSS(&key.PublicKey, crypto.SHA256, digest[:], signature, nil); err != nil || !strings.Contains(string(claims), a.asked.URL.String()) {
		t.Errorf("%s: %v", claims, err)
	}
}

func TestTheSignInOfAzIsUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	bin := t.TempDir()
	script := "#!/bin/sh\n[ \"$*\" = 'account get-access-token --output json --resource https://ai.azure.com' ] && echo '{\"accessToken\": \"secret-0\"}'\n"
	if err := os.WriteFile(filepath.Join(bin, "az"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	cloudtest.WantReply(t, open(t, newAzure(t).serve, resource, "PATH="+bin))
	cloudtest.WantError(t, open(t, newAzure(t).serve, resource, "PATH="+bin, "AZURE_TOKEN_CREDENTIALS=prod"), provider.Authentication, false, "no Azure credentials")
}

func TestErrors(t *testing.T) {
	for env, words := range map[string]string{
		"":                                                      "run `az login`, or set ANTHROPIC_FOUNDRY_API_KEY",
		"ANTHROPIC_FOUNDRY_API_KEY=secret-old":                  "check ANTHROPIC_FOUNDRY_API_KEY",
		"AZURE_CLIENT_SECRET=secret-right":                      "AZURE_TENANT_ID",
		"AZURE_TOKEN_CREDENTIALS=other":                         "prod or dev",
		"CLAUDE_CODE_SKIP_FOUNDRY_AUTH=1":                       "give the gateway its key",
		principal + "AZURE_CLIENT_SECRET=secret-wrong":          "AADSTS7000215",
		principal + "AZURE_CLIENT_CERTIFICATE_PATH=secret-text": "cannot read",
	} {
		cloudtest.WantError(t, open(t, newAzure(t).serve, resource, env), provider.Authentication, false, words)
	}
	missing := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"code":"DeploymentNotFound","message":"The API deployment for this resource does not exist."}}`, http.StatusNotFound)
	}
	for _, env := range []string{resource, "AZURE_OPENAI_ENDPOINT=https://ours.test"} {
		p := open(t, missing, env, "ANTHROPIC_FOUNDRY_API_KEY=secret-key AZURE_OPENAI_API_KEY=secret-key")
		cloudtest.WantError(t, p, provider.UnknownModel, false, "has a deployment named")
	}
}
