//go:build linux || darwin

package shell_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/base/environ"
)

var startupFiles = map[string]string{"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}

// withStartup returns a fixture whose user has a shell with a start-up file.
func withStartup(t testing.TB, shell, text string, vars ...string) *fixture {
	t.Helper()
	path, err := exec.LookPath(shell)
	if err != nil {
		t.Skip(err)
	}
	f := newFixture(t, append([]string{"SHELL=" + path, "SKIFF_SHELL_STARTUP_TIMEOUT_MS=60000"}, vars...)...)
	f.writeHome(startupFiles[shell], text)
	// Without this folder, fish starts a program that reads every manual page.
	f.writeHome(".local/share/fish/generated_completions/keep", "")
	return f
}

func (f *fixture) writeHome(name, text string) string {
	f.t.Helper()
	path := filepath.Join(environ.Env(f.Env).Home(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		f.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		f.t.Fatal(err)
	}
	return path
}

const posixStartup = `case $- in *i*) ;; *) return;; esac
echo read >>~/reads
export PATH=~/bin:$PATH FROM_RC="a 'b" CHOSEN=rc MODEL_API_KEY=secret
greeting=hello
alias hi='echo "it'\''s"' again=hi ship='git push' ls='echo wrong' tac='echo wrong'
cat() { echo wrong; }
cd() { echo wrong; }
_use_v1() { export VERSION=$greeting; unset FROM_RC; builtin cd sub; }
use() { _use_$1; return 3; }
shout() { tr a-z A-Z; }
g() { git "$@"; }
`

const fishStartup = `status is-interactive; or exit
echo read >>~/reads
set -gx PATH ~/bin $PATH; set -gx FROM_RC "a 'b"; set -gx CHOSEN rc; set -gx MODEL_API_KEY secret
set -g greeting hello
alias hi 'echo "it\'s"'; alias again hi; alias ship 'git push'; alias ls 'echo wrong'
function cat; echo wrong; end
function _use_v1; set -gx VERSION $greeting; set -e FROM_RC; cd sub; end
function use; _use_$argv[1]; return 3; end
function shout; tr a-z A-Z; end
function g
	git $argv
end
`

func TestTheUsersSetUpReachesCommands(t *testing.T) {
	for shell, text := range map[string]string{"bash": posixStartup, "zsh": posixStartup, "fish": fishStartup} {
		t.Run(shell, func(t *testing.T) {
			f := withStartup(t, shell, text, "CHOSEN=launch")
			f.writeHome("bin/own", "#!/bin/sh\necho own")
			f.Write("sub/a", "text")
			f.prints(`own; echo "$FROM_RC $CHOSEN ${MODEL_API_KEY-none}"`, "own\na 'b launch none")
			f.prints("again -n --x 'a  b' | shout", "IT'S -N --X A  B")
			f.prints("hi() { echo mine; }; hi", "mine")
			f.prints(`echo a | \shout; echo b | "shout"`, "A\nB")
			f.prints("use v1; echo $?", "3")
			f.prints(`echo $VERSION ${FROM_RC-unset} ${PWD##*/}; ls; cat a; cd ..`, "hello unset sub\na\ntext")
			f.Write("script", "shout <<<sourced")
			f.prints(`. "./script"`, "SOURCED")
			f.prints(`for path in a; do status=1; done; false | true; echo ${PIPESTATUS[0]}`, "1")
			f.says(f.run("hi\nmissing"), true, "line 2: missing")
			f.says(f.run("printenv MODEL_API_KEY"), true, "ask the user to pass MODEL_API_KEY")

			bash := f.shell.Bash()
			for _, command := range []string{"true && ship -f", "g push -f"} {
				implied := bash.Access(f.Call(bash, input{"command": command})).Implied
				if !slices.ContainsFunc(implied, func(text string) bool {
					return strings.Contains(strings.Join(strings.Fields(text), " "), "git push -f")
				}) {
					t.Errorf("%s: rules are told of %q", command, implied)
				}
			}
			if reads := contents(filepath.Join(environ.Env(f.Env).Home(), "reads")); reads != "read\n" || f.warnings != nil {
				t.Errorf("the file was read as %q, with warnings %q", reads, f.warnings)
			}
		})
	}
}

func TestAFunctionKeepsTheMeaningOfItsShell(t *testing.T) {
	const startup = `list=(a b); first() { print -r -- ${(U)list[1]}; }`
	withStartup(t, "zsh", startup).prints("first", "A")
	withStartup(t, "zsh", startup, "CLAUDE_CODE_SHELL=zsh").prints("first", "A")
}

func TestAnAliasWithZshsModifiersRunsInBash(t *testing.T) {
	withStartup(t, "zsh", "alias hi='nocorrect noglob echo'").prints("hi there", "there")
}

func TestAnActiveEnvironmentStaysFirstOnThePath(t *testing.T) {
	f := withStartup(t, "bash", "PATH=/shims:.:$PATH:/late", "PATH=/venv/bin:/usr/bin:/bin")
	f.prints("echo $PATH", "/venv/bin:/shims:/usr/bin:/bin:.:/late")
}

func TestTheProfileAndBashrcAreEachReadOnce(t *testing.T) {
	for _, profile := range []string{"export A=1", "export A=1; . ~/.bashrc"} {
		f := withStartup(t, "bash", "export B=x$B")
		f.writeHome(".bash_profile", profile)
		f.prints("echo $A $B", "1 x")
	}
}

func TestABadStartUpFileCostsOneWarning(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish"} {
		for text, want := range map[string]string{
			"echo Welcome":            "Welcome",
			"echo 'Update?'; head -1": "Update?",
			"exec sh":                 "exec",
			"sleep 99":                "stopped",
			"yes":                     "stopped",
		} {
			t.Run(shell+" "+text, func(t *testing.T) {
				t.Parallel()
				var vars []string
				if want == "stopped" {
					vars = []string{"SKIFF_SHELL_STARTUP_TIMEOUT_MS=200"}
				}
				f := withStartup(t, shell, text, vars...)
				f.prints("echo one", "one")
				f.prints("echo two", "two")
				if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], want) {
					t.Errorf("got %q", f.warnings)
				}
			})
		}
	}
}

