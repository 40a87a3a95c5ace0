// Package doctor checks a user's set-up, and says how to mend it.
package doctor

import (
	"context"
	"fmt"
	"io"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/environ"
	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/internal/sandbox"
)

// How a check can come out. Only a failure keeps skiff from working.
const (
	ok   = "ok"
	note = "note"
	fail = "FAIL"
)

type report struct {
	out    io.Writer
	failed bool
}

func (r *report) add(outcome, topic, format string, args ...any) {
	r.failed = r.failed || outcome == fail
	fmt.Fprintf(r.out, "%-4s  %-12s  %s\n", outcome, topic, plain.Line(fmt.Sprintf(format, args...)))
}

// Run writes a line for each check, and reports whether skiff can work. It asks
// no model anything, and runs nothing of the project's.
func Run(ctx context.Context, out io.Writer, opts skiff.Options) bool {
	r := &report{out: out}
	r.add(ok, "skiff", "%s", skiff.Version())
	setup, err := skiff.Inspect(opts)
	if err != nil {
		r.add(fail, "settings", "%v", err)
	} else {
		r.setup(setup)
	}
	r.programs(opts.Env)
	switch err := sandbox.Check(ctx, opts.Env); {
	case err != nil:
		r.add(note, "sandbox", "%v", err)
	case setup.Sandboxed:
		r.add(ok, "sandbox", "on")
	default:
		r.add(ok, "sandbox", "works here, and is off; use --sandbox, or set sandbox.enabled")
	}
	return !r.failed
}

func (r *report) setup(setup skiff.Setup) {
	if len(setup.Settings) == 0 {
		r.add(ok, "settings", "none")
	}
	for _, file := range setup.Settings {
		r.add(ok, "settings", "%s", file)
	}
	for _, file := range setup.Instructions {
		r.add(ok, "instructions", "%s", file)
	}
	for _, x := range setup.Extensions {
		switch {
		case x.Kind == "hook" && x.State != "":
			r.add(note, x.Kind, "%s: %s (%s): %s", x.Name, x.Note, x.Source, x.State)
		case x.Kind == "hook":
			r.add(ok, x.Kind, "%s: %s (%s)", x.Name, x.Note, x.Source)
		case x.Source != "":
			r.add(ok, x.Kind, "%s (%s)", x.Name, x.Source)
		}
	}
	r.add(ok, "rules", "%d", len(setup.Rules))
	for _, warning := range setup.Warnings {
		r.add(note, "settings", "%s", warning)
	}
	if setup.Trusted {
		r.add(ok, "trust", "%s is trusted", setup.Root)
	}
	for _, withheld := range setup.Withheld {
		r.add(note, "trust", "off until you pass --trust: %s", withheld)
	}
	if setup.KeyProblem != "" { // then Model may only be a stand-in
		r.add(fail, "model", "%s", setup.KeyProblem)
		return
	}
	r.add(ok, "model", "%s", setup.Model)
	if setup.KeySource != "" {
		r.add(ok, "key", "from %s (not tried)", setup.KeySource)
	}
}

func (r *report) programs(env environ.Env) {
	for _, program := range []struct{ name, without string }{
		{"bash", "commands run in zsh or sh; install bash"},
		{"git", "the model is not told of the repository; install git"},
		{"rg", "searches are slower; install ripgrep"},
		{"pdftotext", "long PDFs cannot be read; install poppler"},
	} {
		if path, err := env.LookPath(program.name); err != nil {
			r.add(note, program.name, "not on PATH, so %s", program.without)
		} else {
			r.add(ok, program.name, "%s", path)
		}
	}
}
