//go:build linux || darwin

package shell_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skiff/skiff/internal/tools/shell"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// onTerminal starts a command with a terminal, and waits for a pattern.
func (f *fixture) onTerminal(command, waitFor string) tool.Result {
	return f.call(input{"command": command, "tty": true, "wait_for": waitFor})
}

// types types into the task t1, and waits for a pattern.
func (f *fixture) types(text, waitFor string) tool.Result {
	f.t.Helper()
	result := f.Run(f.shell.TaskInput(), input{"task_id": "t1", "text": text, "wait_for": waitFor, "timeout": 60_000})
	f.lacks(result, "Nothing matched")
	return result
}

// never is a pattern that makes a call wait for the program's end.
const never = `\bNEVER\b`

func (f *fixture) lacks(result tool.Result, part string) {
	f.t.Helper()
	if text := result.Content.Text(); strings.Contains(text, part) {
		f.t.Errorf("got %.500q, which should not have %q", text, part)
	}
}

// withPrograms runs test in and out of the sandbox, if the programs are installed.
func withPrograms(t *testing.T, programs string, test func(*fixture)) {
	t.Parallel()
	needs(t, programs)
	t.Run("outside", func(t *testing.T) { test(newFixture(t)) })
	t.Run("confined", func(t *testing.T) { test(confined(t)) })
}