func TestAQuestionInAStartUpFileCostsOneWarning(t *testing.T) {
	const ordinary = `split() { local a b; while IFS=: read -r a b; do export PARTS="$PARTS$a-$b,"; done; }
		set -u; PARTS=; split < <(printf '1:2\n3:4\n'); set +u` + "\n"
	for shell, question := range map[string]string{"bash": `IFS= read -r -p "Update? " answer`, "zsh": `read -q "answer?Update? "`} {
		f := withStartup(t, shell, ordinary)
		f.prints("echo $PARTS; type -t read", "1-2,3-4,\nbuiltin")
		if f.warnings != nil {
			t.Errorf("%s: got %q", shell, f.warnings)
		}
		f = withStartup(t, shell, question+" || export DECLINED=yes")
		f.prints("echo $DECLINED", "yes")
		if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "Update?") {
			t.Errorf("%s: got %q", shell, f.warnings)
		}
	}
}

func TestAnyReadOfTheInputInAStartUpFileCostsOneWarning(t *testing.T) {
	probe := exec.Command("sh", "-c", `touch f; touch -a -t 200001010000 f; cat f; [ -z "$(find f -atime +1)" ]`)
	probe.Dir = t.TempDir()
	if probe.Run() != nil {
		t.Skip("this file system does not note a read")
	}
	for _, test := range []struct{ shell, text string }{
		{"fish", `read -P 'Update? ' answer; set -gx ANSWER "<$answer>"`},
		{"bash", `select answer in a b; do break; done >/dev/null; export ANSWER="<$answer>"`},
		{"bash", `export ANSWER="<$(read -p 'Update? ' answer; echo "$answer")>"`},
		{"zsh", `read answer; export ANSWER="<$answer>"`},
	} {
		f := withStartup(t, test.shell, test.text)
		f.prints(`echo "$ANSWER"`, "<>")
		if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "no answer") {
			t.Errorf("%s: got %q", test.text, f.warnings)
		}
	}
}

func TestAProfileThatZshReadsAsShKeepsItsSeparators(t *testing.T) {
	f := withStartup(t, "zsh", "emulate sh -c '. ~/.profile'")
	f.writeHome(".profile", `IFS== read -r a b <<<a=b; for word in $(echo $a $b); do export WORDS="$WORDS<$word>"; done`)
	f.prints(`echo "$WORDS"`, "<a><b>")
}

func TestTheEnvFileMayCallTheUsersFunctions(t *testing.T) {
	for _, shell := range []string{"bash", "zsh"} {
		f := withStartup(t, shell, "enter_env() { export ACTIVE=$1 PATH=/env:$PATH; }", "CLAUDE_ENV_FILE=~/env.sh", "ACTIVE=none")
		f.writeHome("env.sh", `enter_env one; export MODEL_API_KEY=secret; cd() { builtin cd "$@" && export AT=$1; }`)
		f.prints("cd /; echo $ACTIVE $AT ${PATH%%:*} $MODEL_API_KEY; enter_env two", "one / /env")
		f.prints("echo $ACTIVE", "two")
	}
}

