package shell_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/config"
)

func TestWhatWasDetachedOutlivesACleanExit(t *testing.T) {
	t.Parallel()
	for name, in := range map[string]input{
		"nohup":       {"command": "nohup sh serve.sh & sleep 99 & echo $! >other"},
		"in a script": {"command": "sh start.sh; sleep 99 & echo $! >other"},
		"background":  {"command": "sleep 99 & echo $! >other; nohup sh serve.sh", "run_in_background": true},
		"setsid":      {"command": "setsid sh serve.sh & sleep 99 & echo $! >other"},
		"disown":      {"command": "sh serve.sh & disown"},
		"terminal":    {"command": "sleep 99 & echo $! >other; nohup sh serve.sh >log 2>&1 &", "tty": true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.Write("serve.sh", "echo $$ >pid; until [ -e go ]; do sleep 0.05; done; echo still here; exec sleep 99")
			f.Write("start.sh", "nohup sh serve.sh &")
			f.says(f.call(in), false, "task t1")
			pid := f.pid("pid")
			other := 0
			if name != "disown" {
				other = f.pid("other")
			}
			defer func() { _ = syscall.Kill(pid, syscall.SIGKILL) }()
			f.shell.Close()
			if len(f.outliving) != 1 || !slices.Contains(f.outliving[0].Detached, pid) {
				t.Fatalf("named %+v, want process %d", f.outliving, pid)
			}
			f.Write("go", "")
			eventually(t, "its output", func() bool {
				return strings.Contains(contents(f.outliving[0].OutputFile)+contents(filepath.Join(f.Dir, "log")), "still here")
			})
			if other != 0 && alive(other) {
				t.Error("a process that nobody detached lives")
			}
		})
	}
}

func TestOnlyWhatWasDetachedOutlivesACleanExit(t *testing.T) {
	t.Parallel()
	// Each process locks a file that has its name. One that is started as "reset" stops ignoring
	// hang-ups, as Node does.
	const hold = "#!/bin/sh\nexec 3>$1; flock 3; echo \"$TMPDIR\" >temp; echo 1 >&3; until [ -e end ]; do sleep 0.05 3>&-; done\n"
	const reset = "env --default-signal=HUP sh hold"
	if exec.Command("env", "--default-signal=HUP", "true").Run() != nil {
		t.Skip("env cannot reset a signal")
	}
	for name, test := range map[string]struct {
		command, processes string
		background         bool
	}{
		"a word":           {command: "grep nohup hold; echo disown; sh hold ended &", processes: "ended"},
		"an earlier nohup": {command: "nohup true; sh hold ended &", processes: "ended"},
		"a reset signal":   {command: "nohup " + reset + " kept1 & nohup sh hold kept2 & sh hold ended &", processes: "kept1 kept2 ended"},
		"a script":         {command: "sh start.sh", processes: "kept1 kept2"},
		"nohup sh -c":      {command: "nohup bash -c 'exec " + reset + " kept' &", processes: "kept"},
		"sh -c nohup":      {command: `sh -c "nohup ` + reset + ` kept &"`, processes: "kept"},
		"exec":             {command: "cd . && exec nohup sh hold kept", processes: "kept", background: true},
		"exec and reset":   {command: "exec nohup " + reset + " kept", processes: "kept", background: true},
		"exec alone":       {command: "exec sh hold ended", processes: "ended", background: true},
		"disown":           {command: "sh hold kept & disown; sh hold ended &", processes: "kept ended"},
		"disown -h":        {command: "sh hold kept & disown -h", processes: "kept"},
	} {
		t.Run(name, func(t *testing.T) {
			withPrograms(t, "flock", func(f *fixture) {
				f.Write("hold", hold)
				f.Write("start.sh", "nohup "+reset+" kept1 &\nnohup sh hold kept2 &\n")
				f.call(input{"command": test.command, "run_in_background": test.background})
				f.keepsOnlyTheKept(strings.Fields(test.processes), false)
			})
		})
	}
}

