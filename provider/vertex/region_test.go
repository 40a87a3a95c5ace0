package vertex_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/model/cloud/cloudtest"
)

func TestAModelMayHaveItsOwnRegion(t *testing.T) {
	g := newGoogle(t)
	p := open(t, g.serve, keyFile(t, login), "CLOUD_ML_REGION=europe-west1",
		"VERTEX_REGION_CLAUDE_HAIKU_4_5=us-east5", "VERTEX_REGION_CLAUDE_5_SONNET=asia-east1", "VERTEX_REGION_CLAUDE_4_0_OPUS=us-west1")
	for model, region := range map[string]string{
		"claude-haiku-4-5": "us-east5", "claude-sonnet-5": "asia-east1", "claude-sonnet-5-6": "europe-west1", "claude-opus-4@20250514": "us-west1",
	} {
		req := cloudtest.Hello("sonnet")
		req.Model.ID = model
		_, _, err := cloudtest.Ask(p, req)
		if want := "https://" + region + "-aiplatform.googleapis.com/v1/projects/mine/locations/" + region + "/"; err != nil || !strings.HasPrefix(g.last.URL.String(), want) {
			t.Errorf("%s went to %s: %v", model, g.last.URL, err)
		}
	}
}

func TestAMissingSignInIsRenewed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	home := t.TempDir()
	cloudtest.WantReply(t, open(t, newGoogle(t).serve, "HOME="+home,
		"GOOGLE_APPLICATION_CREDENTIALS="+filepath.Join(home, "key"), "SKIFF_GCP_AUTH_REFRESH=echo '"+login+"' >key"))
}
