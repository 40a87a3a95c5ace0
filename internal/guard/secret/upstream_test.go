package secret_test

import (
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/guard/secret"
)

func TestTheArgumentsOfAProcessAreLearnt(t *testing.T) {
	var m secret.Masker
	m.KeepsForms = true
	m.Upstream.AddArguments([]string{
		"sh", "-c", "PGPASSWORD='Tq5-first' run redis://a:Hn3-second@one,redis://b:Bd8-third@two?token=Cf6-fourth",
		"--password-store=basic", "--token", "--verbose-output", "--key-file", "server-1.pem", "--secret=masked-secret-9",
	}, true)
	const mask = secret.Mask
	for text, want := range map[string]string{
		"Tq5-first Hn3-second Bd8-third Cf6-fourth": mask + " " + mask + " " + mask + " " + mask,
		"a 3-secon b Tq5-fi":                        "a " + mask + " b " + mask,
		"basic --verbose-output server-1.pem first": "basic --verbose-output server-1.pem first",
	} {
		if got := m.Apply(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzUpstreamKeepsLines(f *testing.F) {
	f.Add("diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-name=Tq5-first\n+x://a:Hn3-second@b?key=Cf6-fourth")
	f.Fuzz(func(t *testing.T, text string) {
		var m secret.Masker
		m.Upstream.AddDiff(strings.SplitSeq(text, "\n"), func(string) bool { return true }, true)
		m.Upstream.AddArguments([]string{text}, true)
		if got := m.Apply(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