func TestTheEnvFileMayCallALargeFunction(t *testing.T) {
	f := withStartup(t, "bash", "large() { export DONE=yes; : "+strings.Repeat("a", 200<<10)+"; }", "CLAUDE_ENV_FILE=~/env.sh")
	f.writeHome("env.sh", "large")
	f.prints("echo $DONE", "yes")
}

func TestTheEnvFileMayBeSavedOnWindows(t *testing.T) {
	f := withStartup(t, "bash", "", "CLAUDE_ENV_FILE=~/env.sh")
	f.writeHome("env.sh", "\uFEFFexport A=1\r\n\r\nexport B=2\r\n")
	f.prints("echo ${#A} $A$B", "1 12")
}

func TestAnErrorInTheEnvFileCostsOneWarning(t *testing.T) {
	f := withStartup(t, "bash", "", "CLAUDE_ENV_FILE=~/env.sh")
	f.writeHome("env.sh", "echo Ready; . gone/activate; export A=1")
	f.prints("echo $A", "1")
	if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "gone/activate") {
		t.Errorf("got %q", f.warnings)
	}
}

func TestDirenvFollowsTheFolder(t *testing.T) {
	if _, err := exec.LookPath("direnv"); err != nil {
		t.Skip(err)
	}
	for shell, hook := range map[string]string{"bash": `eval "$(direnv hook bash)"`, "zsh": `eval "$(direnv hook zsh)"`, "fish": "direnv hook fish | source"} {
		f := withStartup(t, shell, hook, "DIRENV_LOG_FORMAT=")
		f.Write("app/.envrc", "export STAGE=test")
		f.run("cd app; direnv allow")
		f.says(f.run("echo [$STAGE]; cd .."), false, "[test]")
		f.says(f.run("echo [$STAGE]"), false, "[]")
	}
}

func TestThePrefixIsHandedEachCommand(t *testing.T) {
	f := withStartup(t, "bash", "alias hi='echo hello'", "CLAUDE_CODE_SHELL_PREFIX=~/my audit")
	prefix := f.writeHome("my audit", "#!/bin/sh\nprintf %s \"$1\" >>\"$0.log\"\nexec sh -c \"$1\"")
	f.says(f.run("hi there; export A=1; cd /; exit 4"), true, "Exit code 4\nhello there")
	f.prints("echo $A $PWD", "1 /")
	if log := contents(prefix + ".log"); !strings.Contains(log, "hi there") || !strings.Contains(log, "echo $A $PWD") {
		t.Errorf("it saw %q", log)
	}
}

func TestTheFolderCanBeHeld(t *testing.T) {
	f := newFixture(t, "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR=1")
	f.run("cd /")
	f.prints("pwd", f.Dir)
}

func TestOnlyTheUsersAskpassMayAsk(t *testing.T) {
	newFixture(t).prints("echo $SSH_ASKPASS_REQUIRE", "never")
	newFixture(t, "SSH_ASKPASS=/ask", "SSH_ASKPASS_REQUIRE=force").prints("echo $SSH_ASKPASS_REQUIRE", "force")
}

func TestAMissingKeyIsExplainedWhereItMatters(t *testing.T) {
	f := newFixture(t, withheldKey+"=secret")
	f.Env = environ.Env(f.Env).Without(func(name string) bool { return name == withheldKey })
	if text := f.run("false").Content.Text(); text != "Exit code 1" {
		t.Errorf("got %q", text)
	}
	f.says(f.run("echo Expected api_key to be set; false"), true, withheldKey)
	f.prints("echo MODEL_API_KEY", withheldKey)
}

// BenchmarkStartUpFile shows what a start-up file of 500 ms and 200 KB of functions adds to a command.
func BenchmarkStartUpFile(b *testing.B) {
	large := []byte("sleep 0.5\n")
	for i := 0; len(large) < 200<<10; i++ {
		large = fmt.Appendf(large, "function_%d() { local a=$1; if [ -n \"$a\" ]; then echo \"$a\"; else cat a; fi; }\n", i)
	}
	for _, command := range []string{"cat a", "function_7"} {
		b.Run(command, func(b *testing.B) {
			without := withStartup(b, "bash", "")
			without.Write("a", "text\n")
			with := withStartup(b, "bash", string(large))
			with.Write("a", "text\n")
			compareCommands(b, 0, "cat a", without, command, with)
		})
	}
}
