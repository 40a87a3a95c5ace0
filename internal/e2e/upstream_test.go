package e2e_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/guard/secret"
)

func TestALineOfADeletedFileOfCredentialsIsMaskedWithoutItsHeader(t *testing.T) {
	p := withSecrets(t)
	p.write("prod.env", "signing=Kx7-old-phrase\nphrase: open sesame now\n")
	p.write("notes.txt", "signing is done by the server\n")
	p.write("db.py", "URL = 'postgres://ann:Kx7-old-pass@db.example.com/app'\n")
	p.runShell("git add db.py prod.env notes.txt && " + gitCommit + " Second && git rm -q prod.env && " + gitCommit + " Third")
	p.wantShown(secret.Mask, "Kx7-ol", bash("git show | grep signing"), bash("git log -p | grep -n -i SIGN | sort"), bash("git show | tail -2"),
		bash("git diff HEAD~ | sed -n '/signing/p'"), bash("git show | grep signing | cut -c1-18"), bash("git show | cat | rg old"),
		bash("(cd . && git log -p) | grep sign"))
	p.wantShown(secret.Mask, "sesame", bash("git show | grep phrase:"))
	p.wantShown("signing is done by the server", "Kx7-old", bash("git log -p | grep signing"))
	for i, result := range p.resultsOf(bash("grep signing <(git show)"), bash(`echo "$(git show)" | grep signing`), bash(`echo $(git show)`)) {
		if text := result.Content.Text(); strings.Contains(text, "Kx7-old") {
			t.Errorf("command %d: %s", i, text)
		}
	}

	p.AllowedTools = []string{"Bash"}
	p.wantShown(secret.Mask, "Kx7-old", bash("git show | grep signing | cut -d= -f2"), bash("git show | awk -F= '{print $2}'"),
		bash("grep signing <(git show)"), bash(`echo "$(git show)" | grep signing`), bash("git log -p | grep URL | cut -d: -f3"))
}

func TestTheSecretsOfAProcessAreMaskedHoweverItsLineIsCut(t *testing.T) {
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip(err)
	}
	p := withSecrets(t)
	server := exec.Command("sh", "-c", "echo; read line", "postgres://ann:Wv4-db-Pass9@db.example.com/app", "--api-key", "Jm2-api-Value5", "--password=swordfish", "--name=swordfish-app")
	input, _ := server.StdinPipe()
	output, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		input.Close()
		_ = server.Wait()
	})
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	ps := "ps -ww -o args= -p " + strconv.Itoa(server.Process.Pid)
	p.wantShown(secret.Mask, "db-Pas", bash(ps), bash(ps+" | cut -d: -f3"), bash(ps+" | cut -c40-49"), bash(ps+" | grep -o 'ann:[^@]*'"))
	p.wantShown(secret.Mask, "api-Val", bash(ps), bash(ps+" | awk '{print $8}'"))
	p.wantShown("--name=swordfish-app", "password=swordf", bash(ps), bash(ps+" | sed 's/ish --name/\\n--name/'"))

	p.AllowedTools = []string{"Bash"}
	p.wantShown("--token "+secret.Mask, "Ended-7", bash(`sh -c 'ps -ww -o args= -p $$; true' --token Ended-7-value`))
}

// withDeletedEnv returns a project whose last commit deletes a file of credentials.
func withDeletedEnv(t *testing.T, text string) *project {
	p := withSecrets(t)
	p.write("prod.env", text)
	p.write("app.js", ordinaryLines)
	p.runShell("git add app.js prod.env && " + gitCommit + " Second && git rm -q prod.env && " + gitCommit + " Third")
	return p
}

const (
	gitCommit     = "git -c user.name=a -c user.email=a@example.com commit -qm"
	ordinaryLines = "// Settings of the application\nimport django\nfetch('https://example.com/docs')\nENV PORT=3000\nstart(Production)\n"
)

func TestOrdinaryLinesOfADiffKeepTheWordsOfAFileOfCredentials(t *testing.T) {
	p := withDeletedEnv(t, "# Settings of the application\nPORT=3000\nAPI=https://example.com/v1\nSECRET_KEY=django-key-for-Production\n")
	for _, command := range []string{"git log -p | grep '^+' | sed -n '/Settings/,$p'", "git log -2 -p | cut -c1-200"} {
		p.wantShown("+"+strings.ReplaceAll(strings.TrimSpace(ordinaryLines), "\n", "\n+"), "key-for", bash(command))
	}
	p.wantShown(strings.TrimSpace(ordinaryLines), "key-for", bash("git show | grep SECRET | cut -c1-30; cat app.js"))
	p.wantShown(" Second\n", "key-for", bash("git log -p --oneline"), bash("git log -p --oneline --graph"))
}

func TestAnOldFileOfCredentialsIsMaskedInEveryLayout(t *testing.T) {
	p := withDeletedEnv(t, "signing=Kx7-old-phrase\nphrase: open sesame now\n")
	p.wantShown(secret.Mask, "open ses", bash("git show | grep phrase: | cut -c1-18"))
	p.wantShown(secret.Mask, "Kx7-old", bash("git log -p --graph"), bash("git log -p --graph | grep signing"), bash("git grep -h signing HEAD~"))
	p.wantRefused("Kx7-old", bash("git blame HEAD~ -- prod.env"))
}

func TestASettingIsMaskedInADiffThatTheCommandThenCommits(t *testing.T) {
	p := withSecrets(t)
	p.AllowedTools = []string{"Bash"}
	p.write("prod.env", "db_password=Kx7-old-phrase\n")
	const commit = gitCommit + " Next"
	p.runShell("git add prod.env && " + commit + " && git rm -q prod.env")
	p.wantShown(secret.Mask, "Kx7-old", bash("git diff --cached | grep password; "+commit))
}
