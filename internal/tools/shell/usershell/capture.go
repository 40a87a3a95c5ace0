package usershell

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/proc"
)

// Each of these scripts writes a report, as [parseReport] reads it, to stderr.
var (
	//go:embed report.bash
	bashReport string
	//go:embed report.zsh
	zshReport string
	//go:embed report.fish
	fishReport string
)

const (
	maxReport = 32 << 20
	// grace is how long a shell that is told to end gets to report what it has so far.
	grace = time.Second
)

// readCommand returns the command that runs a shell's start-up files and reports, or nil if
// the user has none. The shell is interactive, since many files return early in any other.
func readCommand(shell string, env environ.Env) []string {
	home := env.Home()
	switch kindOf(shell) {
	case bash:
		if script := sourceBashFiles(home); script != "" {
			return []string{shell, "--norc", "--noprofile", "-i", "-c", bashReport + script + "__skiff_report"}
		}
	case zsh:
		if existing(cmp.Or(env.Get("ZDOTDIR"), home), ".zshenv", ".zprofile", ".zshrc", ".zlogin") != nil {
			return []string{shell, "-f", "-i", "-c", zshReport}
		}
	case fish:
		if existing(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "fish") != nil {
			return []string{shell, "-l", "-i", "-c", fishReport}
		}
	}
	return nil
}

// sourceBashFiles returns the lines that read both the profile and .bashrc. Terminals differ
// in which of them they have bash read.
func sourceBashFiles(home string) (script string) {
	if profiles := existing(home, ".bash_profile", ".bash_login", ".profile"); profiles != nil {
		// Debian's /etc/profile replaces PATH.
		script = `__skiff_path=$PATH; [ ! -r /etc/profile ] || . /etc/profile >/dev/null; PATH=$__skiff_path:$PATH` + "\n"
		script += ". " + environ.Quote(profiles[0]) + "\n"
		text, _ := os.ReadFile(profiles[0]) // If it cannot be read, it does not read .bashrc.
		if regexp.MustCompile(`(?m)^[^#\n]*(\.|source) +\S*\.bashrc`).Match(text) {
			return script
		}
	}
	for _, path := range existing(home, ".bashrc") {
		script += ". " + environ.Quote(path) + "\n"
	}
	return script
}

// captureStartUp is [Reader.capture] for the start-up files. In the home folder, one that looks
// at its surroundings runs nothing of an untrusted project.
func (r *Reader) captureStartUp(argv []string, env environ.Env) (found report, problem string) {
	input, err := openEmptyInput(env.TempDir())
	if err != nil { // This costs only the warning.
		return r.capture(argv, nil, env, env.Home())
	}
	defer input.Close()
	found, problem = r.capture(argv, input.File, env, env.Home())
	if problem == "" && input.wasRead() {
		problem = "asked for input, and got no answer"
	}
	return found, problem
}

// capture runs a shell that has no terminal. It returns its report, with only the
// exports that differ from env, and what the files did wrong, or "".
func (r *Reader) capture(argv []string, input io.Reader, env environ.Env, dir string) (found report, problem string) {
	env = append(slices.Clip(env), "CLAUDECODE=1", "DISABLE_AUTO_UPDATE=true") // Oh My Zsh would offer one.
	printed, reported := &head{limit: 500}, &head{limit: maxReport}
	cmd := &exec.Cmd{
		Path: argv[0], Args: argv, Dir: dir, Env: env, Stdin: input, Stdout: printed, Stderr: reported,
		WaitDelay: 100 * time.Millisecond, // A daemon may hold the pipes.
	}
	ctx, cancel := context.WithTimeout(r.ctx, r.timeout)
	defer cancel()
	stopped, err := r.run(ctx, cmd)
	found = parseReport(reported.text)
	maps.DeleteFunc(found.exports, func(name, value string) bool { return !isLent(name) || slices.Contains(env, name+"="+value) })

	switch line, _, _ := bytes.Cut(bytes.TrimSpace(printed.text), []byte("\n")); {
	case r.ctx.Err() != nil:
	case err != nil:
		problem = fmt.Sprintf("could not run (%v)", err)
	case stopped:
		found.complete = false
		problem = fmt.Sprintf("was stopped after %v (SKIFF_SHELL_STARTUP_TIMEOUT_MS), so commands lack some of your set-up", r.timeout)
	case !found.complete:
		problem = "ran exec or ended the shell, so commands lack your aliases and functions"
	case found.question != "":
		problem = fmt.Sprintf("asked a question that got no answer: %.200q", "read "+found.question)
	case len(line) > 0:
		problem = fmt.Sprintf("printed %.200q", line)
	}
	return found, problem
}

// run waits for cmd, and reports whether ctx ended it. What it leaves running ends with r.
func (r *Reader) run(ctx context.Context, cmd *exec.Cmd) (stopped bool, err error) {
	if err := proc.Start(cmd); err != nil {
		return false, err
	}
	session := proc.Session(cmd.Process.Pid)
	r.watcher.Add(cmd.Process.Pid)
	ended := make(chan struct{})
	keep := context.AfterFunc(ctx, func() {
		defer close(ended)
		r.end(session)
	})
	_ = cmd.Wait() // The report tells how far it came.
	stopped = !keep()
	if stopped {
		<-ended
	}
	r.running.Go(func() {
		if !session.Await(r.ctx, time.Second) {
			r.end(session)
		}
		r.watcher.Remove(cmd.Process.Pid)
	})
	return stopped, nil
}

// end stops a session. When skiff is exiting, nobody waits for a report.
func (r *Reader) end(session proc.Session) {
	if r.ctx.Err() != nil {
		session.End(grace / 10)
		return
	}
	session.End(grace)
}

// A head keeps the first bytes that are written to it.
type head struct {
	text  []byte
	limit int
}

func (h *head) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), h.limit-len(h.text))]...)
	return len(p), nil
}

// A report is what a shell holds after its start-up files, by name.
type report struct {
	exports, aliases map[string]string // their values
	functions        map[string]string // the code that defines each
	variables        map[string]string // likewise, for those that are not exported
	options          string            // the code that sets what functions may rely on
	question         string            // the arguments of a read that had a prompt
	complete         bool
}

// parseReport reads records of a kind, a name and a text, each ended by a NUL. They follow a
// mark, before which the shell may have complained. A report that is cut short counts for nothing.
func parseReport(data []byte) report {
	found := report{exports: map[string]string{}, aliases: map[string]string{}, functions: map[string]string{}, variables: map[string]string{}}
	_, records, _ := strings.Cut(string(data), "\x00skiff\x00")
	for record := range slices.Chunk(strings.Split(records, "\x00"), 3) {
		if len(record) < 3 {
			break
		}
		name, text := record[1], record[2]
		if strings.HasPrefix(name, "__skiff_") {
			continue
		}
		switch record[0] {
		case "export":
			found.exports[name] = text
		case "alias":
			found.aliases[name] = text
		case "function":
			found.functions[name] = text
		case "variable":
			found.variables[name] = text
		case "options":
			found.options = text
		case "question":
			found.question = strings.TrimSpace(text)
		case "end":
			found.complete = true
			return found
		}
	}
	return report{}
}
