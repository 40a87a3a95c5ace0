package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/guard/sandbox"
	"github.com/skiff/skiff/internal/guard/shellscan"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

func (s *Shell) access(call *tool.Call, in Input) tool.Access {
	if call.PartOf == inputName {
		return s.typedLineAccess(call)
	}
	dir, _ := s.startDir(call)
	inert := in.isInert()
	limits := s.limitsFor(in)
	return tool.Access{
		Command: in.Command, Implied: s.implied(call, in, dir), Dir: dir, ReadOnly: inert, Concurrent: inert,
		Sandboxed: limits.box != nil, Escapes: in.Unconfined && limits.none() && !s.limitsInForce().none(),
	}
}

// startDir returns where a command starts and, if that is not where the last
// one ended, the folder that is gone.
func (s *Shell) startDir(call *tool.Call) (dir, gone string) {
	if s.opts.Env.Bool("CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR") {
		return call.Dir, ""
	}
	dir = cmp.Or(s.opts.Dir(), call.Dir)
	if _, err := os.Stat(dir + "/."); err != nil { // With the dot, this also fails if the folder cannot be entered.
		return call.Dir, dir
	}
	return dir, ""
}

// limits are what confines a command. At most one is set.
type limits struct {
	box       *sandbox.Sandbox
	isolation *sandbox.Isolation
}

func (l limits) none() bool { return l == limits{} }

func (s *Shell) limitsFor(in Input) limits {
	l := s.limitsInForce()
	// Isolation hides other processes' ports, and a command that only reads has no need of it.
	if l.none() || in.isExempt(l.exemptions()) || l.isolation != nil && in.isInert() {
		return limits{}
	}
	return l
}

// limitsInForce returns the limits of a command that is not exempt.
func (s *Shell) limitsInForce() limits {
	l := limits{box: s.opts.Sandbox()}
	if s.opts.Isolation != nil {
		l.isolation = s.opts.Isolation()
	}
	return l
}

func (l limits) exemptions() sandbox.Exemptions {
	if l.box != nil {
		return l.box.Exemptions()
	}
	return l.isolation.Exemptions()
}

func (in Input) isInert() bool { return !in.wantsTask() && shellscan.IsInert(in.Command) }

func (in Input) isExempt(e sandbox.Exemptions) bool {
	if in.Unconfined && e.AllowsEscape() {
		return true
	}
	commands, ok := shellscan.Programs(in.Command)
	return ok && len(commands) > 0 && !slices.ContainsFunc(commands, func(words []string) bool { return !e.Excludes(words) })
}

// RunsOutside reports whether a call is a command that nothing confines or isolates.
func (s *Shell) RunsOutside(access tool.Access) bool {
	if access.Command == "" || access.Sandboxed {
		return false
	}
	return access.Escapes || s.limitsFor(Input{Command: access.Command, TTY: access.Attaches}).none()
}

// A place is where a command runs: in a sandbox's cell, isolated, or outside.
type place struct {
	dir     string
	env     environ.Env
	tty     bool     // it has a terminal
	exports *exports // takes what the command changes

	limits
	cell *sandbox.Cell // It is set along with box.
}

func (s *Shell) unconfined(call *tool.Call, dir string, tty bool) place {
	env := s.exports.apply(s.baseEnv(call, tty), dir)
	return place{dir: dir, env: env, tty: tty, exports: &s.exports}
}

// placeFor returns a place under some limits. In a sandbox, that is a new cell.
func (s *Shell) placeFor(ctx context.Context, call *tool.Call, dir string, tty bool, l limits, command sandbox.Command) (place, error) {
	if l.box == nil {
		return s.limited(call, dir, tty, l, nil), nil
	}
	cell, err := l.box.Open(ctx, command)
	if err != nil {
		return place{}, fmt.Errorf("The command did not run, as the sandbox could not be set up: %w.", err)
	}
	return s.limited(call, dir, tty, l, cell), nil
}

func (s *Shell) limited(call *tool.Call, dir string, tty bool, l limits, cell *sandbox.Cell) place {
	at := s.unconfined(call, dir, tty)
	at.limits = l
	switch {
	case cell != nil:
		at.cell = cell
		at.env = s.confinedExports.apply(cell.Env(at.env), dir)
		at.exports = &s.confinedExports
	case l.isolation != nil:
		at.env = l.isolation.Env(at.env)
	}
	return at
}

// start passes cmd to start in a way that puts it in the place.
func (p place) start(cmd *exec.Cmd, start func(*exec.Cmd) error) error {
	switch {
	case p.cell != nil:
		return p.cell.Start(cmd, start)
	case p.isolation != nil:
		return p.isolation.Start(cmd, start)
	}
	return start(cmd)
}

func (s *Shell) describeToSandbox(call *tool.Call, in Input, dir string) sandbox.Command {
	if s.opts.Sandbox() == nil {
		return sandbox.Command{}
	}
	text := strings.Join(append(s.implied(call, in, dir), in.Command), " ")
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '.' })
	command := sandbox.Command{ReadOnly: !in.TTY && shellscan.IsInert(in.Command), UsesGit: slices.Contains(words, "git")}
	command.Stashes = command.UsesGit && slices.Contains(words, "stash")
	if s.opts.AskHost == nil {
		return command
	}
	question := message.Question{
		CallID: call.ModelID, Tool: BashName, Input: call.Input, Dir: dir,
		Label: message.Label{Kind: message.CallExecute, Subject: in.Command, Purpose: in.Description, Background: in.Background},
	}
	command.Ask = func(ctx context.Context, host string) (bool, error) {
		q := question
		q.Host = host
		answer, err := s.opts.AskHost(ctx, q)
		return answer.Allow, err
	}
	return command
}

// watched returns a writer that shows the output to the cell as well.
func (p place) watched(out io.Writer) io.Writer {
	if p.cell == nil {
		return out
	}
	return io.MultiWriter(out, p.cell)
}

// blocked says what was refused to a command whose output ends in tail, or returns "". It also
// reports whether running it outside may be the remedy.
func (p place) blocked(tail string, failed bool) (refusal string, hasRemedy bool) {
	switch {
	case p.isolation != nil:
		return p.isolation.Blocked(tail)
	case p.cell == nil:
		return "", false
	}
	things := p.cell.Blocked(failed)
	if len(things) == 0 {
		return "", false
	}
	return "The sandbox blocked " + strings.Join(things, " It blocked "), true
}

// refusalNote tells the model what it can do about a refusal, if there was one.
func (p place) refusalNote(refusal string, hasRemedy bool) string {
	switch {
	case refusal == "":
		return ""
	case !hasRemedy:
		return "[" + refusal + "]"
	case p.exemptions().AllowsEscape():
		return "[" + refusal + " If the task needs it, dangerouslyDisableSandbox asks the user to run the command outside.]"
	}
	return "[" + refusal + " If the task needs it, tell the user.]"
}

func (p place) leave() {
	if p.cell != nil {
		p.cell.Release()
	}
}

// discard leaves a place in which no command ran.
func (p place) discard() {
	if p.cell != nil {
		p.cell.Discard()
	}
}
