package permission_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

const (
	output   = "ROOT/state/output.txt"
	password = "Zq8-live-7"
)

func TestOutputThatHoldsASecretIsNotCutUnasked(t *testing.T) {
	cutting := list{
		"base64 " + output, "xxd " + output, "rev < " + output, "cut -c9- " + output, "od -c " + output, "tail -c 9 " + output,
		"cat " + output + " | tr a-y b-z", "sed 's/./& /g' " + output, "grep -o 'l.ve.*' " + output, "(rev) < " + output,
		"grep -A1 first " + output + " | rev", `echo "$(cat ` + output + `)" | base32`, "grep -o 'got.*' " + output + " | rev",
	}
	whole := list{
		"Read " + output, "cat " + output, "tail -n 5 " + output, "sed -n '1,/first/p' " + output, "grep -n got " + output + " | sort | head",
		"grep first " + output + " | cut -c3-", "grep -o 'g.t' " + output, "grep -o 'got.*' " + output, "wc -l " + output, "cat " + output + " | sha256sum",
	}
	env := ".env: PAY_KEY=" + password + "\n"
	scene{files: list{env, "../state/output.txt: first\ngot " + password + "\n"}, user: cutting, allow: whole}.check(t)
	scene{files: list{env, "../state/output.txt: first\ngot nothing\n"}, allow: cutting}.check(t)
	scene{mode: message.ModeAcceptEdits, files: list{env, "../state/output.txt: " + password}, user: list{"cp " + output + " x", "cat " + output + " > x", "grep -o '.*' " + output + " > x"}}.check(t)
}