// keepsOnlyTheKept closes the shell once some processes have locked the files that have their names.
// Those whose names begin with "kept" must outlive it.
func (f *fixture) keepsOnlyTheKept(processes []string, haveThreads bool) {
	for _, name := range processes {
		f.pid(name)
	}
	f.shell.Close()
	for _, name := range processes {
		isKept := strings.HasPrefix(name, "kept")
		if haveThreads && !isKept { // A process keeps its files until its last thread has ended.
			eventually(f.t, "the end of "+name, func() bool { return f.lockIsFree(name) })
		}
		if lives := !f.lockIsFree(name); lives != isKept {
			f.t.Errorf("process %s lives: %v", name, lives)
		}
	}
	f.Write("end", "")
	for _, name := range processes {
		eventually(f.t, "the end of "+name, func() bool { return f.lockIsFree(name) })
	}
	if f.box != nil {
		f.box.Close()
		f.awaitCleanup()
	}
}

// holdInNode locks the file that its argument names.
const holdInNode = `const fs = require('fs'), lock = fs.openSync(process.argv[2], 'w')
	require('child_process').execSync('flock 3', {stdio: [0, 1, 2, lock]})
	fs.writeFileSync('temp', process.env.TMPDIR + '\n'); fs.writeSync(lock, '1\n')
	setInterval(() => fs.existsSync('end') && process.exit(), 50)`

func TestWhatARecipeDetachesOutlivesACleanExit(t *testing.T) {
	t.Parallel()
	const scripts = `{"scripts": {"up": "nohup node hold.js kept >log 2>&1 & node hold.js ended &", "both": "nohup node hold.js kept & node hold.js ended",
		"front": "node hold.js ended2", "back": "nohup node hold.js ended2 &"}}`
	for name, test := range map[string]struct {
		file, text, command, processes string
		background                     bool
	}{
		"npm":                  {"package.json", scripts, "npm run up", "kept ended", false},
		"npm, still running":   {"package.json", scripts, "npm run both", "kept ended", true},
		"npm, another script":  {"package.json", scripts, "npm run front", "ended2", true},
		"the command's own":    {"package.json", scripts, "node hold.js ended2 &", "ended2", false},
		"make":                 {"mk/up.mk", "up:\n\tnohup node \\\n\t\thold.js kept 2>/dev/null &\n\tnode hold.js ended &\n", "make -f mk/up.mk", "kept ended", false},
		"make, with variables": {"Makefile", "RUN = node hold.js kept\nup:\n\tnohup $(RUN) &\n", "make", "kept", false},
		"python":               {"up.py", `import subprocess; subprocess.Popen(["nohup", "node", "hold.js", "kept"], cwd=".")`, "python3 up.py", "kept", false},
		"make, with a flag":    {"Makefile", "all: up\nup:\n\tnohup >log npm run kept --prefix . &\n", "make", "kept", false},
		"make, with disown":    {"Makefile", "SHELL = bash\nup:\n\tnode hold.js kept & disown\n", "make up", "kept", false},
		"make, another target": {"Makefile", "dev:\n\t# No nohup for node\n\tnode hold.js ended &\nprod:\n\tnohup $(RUN) &\n", "make dev", "ended", false},
		"a script never run":   {"ops/deploy.sh", `nohup "$@" &`, "(node hold.js ended &)", "ended", false},
		"only a manual":        {"README.md", "nohup node hold.js ended &", "sh -c 'node hold.js ended &'", "ended", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needs(t, "flock node npm make python3")
			f := newFixture(t)
			if name == "make" {
				f.confine(config.Sandbox{})
			}
			f.Write("hold.js", holdInNode)
			f.Write("package.json", `{"scripts": {"kept": "node hold.js kept"}}`)
			f.Write(test.file, test.text)
			f.call(input{"command": "export npm_config_update_notifier=false; " + test.command, "run_in_background": test.background})
			f.keepsOnlyTheKept(strings.Fields(test.processes), true)
		})
	}
}

func TestATerminalDoesNotHangUpOnWhatARecipeDetaches(t *testing.T) {
	t.Parallel()
	needs(t, "flock node make")
	f := newFixture(t)
	f.Write("hold.js", holdInNode)
	f.Write("Makefile", "up:\n\tnohup node hold.js kept >log 2>&1 &\n\tuntil [ -s kept ]; do sleep 0.05; done\n")
	f.call(input{"command": "make up", "tty": true, "wait_for": "never"})
	f.keepsOnlyTheKept([]string{"kept"}, true)
}

