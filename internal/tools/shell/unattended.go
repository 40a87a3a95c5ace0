package shell

import (
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/tool"
)

// noEditor is no program. Whatever starts it fails and prints its name, where one that
// did nothing would pass for an edit.
const noEditor = "editor-needs-tty"

// unattended returns what keeps programs in the user's environment from waiting for a person.
// On a terminal they may ask, but paging would still cost a call for each page.
func unattended(user environ.Env, tty bool) environ.Env {
	env := environ.Env{"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=", "GPG_TTY="}
	if tty {
		// Consent to read a file with less is none to run commands or open other files from it.
		return append(env, "TERM=xterm-256color", "LESSSECURE=1")
	}
	env = append(env,
		"TERM=dumb", "EDITOR="+noEditor, "VISUAL="+noEditor,
		// Unlike GIT_EDITOR, this gives way to a command's own `git -c core.editor=true`.
		"GIT_CONFIG_PARAMETERS="+strings.TrimSpace(user.Get("GIT_CONFIG_PARAMETERS")+" 'core.editor="+noEditor+"'"),
		"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GH_PROMPT_DISABLED=1",
		"PIP_NO_INPUT=1", "DEBIAN_FRONTEND=noninteractive",
	)
	for _, name := range []string{"GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "HGEDITOR", "SVN_EDITOR", "KUBE_EDITOR", "GH_EDITOR", "JJ_EDITOR"} {
		if user.Get(name) != "" {
			env = append(env, name+"="+noEditor)
		}
	}
	// The user's askpass program needs no terminal, so it may ask.
	if user.Get("SSH_ASKPASS") == "" {
		env = append(env, "SSH_ASKPASS_REQUIRE=never")
	}
	return env
}

// terminalNote tells the model if the end of a command's output shows that it wanted a terminal.
func terminalNote(tail string, failed bool) string {
	if failed && strings.Contains(tail, noEditor) || strings.Contains(tail, noEditor+":") {
		return "[It opened an editor, which needs tty: true. Or name one for this command: GIT_EDITOR=true keeps git's text as it is, and GIT_SEQUENCE_EDITOR can script a rebase.]"
	}
	complaints := []string{
		"no tty", "a tty", "tty get", "not a terminal", "not to a terminal", "not from a terminal", "terminal is required", "terminal prompts disabled",
		"open terminal", "opening terminal", "/dev/tty", "inappropriate ioctl", "raw mode", "interactive mode", "non-interactive",
		"eof when reading", "eoferror", "bdbquit", "quitting debugger", "(pdb)", "[y/n]", "(y/n)",
	}
	tail = strings.ToLower(tail)
	if endsAtPrompt(tail) || failed && match.ContainsAny(tail, complaints...) {
		return "[It seems to have wanted a terminal or an answer. Run it with tty: true to type into it.]"
	}
	return ""
}

// readNote tells the model of a question in a command, or in a script that failed. Without a
// terminal, read does not even print its prompt, so the output has no sign of it.
func readNote(command, dir string, failed bool) string {
	if !failed {
		dir = ""
	}
	if !failed && !strings.Contains(command, "read") { // Most commands need no parsing.
		return ""
	}
	asks := func(c invocation) bool {
		return c.words[0] == "read" && !c.hasInput && hasOption(c.words, "ps") && !hasOption(c.words, "u")
	}
	if !slices.ContainsFunc(outlineOf(command, dir), asks) {
		return ""
	}
	return "[It has a question (read) that gets no answer without a terminal. If it got that far, run it with tty: true.]"
}

// endsAtPrompt reports whether output, in lower case, ends with a question. A program that
// finds no input may quit there as if all were well.
func endsAtPrompt(tail string) bool {
	endsWith := func(text string, ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
	}
	// A prompt leaves a space for the answer. Some programs end the line as they give up.
	return endsWith(tail, ": ", "> ", "] ", "? ", "? \n", ">>> \n") ||
		endsWith(strings.TrimRight(tail, " \n:?"),
			"(pdb)", "ipdb>", "bdbquit", "eof when reading a line", "(gdb) quit", "[y/n]", "(y/n)", "[yes/no]", "(yes/no)")
}

// unbuffered returns a call for a command whose output is read while it runs. Python
// would hold back what it prints to a pipe, such as a server's word that it is ready.
func unbuffered(call *tool.Call) *tool.Call {
	live := *call
	live.Env = append(slices.Clip(call.Env), "PYTHONUNBUFFERED=1")
	return &live
}
