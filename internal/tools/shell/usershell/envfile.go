package usershell

import (
	"context"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skiff/skiff/internal/base/environ"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/textfile"
)

// readEnvFile runs the script that CLAUDE_ENV_FILE names, and adds what it sets up.
func (r *Reader) readEnvFile(env environ.Env) {
	name := r.opts.Env.Get("CLAUDE_ENV_FILE")
	if name == "" {
		return
	}
	path := env.Abs(r.opts.Dir, name)
	text, err := textfile.ReadBytes(path, maxSourced>>10)
	program := ""
	if err == nil {
		program, err = env.LookPath(bash)
	}
	if err != nil {
		r.opts.Warn(fmt.Sprintf("ignoring %s, which CLAUDE_ENV_FILE names: %v", path, err))
		return
	}
	source := ". " + environ.Quote(path)
	// Bash would take a byte order mark and carriage returns for parts of words.
	if clean := strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n"); clean != string(text) {
		source = "eval " + environ.Quote(clean)
	}
	// The file may call the user's functions, as in `conda activate`. They come as input, since
	// they may be too long for an argument. Only the file's errors are worth a warning.
	used := r.setup.use(source, env, r.opts.Dir)
	input := used.prelude(bash) + "\n" + source + " 2>&1 >/dev/null"
	script := bashReport + `eval "$(command -p cat || command cat)"; __skiff_report`
	found, problem := r.capture([]string{program, "--norc", "-c", script}, strings.NewReader(input), env, r.opts.Dir)
	if problem != "" {
		r.opts.Warn(fmt.Sprintf("%s, which CLAUDE_ENV_FILE names, %s", path, problem))
	}
	for _, d := range used.functions {
		delete(found.functions, d.name)
	}
	r.setup.overrides = r.admit(found)
	r.setup.define(found, bash, true)
}

// Lend returns the code and the environment with which bash can source a file that calls the
// user's functions. For any other file it does not wait for the set-up, and adds nothing.
func (r *Reader) Lend(ctx context.Context, path string, env environ.Env) (prelude string, lent environ.Env) {
	text := readHead(path)
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return "", env
	}
	for name := range calls(file, text) {
		if name != "" && (match.Among(name, managers) || !isTaken(name, env)) {
			setup := r.Setup(ctx)
			env = setup.Apply(env)
			return setup.use(text, env, r.opts.Dir).prelude(bash), env
		}
	}
	return "", env
}
