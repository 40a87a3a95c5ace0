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
	const commit = "git -c user.name=a -c user.email=a@example.com commit -qm"
	p.runShell("git add db.py prod.env notes.txt && " + commit + " Second && git rm -q prod.env && " + commit + " Third")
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
	p.wantShown("--name=swordfish-app", "password=swordfish", bash(ps))
}
