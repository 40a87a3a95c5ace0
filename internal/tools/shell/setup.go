package shell

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/tools/shell/usershell"
	"github.com/skiff/skiff/tool"
)

// setup returns what the user's start-up files give a command. The wait for it is bounded.
func (s *Shell) setup() *usershell.Setup { return s.opts.User.Setup(context.Background()) }

// baseEnv returns a command's environment, but for what earlier commands changed.
func (s *Shell) baseEnv(call *tool.Call, tty bool) environ.Env {
	user := s.setup().Apply(call.Env)
	// Permission judges rg by its words, to which a configuration file could add --hidden.
	return slices.Concat(user, unattended(user, tty), []string{"RIPGREP_CONFIG_PATH="})
}

// implied returns what the user's aliases and functions in a command stand for.
func (s *Shell) implied(call *tool.Call, in Input, dir string) []string {
	env := s.unconfined(call, dir, false).env
	if s.limitsFor(in).box != nil {
		env = s.confinedExports.apply(env, dir)
	}
	return s.setup().Implied(in.Command, env)
}

// script returns what the shell at a place is given for a command. It stays on the command's
// first line, so that errors count lines from there.
func (s *Shell) script(at place, command string) string {
	prog, _ := s.program() // A shell has started, so it cannot fail.
	prelude := s.setup().Prelude(prog.argv[0], command, at.env, at.dir)
	if prelude != "" {
		prelude = evalOnOneLine(prelude) + "; "
		command = evalOnOneLine(command)
	}
	return s.prefixed(prog, prelude, command)
}

func evalOnOneLine(code string) string {
	return "eval $'" + strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`).Replace(code) + "'"
}

// prefixed returns a script that has the user's CLAUDE_CODE_SHELL_PREFIX, if there is one, start
// a second shell for the command. That shell reports the folder and the exports.
func (s *Shell) prefixed(prog program, prelude, command string) string {
	if s.opts.Env.Get("CLAUDE_CODE_SHELL_PREFIX") == "" {
		return prelude + command
	}
	// The input is that of [encodeCommand]. A prelude may be too long for an argument.
	input, redirect := "echo; ", ""
	if prelude != "" {
		input += "cat <&8; "
		redirect = " 8< <(printf %s " + environ.Quote(prelude) + ")"
	}
	line := "{ " + input + "printf %s " + environ.Quote(command+".") + "; } |"
	for _, arg := range prog.argv {
		line += " " + environ.Quote(arg)
	}
	line, _ = s.opts.Env.Prefixed(line)
	return "trap - EXIT; __skiff_reported=1; " + line + redirect
}

// withheldNote tells the model of the keys that a command seems to have missed because skiff
// withheld them. It returns "" if there are none.
func (s *Shell) withheldNote(env environ.Env, command, output string, failed bool) string {
	withheld := slices.DeleteFunc(s.setup().Withheld(), func(name string) bool { return env.Get(name) != "" })
	if len(withheld) == 0 {
		return ""
	}
	named := slices.DeleteFunc(slices.Clone(withheld), func(name string) bool {
		return !strings.Contains(output, name) && (!failed || !strings.Contains(command, name))
	})
	// Some clients say only that they lack a key. A pipe may hide that a command failed.
	switch {
	case failed && len(named) > 0:
	case failed && mentionsKey(output) && s.toldOfKeys.CompareAndSwap(false, true):
		named = withheld
	case len(named) == 0 || !s.toldOfKeys.CompareAndSwap(false, true):
		return ""
	}
	note := fmt.Sprintf("[skiff withholds %s from commands.", strings.Join(named, ", "))
	if remedy := s.opts.KeyRemedy(named); remedy != "" {
		note += " If this one needs it, ask the user to " + remedy + " and restart."
	}
	return note + "]"
}

func mentionsKey(output string) bool {
	return strings.Contains(strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(output)), "apikey")
}
