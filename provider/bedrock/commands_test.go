//go:build unix

package bedrock_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/model/cloud/cloudtest"
	"github.com/skiff/skiff/modeltest"
	"github.com/skiff/skiff/provider"
)

// withCommands returns a provider whose commands run in a new home folder.
func withCommands(t *testing.T, env ...string) (p provider.Provider, home string) {
	home = t.TempDir()
	n := service(t, cloudtest.Model(t, modeltest.Forever(modeltest.Say("Hi"))))
	return open(t, n, append(env, "HOME="+home, "PATH=/bin:/usr/bin", "AWS_EC2_METADATA_DISABLED=true")...), home
}

func wantRuns(t *testing.T, home string, want int) {
	t.Helper()
	if runs, _ := os.ReadFile(filepath.Join(home, "runs")); len(runs) != want {
		t.Errorf("the command ran %d times, want %d", len(runs), want)
	}
}

func TestExportedKeysLastUntilTheyExpire(t *testing.T) {
	const keys = `"AccessKeyId": "NEW", "SecretAccessKey": "secret-new"`
	in := func(d time.Duration) string { return time.Now().Add(d).Format(time.RFC3339) }
	for output, runs := range map[string]int{
		`{"Credentials": {` + keys + `}}`:                                             1,
		fmt.Sprintf(`{%s, "Expiration": %q}`, keys, in(time.Hour)):                    1,
		fmt.Sprintf(`{"Credentials": {%s, "Expiration": %q}}`, keys, in(time.Minute)): 2,
	} {
		p, home := withCommands(t, "SKIFF_AWS_CREDENTIAL_EXPORT=echo >>runs; cat keys", "AWS_ACCESS_KEY_ID=OLD", "AWS_SECRET_ACCESS_KEY=secret-old")
		cloudtest.Write(t, filepath.Join(home, "keys"), output)
		cloudtest.WantReply(t, p)
		cloudtest.WantReply(t, p)
		wantRuns(t, home, runs)
	}
}

func TestABrokenExportIsNeverReplacedByOtherKeys(t *testing.T) {
	for _, command := range []string{"echo secret-output", "echo secret-output; exit 1", "echo {}", "yes secret-output"} {
		p, _ := withCommands(t, "SKIFF_AWS_CREDENTIAL_EXPORT="+command, "AWS_ACCESS_KEY_ID=NEW", "AWS_SECRET_ACCESS_KEY=secret-new")
		cloudtest.WantError(t, p, provider.Authentication, false, "awsCredentialExport")
	}
}

const signIn = `SKIFF_AWS_AUTH_REFRESH=echo >>runs; printf 'Open \033[1mthe page\n' >&2; mkdir -p .aws; ` +
	`printf '[default]\naws_access_key_id=NEW\naws_secret_access_key=secret-new\n' >.aws/credentials`

func TestMissingKeysAreRenewedAloud(t *testing.T) {
	p, home := withCommands(t, signIn)
	var shown []string
	req := cloudtest.Hello("sonnet")
	req.Warn = func(text string) { shown = append(shown, text) }
	if _, _, err := cloudtest.Ask(p, req); err != nil || !slices.Contains(shown, "awsAuthRefresh: Open the page") {
		t.Fatalf("got %v, after %q", err, shown)
	}
	cloudtest.WantReply(t, p)
	wantRuns(t, home, 1)
}

func TestRefusedKeysAreRenewedOnce(t *testing.T) {
	const old = "[default]\naws_access_key_id=OLD\naws_secret_access_key=secret-old\n"
	p, home := withCommands(t, signIn)
	cloudtest.Write(t, filepath.Join(home, ".aws/credentials"), old)
	cloudtest.WantError(t, p, provider.Authentication, true, "expired")
	wantRuns(t, home, 0)
	cloudtest.WantReply(t, p)

	p, home = withCommands(t, "SKIFF_AWS_AUTH_REFRESH=echo >>runs")
	cloudtest.Write(t, filepath.Join(home, ".aws/credentials"), old)
	for range 4 {
		cloudtest.WantError(t, p, provider.Authentication, true, "expired")
	}
	wantRuns(t, home, 1)

	p, _ = withCommands(t, "SKIFF_AWS_AUTH_REFRESH=exit 3")
	cloudtest.WantError(t, p, provider.Authentication, false, "awsAuthRefresh failed")
}