func TestTaskStopEndsWhatWasDetached(t *testing.T) {
	t.Parallel()
	for _, detach := range []string{"nohup", "setsid"} {
		f := newFixture(t)
		f.run(detach + " sh -c 'echo $$ >pid; exec sleep 99' >/dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done")
		f.says(f.Run(f.shell.TaskStop(), input{"task_id": "t1"}), false, "Stopped")
		if alive(f.pid("pid")) {
			t.Errorf("the process under %s lives", detach)
		}
	}
}

// lockIsFree reports whether no process has locked a file of the project.
func (f *fixture) lockIsFree(name string) bool {
	file, err := os.Open(filepath.Join(f.Dir, name))
	if err != nil {
		f.t.Fatal(err)
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// exit closes the shell and the sandbox, as skiff does. What outlives them ends with the test.
func (f *fixture) exit() {
	f.t.Helper()
	f.shell.Close()
	f.box.Close()
	if len(f.outliving) != 1 {
		f.t.Fatalf("named %+v, want one task", f.outliving)
	}
	f.t.Cleanup(func() {
		f.Write("end", "")
		f.awaitCleanup()
	})
}

// awaitCleanup waits for the end of the sandbox's temporary folder, which the file "temp" names.
func (f *fixture) awaitCleanup() {
	scratch := filepath.Dir(strings.TrimSpace(contents(filepath.Join(f.Dir, "temp"))))
	eventually(f.t, "the temporary folder to go", func() bool { return !fspath.Exists(scratch) })
}

func TestWhatWasDetachedInTheSandboxOutlivesACleanExitAndStaysConfined(t *testing.T) {
	t.Parallel()
	const other = `(exec 3>other; flock 3; echo 1 >locked; exec sleep 99) & `
	const serve = `await() { until [ -e "$1" ]; do sleep 0.05; done; }
		echo "$TMPDIR" >temp; echo 1 >started; await go
		for path in made "$TMPDIR/made" .rc1 ../made; do (: >"$path") 2>/dev/null && printf 'yes ' || printf 'no '; done
		echo tried; await end`
	for name, in := range map[string]input{
		"nohup":      {"command": other + "nohup sh serve.sh &"},
		"background": {"command": other + "nohup sh serve.sh", "run_in_background": true},
		"setsid":     {"command": other + "setsid sh serve.sh &"},
		"disown":     {"command": "sh serve.sh & disown"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := confined(t)
			f.Write("serve.sh", serve)
			f.says(f.call(in), false, "task t1", "stays in the sandbox")
			f.pid("started")
			if name != "disown" {
				f.pid("locked")
			}
			f.exit()
			if name != "disown" && !f.lockIsFree("other") {
				t.Error("a process that nobody detached lives")
			}
			f.Write("go", "")
			output := f.outliving[0].OutputFile
			eventually(t, "its output", func() bool { return strings.Contains(contents(output), "tried") })
			if got := contents(output); !strings.Contains(got, "yes yes no no tried") {
				t.Errorf("it printed %q", got)
			}
		})
	}
}

func TestADetachedServerInTheSandboxStaysReachable(t *testing.T) {
	t.Parallel()
	f := confined(t)
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	// It takes several ports that are free outside the sandbox, as any one may be taken inside or later.
	var ports []string
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
		listener.Close()
	}
	f.Write("serve.py", `import contextlib, os, select, socket, sys
listeners = []
for port in sys.argv[1:]:
    with contextlib.suppress(OSError):
        listeners.append(socket.create_server(("127.0.0.1", int(port))))
open("started", "w").write("1")
while not os.path.exists("end"):
    for s in select.select(listeners, [], [], 0.05)[0]:
        s.accept()[0].send(os.getcwd().encode())
`)
	f.says(f.run(`echo "$TMPDIR" >temp; nohup python3 serve.py `+strings.Join(ports, " ")+` >/dev/null 2>&1 &`), false, "task t1")
	f.pid("started")
	f.exit()
	answers := func(port string) bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return false
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
		text, _ := io.ReadAll(io.LimitReader(conn, int64(len(f.Dir))))
		return string(text) == f.Dir
	}
	eventually(t, "an answer", func() bool { return slices.ContainsFunc(ports, answers) })
}