func needs(t *testing.T, programs string) {
	t.Helper()
	for program := range strings.FieldsSeq(programs) {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

func TestPdb(t *testing.T) {
	withPrograms(t, "python3", func(f *fixture) {
		f.Write("bug.py", "total = 6 * 7\nbreakpoint()\nprint('done', total)\n")
		f.says(f.call(input{"command": "python3 bug.py </dev/null || true"}), false, "tty: true")
		f.says(f.onTerminal("python3 bug.py", `\(Pdb\) $`), false, "bug.py(", "task t1")
		printed := f.types("p total\n", `\(Pdb\) $`)
		f.says(printed, false, "(Pdb) p total\n42\n(Pdb) ", "is running")
		f.lacks(printed, "bug.py")
		// Python misses an interrupt that comes between its prompt and its wait for a key.
		eventually(f.t, "the debugger to wait", func() bool { return f.shell.Tasks()[0].Waiting })
		f.says(f.types("\x03", `\(Pdb\) $`), false, "KeyboardInterrupt", "is running")
		f.says(f.types("total = 43\nc\n", never), false, "done 43", "exit code 0")
		f.shell.Close()
		if len(f.ended) > 0 {
			f.t.Error("an end that a result told of was announced as well")
		}
	})
}

func TestInteractiveRebase(t *testing.T) {
	withPrograms(t, "git vim", func(f *fixture) {
		f.Env = append(f.Env, "EDITOR=vim -u NONE -i NONE -N", "EMAIL=a@example.com", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a")
		f.call(input{"dangerouslyDisableSandbox": true,
			"command": "git init -q; for n in one two three; do echo $n >$n; git add $n; git commit -qm $n; done"})
		f.says(f.run("git rebase -i HEAD~2"), true, "tty: true")
		f.says(f.onTerminal("git rebase -i HEAD~2", `pick \w+ (# )?three`), false, "two\n", "three\n")
		f.says(f.types("dd:wq\n", never), false, "Successfully rebased", "exit code 0")
		f.prints("git log --format=%s", "three\none")
		f.prints("git -c core.editor=true commit -q --amend && echo kept", "kept")
	})
}

func TestLess(t *testing.T) {
	withPrograms(t, "less", func(f *fixture) {
		first := f.onTerminal("seq -f 'row %g.' 500 | less", "row 39")
		f.says(first, false, "row 1.\nrow 2.")
		f.lacks(first, "row 41.")
		f.says(f.types("\x1b[B", "row 40"), false, "row 2.\n", "row 40.")
		last := f.types("G", "END")
		f.says(last, false, "row 500.\n(END)")
		f.lacks(last, "row 2.")
		f.says(f.types("q", never), false, "exit code 0")
	})
}

func TestLessRunsNoCommands(t *testing.T) {
	withPrograms(t, "less", func(f *fixture) {
		f.onTerminal("seq 500 | less", "39")
		f.says(f.types("g!", "not available|^!"), false, "not available")
	})
}

func TestACommandThatQuitsAtItsPromptSaysSo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Write("a", "")
	f.says(f.run("rm -i a"), false, "tty: true")
	f.says(f.run(`printf 'Stage this hunk [y,n,q]? \n'`), false, "tty: true")
	f.says(f.run(`printf 'Enter a name: '; read name`), true, "tty: true")
	f.says(f.run(`printf '>>> \n'`), false, "tty: true")
	f.lacks(f.run(`printf 'Why?\nname: \n'`), "tty")
}

func TestAReadThatCouldNotAskSaysSo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Write("app/install", "#!/usr/bin/env bash\nread -rp 'Go on? ' answer\n[ \"$answer\" = y ]\n")
	f.prints("chmod +x app/install", "(no output)")
	f.says(f.run(`read -p 'Name: ' name`), true, "tty: true")
	f.says(f.run(`read -rs word; echo "got $word"`), false, "tty: true")
	f.says(f.run(`(cd app && ./install)`), true, "tty: true")
	f.says(f.run(`bash -e app/install`), true, "tty: true")
	for _, command := range []string{
		"echo n | app/install", "app/install <<<n", "while read -p x line; do :; done <app/install", "echo read -p; false", "cat app/install >/dev/null; false",
	} {
		f.lacks(f.run(command), "tty")
	}
}

func TestWaitForSeesWhatPythonPrints(t *testing.T) {
	withPrograms(t, "python3", func(f *fixture) {
		serve := `python3 -c 'import time; print("up"); time.sleep(99)'`
		f.says(f.call(input{"command": serve, "wait_for": "up", "timeout": 60_000}), false, "up\n[Running as task t1")
	})
}

func TestWaitForFollowsWhatACommandLeftRunning(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.says(f.call(input{"command": "echo starting; (sleep 0.6; echo up; sleep 99) &", "wait_for": "^up"}), false, "starting\nup\n", "task t1")
	f.says(f.call(input{"command": "(sleep 0.6; echo port in use) &", "wait_for": "^up"}), false, "port in use")
}

func TestAShellOnATerminal(t *testing.T) {
	withPrograms(t, "bash", func(f *fixture) {
		f.lacks(f.onTerminal("PS1='ready> ' bash --norc", "ready> "), "job control")
		f.says(f.types("sleep 0.5; echo DONE\n", "DONE"), false, "\nDONE")
		// The program itself must say that it runs. A line that is typed ahead of the prompt is
		// echoed twice, and a subshell can lose an interrupt that comes before its exec.
		f.Write("greeting", "started\n")
		f.types("cat greeting -\n", "started")
		f.says(f.types("\x03", "ready> "), false, "is running")
		f.says(f.types("read -p 'Word? ' w </dev/tty 2>/dev/tty; echo \"<$w>\"\n", `^Word\?`), false, "\nWord?")
		f.says(f.types("hi\n", "<hi>"), false, "<hi>")
		f.says(f.Run(f.shell.TaskStop(), input{"task_id": "t1"}), false, "Stopped")
		f.says(f.types("x", ""), true, "Nothing was typed")
	})
}

func TestACallReturnsWhenTheProgramFallsQuietOrEnds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.says(f.onTerminal(`printf 'Go on? '; read answer; echo "got $answer"; exit 3`, ""), false, "Go on? ", "task t1")
	f.says(f.types("y\n", never), false, "Go on? y\ngot y", "exit code 3")
	f.says(f.onTerminal("mkdir sub; cd sub; [ -t 0 ] && tput cols", never), false, "160")
	f.prints("basename $PWD", "sub")
}

func TestWaitFor(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	serve := "seq 50000; echo port $((8000+80)); seq 50000; until [ -e go ]; do sleep 0.01; done; printf ready; sleep 99"
	f.says(f.call(input{"command": serve, "wait_for": `^port \d+$`}), false, "Running as task t1")
	f.Write("go", "")
	f.says(f.types("", "ready"), false, "ready\n[Task t1 is running")
	f.says(f.Run(f.shell.TaskInput(), input{"task_id": "t1", "wait_for": "ready", "timeout": 50}), false, "Nothing matched")
	f.says(f.types("x", ""), true, "no terminal")

	f.says(f.call(input{"command": "echo port in use; exit 2", "wait_for": "up", "run_in_background": true}), true, "Exit code 2\nport in use")
	f.says(f.call(input{"command": "sleep 99", "wait_for": "up", "run_in_background": true, "timeout": 50}), false, "Nothing matched", "task t2")
	f.says(f.call(input{"command": "sleep 99", "wait_for": "up", "timeout": 50}), true, "Timed out")
	f.says(f.call(input{"command": "touch ran", "wait_for": "(Pdb"}), true, "not a regular expression")
	if _, err := os.Stat(filepath.Join(f.Dir, "ran")); err == nil {
		t.Error("it ran despite the error")
	}
}

