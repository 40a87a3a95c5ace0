package secret_test

import (
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/guard/secret"
)

func TestTheArgumentsOfAProcessAreLearnt(t *testing.T) {
	var m secret.Masker
	m.KeepsForms = true
	m.Upstream.IsCut = true
	m.Upstream.AddProcesses([][]string{{
		"sh", "-c", "PGPASSWORD='Tq5-first' run redis://a:Hn3-second@one,redis://b:Bd8-third@two?token=Cf6-fourth",
		"--password-store=basic", "--token", "--verbose-output", "--key-file", "server-1.pem", "--secret=masked-secret-9",
		"-password", "Gs4-fifth", "--requirepass", "Rd6-sixth", "-H", "X-Api-Key: Xk5-seventh", "-Dspring.password=Jv3-spring-8",
	}})
	const mask = secret.Mask
	for text, want := range map[string]string{
		"Tq5-first Hn3-second Bd8-third Cf6-fourth": mask + " " + mask + " " + mask + " " + mask,
		"a 3-secon b Tq5-fi":                        "a " + mask + " b " + mask,
		"Gs4-fifth Rd6-sixth Xk5-seventh":           mask + " " + mask + " " + mask,
		"-Dspring.profile=secret":                   "-Dspring.profile=secret",
		"basic --verbose-output server-1.pem first": "basic --verbose-output server-1.pem first",
	} {
		if got := m.Apply(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestTheLinesOfADiffThatWasNotAllReadAreJudgedByTheirForm(t *testing.T) {
	var m secret.Masker
	m.Upstream.IsPartial = true
	const code = "+    password = read_password()\n-  token: required\n+key = self.api_key\nnote: db_password=Tq5-first\n"
	got := m.Apply(code + "+db_password=Tq5-first\n71:-  password: 'Hn3-second'\n")
	if want := code + "+db_password=" + secret.Mask + "\n71:-  password: '" + secret.Mask + "'\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func FuzzUpstreamKeepsLines(f *testing.F) {
	f.Add("diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-name=Tq5-first\n+x://a:Hn3-second@b?key=Cf6-fourth")
	f.Fuzz(func(t *testing.T, text string) {
		var m secret.Masker
		m.Upstream.IsCut = true
		m.Upstream.AddDiff(strings.SplitSeq(text, "\n"), func(string) bool { return true })
		m.Upstream.IsPartial = true
		m.Upstream.AddSearch(strings.SplitSeq(text, "\n"), func(string) bool { return true })
		m.Upstream.AddProcesses([][]string{{text}})
		if got := m.Apply(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestASecretThatWasPrintedWholeIsMaskedWhenItIsThenCut(t *testing.T) {
	var m secret.Masker
	processes := [][]string{{"serve", "--token=Tq5-first-9", "--password=swordfish"}}
	m.Upstream.AddProcesses(processes)
	m.Upstream.IsCut = true
	m.Upstream.AddProcesses(processes)
	if got := m.Apply("q5-first\npassword --password=swo\n"); got != secret.Mask+"\npassword --password="+secret.Mask+"\n" {
		t.Errorf("got %q", got)
	}
}