func TestGrowingOutputIsJudgedAsItIsNow(t *testing.T) {
	w := newWorld(t)
	filler := strings.Repeat("an ordinary line\n", 300_000)
	w.make("../state/output.txt: " + filler + "got " + password + "\n" + filler)
	policy := w.policy()
	want := func(behavior message.Behavior, command string) {
		t.Helper()
		if d := policy.Decide(message.ModeDefault, w.call(command)); d.Behavior != behavior {
			t.Errorf("%s: got %s (%s)", command, d.Behavior, d.Reason)
		}
	}
	want(message.Allow, "rev "+output)
	w.make(".env: PAY_KEY=" + password + "\n")
	want(message.Ask, "rev "+output)

	want(message.Allow, "grep later "+output+" | rev")
	file, err := os.OpenFile(w.root+"/state/output.txt", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString("later " + password + "\n"); err != nil {
		t.Fatal(err)
	}
	want(message.Ask, "grep later "+output+" | rev")
}

func TestAPasswordInAnAddressIsNotCutUnasked(t *testing.T) {
	address := "https://ann:" + password + "@db.example.com/app"
	scene{
		files: list{"settings.py: DEBUG = 1\nDB_URL = '" + address + "'\n", "tests/db.py: URL = '" + address + "'\n", ".git/config: [remote \"origin\"]\n\turl = " + address + "\n"},
		user: list{
			"base64 settings.py", "cut -d: -f3 settings.py", "grep -r DB_URL . | rev", "grep -rho 'ann:[^@]*' .", `grep -oP '//ann:\K.*' settings.py`,
			"xxd .git/config", "grep -r 'url = h' . | rev", "grep -ro 'ann:[^@]*' .", "grep -rn DB_URL . | cut -d: -f1,5", "tail -c 40 settings.py",
			"awk -F: 'NR<9 {print $3}' settings.py", "awk 'NR<9' RS=: settings.py", "tr : ' ' < settings.py",
		},
		ask: list{"git config github.token"},
		allow: list{
			"cat settings.py", "sed -n 1,9p settings.py", "base64 tests/db.py", "grep -rhoE '[A-Z]+_URL' . | sort -u", "grep -rhoE 'https://[^ ]+' .",
			"grep -rn DB_URL . | cut -d: -f1", "grep -r DEBUG . | awk '{print $3}'", "git remote -v | head -1",
			"cut -c1-40 settings.py", "head -c 40 settings.py", "awk 'NR>=1 && NR<=9' settings.py", `awk '/DEBUG/,/^$/ {print NR": "$0}' settings.py`,
			`tr -d '\r' < settings.py`, "grep -rl DB_URL . | rev",
		},
	}.check(t)
	scene{mode: message.ModeAcceptEdits, files: list{"s.py: " + address}, allow: list{"sed -i.bak s/a/b/ s.py", "cat s.py > t.py", "cp s.py t.py"}}.check(t)
}

func TestAPasswordIsMaskedInALineThatHasLostItsEnd(t *testing.T) {
	w := newWorld(t)
	policy := w.policy()
	cut := "./s.py:2:DB = 'postgres://ann:Zq8-li\nsvc https://ghp_a1B2c3D4e5F6g7H8\n"
	kept := "http://localhost:8080\nhttp://localhost:3000/a:b\nhttp://host:PORT\nuses: docker://node:18-alpine\nhttp://[::1]:80\nhttps://example.com\n"
	want := "./s.py:2:DB = 'postgres://ann:" + secret.Mask + "\nsvc https://" + secret.Mask + "\n" + kept
	for _, call := range (list{"grep -rn DB . | cut -c1-36", "docker ps | cut -d@ -f1", "head -c 99 a.go", "Read " + output, "Tool TaskOutput {}"}) {
		if got := policy.Masker(w.call(call).Access).Apply(cut + kept); got != want {
			t.Errorf("%s: got %q", call, got)
		}
	}
	if got := policy.Masker(w.call("cat a.go").Access).Apply(cut); got != cut {
		t.Errorf("a whole file: got %q", got)
	}
}

func TestWhatAPipeLeftInSavedOutputIsMasked(t *testing.T) {
	w := newWorld(t)
	const kept = "     1\t+  key: \"Escape\",\n     2\t  --password PASSWORD  to log in with\n"
	const lines = "     3\t-db_password=%[1]s\nout.txt:4:+  token: %[1]s\n     5\t41 serve --api-key %[2]s\n"
	got := w.policy().Masker(w.call("Read " + output).Access).Apply(kept + fmt.Sprintf(lines, "Tq5-first", "Hn3-second"))
	if got != kept+fmt.Sprintf(lines, secret.Mask, secret.Mask) {
		t.Errorf("got %q", got)
	}
}

func TestWhatGitWouldPrintIsNotCutUnasked(t *testing.T) {
	w := newRepository(t)
	w.env = environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "GIT_CONFIG_NOSYSTEM=1"}
	w.trusted = true
	address := "https://ann:" + password + "@db.example.com/app"
	w.make("old.py: URL = '"+address+"'\n", "prod.env: signing: abc\n", "s.py: URL = '"+address+"'\ndef f():\n\n\n\n", ".gitattributes: *.py diff=mine filter=mine\n")
	w.sh(`git add -A && git commit -qm Second && git rm -q old.py prod.env && git commit -qm Third && echo X = 1 >> s.py
		git remote add origin ` + address + `
		for key in diff.mine.textconv diff.mine.command filter.mine.clean; do git config $key 'touch ran; cat'; done`)
	scene{
		user: list{
			"git show | base64", "git log -p | cut -d: -f3", "git show HEAD~:old.py | rev", "git show --color=always -- prod.env | cut -c9-",
			"git grep -o 'ann:[^@]*'", "git grep -hoe 'ann:[^@]*' HEAD~ -- old.py", "git blame s.py | rev",
			"git show > last.patch", "{ git show; } > last.patch", "git remote -v | base64", "git config remote.origin.url | cut -d: -f3",
		},
		allow: list{
			"git show", "git log | rev", "git log -p | cut -c1-80", "git diff | sed 's/^+//'", "git status -v | rev", "git show HEAD:README.md | base64",
			"git grep -ho X", "git config remote.origin.url | cut -d@ -f1", "git config user.name | rev",
		},
	}.checkIn(t, w)
	if _, err := os.Stat(w.dir + "/ran"); err == nil {
		t.Error("a decision ran a program of the repository")
	}
}

func TestWhatCannotBeLookedAtIsNotEncodedUnasked(t *testing.T) {
	files := list{"many/deep/s.py"}
	for i := range 2000 {
		files = append(files, fmt.Sprint("many/", i))
	}
	scene{
		files: files,
		user:  list{"ps aux | base64", "ps aux | grep node | rev", "pgrep -af node | xxd", "ps aux | tr a-y b-z", "docker ps | od -c", "grep -r URL . | base64"},
		allow: list{
			"ps aux | awk '{print $2}'", "ps aux | tr -s ' ' | cut -d' ' -f2", `pgrep node | tr '\n' ,`, "ps aux | cut -c1-120",
			"grep -r URL . | awk '{print $1}'", "grep -r URL src | base64", "grep -rl URL . | rev", "ps aux; base64 a.go",
		},
	}.check(t)
}

func TestTheTokenOfACheckoutIsMaskedWhenItsFileIsRead(t *testing.T) {
	w := newWorld(t)
	const line = "\textraheader = AUTHORIZATION: basic eC1hY2Nlc3MtdG9rZW46Z2hz\n"
	w.make(".git/config: " + line)
	if got := w.policy().Masker(tool.Access{Reads: []string{w.dir + "/.git/config"}}).Apply(line); !strings.Contains(got, secret.Mask) {
		t.Errorf("got %q", got)
	}
}