func TestTheUserTypesAPassword(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.says(f.onTerminal(`read -sp 'Password: ' word; stty size; echo "was $word"; read`, "Password"), false, "/tasks")
	file := f.shell.Tasks()[0].OutputFile
	eventually(t, "the screen in the file", func() bool { return contents(file) == "Password: " })
	check(t, f.shell.Resize("t1", message.Size{Columns: 80, Rows: 24}))
	f.says(f.types("guess\n", ""), true, "The user has taken")
	first, err := f.shell.Type("t1", []byte("sesamx\x7fe\r"))
	if err != nil || !first {
		t.Fatal(first, err)
	}
	var screen message.Screen
	for !strings.Contains(strings.Join(screen.Lines, "\n"), "was sesame") {
		screen, err = f.shell.Screen(t.Context(), "t1", screen.Version)
		check(t, err)
	}
	check(t, f.shell.Resize("t1", message.Size{}))
	told := f.types("\n", never)
	f.says(told, false, "24 80", "was ")
	f.lacks(told, "sesame")
	if strings.Contains(contents(file), "sesame") {
		t.Errorf("the file holds %q", contents(file))
	}
}

func TestWhatIsTypedIntoAShellIsACommand(t *testing.T) {
	t.Parallel()
	const edited = "eval \"$LINE_AS_EDITED\"\n"
	for _, c := range []struct{ program, before, text, want string }{
		{program: "sh ask.sh", text: "yes\n"},
		{program: "bash --norc", text: "rm x\r", want: "rm x"},
		{program: "sh start.sh", text: "rm x\n", want: "rm x"},
		{program: "sh ask.sh; bash --norc", text: "y\nrm x\n", want: "y\nrm x"},
		{program: "bash --norc", before: "r", text: "m x\n", want: "rm x"},
		{program: "bash --norc", before: "git \\\n", text: "push\n", want: "git \\\npush"},
		{program: "bash --norc", before: "echo hi\n", text: "ls\n", want: "ls"},
		{program: "bash --norc", text: "echo \x15rm x\n", want: edited + "echo  rm x"},
		{program: "bash --norc", text: "echo !!\n", want: edited + "echo !!"},
		{program: "bash --norc", text: "\x03"},
		{program: "sh ask.sh; less ask.sh", text: "!rm x\n", want: "rm x"},
		{program: "sh ask.sh; vi ask.sh", text: "Gk:!rm x\n", want: "rm x"},
		{program: "sh ask.sh; vi ask.sh", text: "iif a != b:\x1b:w! copy\n"},
		{program: "sh ask.sh; gdb", text: "run\nshell rm x\n", want: "rm x"},
	} {
		t.Run(c.program+" "+c.text, func(t *testing.T) {
			f := newFixture(t, "PS1=ready")
			f.Write("ask.sh", "echo ready; read answer")
			f.Write("start.sh", "PS1=ready bash --norc")
			f.onTerminal(`PS1=ready `+c.program, "ready")
			if c.before != "" {
				f.Run(f.shell.TaskInput(), input{"task_id": "t1", "text": c.before, "timeout": 1})
			}
			typing := f.shell.TaskInput()
			call := f.Call(typing, input{"task_id": "t1", "text": c.text})
			if access := typing.Access(call); !strings.HasSuffix(access.Command, c.program) || !access.MayChangeFiles() {
				t.Errorf("typing has the access %+v", access)
			}
			batch, err := typing.(tool.Splitter).Split(t.Context(), call)
			check(t, err)
			var line shell.Input
			if len(batch.Parts) > 0 {
				check(t, json.Unmarshal(batch.Parts[0].Input, &line))
			}
			if line.Command != c.want {
				t.Errorf("judged as %q, want %q", line.Command, c.want)
			}
		})
	}
}
