package permission

import (
	"context"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/internal/guard/shellscan"
)

// maxPreviewed is how much of git's output is searched for secrets before a reader cuts it.
const maxPreviewed = 4 << 20

const cutsGitOutput = "git would print credentials, which could not be masked once this has cut, changed or saved their lines; print them whole"

// restrictCutGitOutput is [evaluation.restrictUnmaskable] for a harmless git step.
func (e *evaluation) restrictCutGitOutput(step *shellscan.Step) {
	if !e.isSafeToTry(step) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeLimit)
	defer cancel()
	subcommand, args := gitCommand(step)
	mayPrintAddress := showsFiles(step) || match.Among(subcommand, "remote config")
	for _, dir := range step.Git.Dirs {
		root, ok := git.Root(dir)
		if !ok {
			continue
		}
		if step.Loss&shellscan.LosesNames != 0 && printsFiles(subcommand, args) {
			e.needFiles(step, e.shownByGit(ctx, dir, step, e.exposed(step, e.credentials.Find("", root))))
		}
		if step.Loss&(shellscan.CutsInside|shellscan.Saves) != 0 && mayPrintAddress {
			e.previewGit(ctx, dir, root, step)
		}
	}
}

// shownByGit returns those of some files that a git step would print.
func (e *evaluation) shownByGit(ctx context.Context, dir string, step *shellscan.Step, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	subcommand, args := gitCommand(step)
	shown, _ := git.Shown(ctx, e.opts.Env, dir, subcommand, args) // If it fails, the command prints no diff either.
	if ctx.Err() != nil {
		return paths
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains(shown, path) })
}

// previewGit looks at what a step would print, since no file tells what an old commit holds.
func (e *evaluation) previewGit(ctx context.Context, dir, root string, step *shellscan.Step) {
	subcommand, args := gitCommand(step)
	var text strings.Builder
	for line := range git.Preview(ctx, e.opts.Env, dir, subcommand, args) {
		if text.Len()+len(line) >= maxPreviewed {
			e.unscanned = true
			break
		}
		text.WriteString(line + "\n")
	}
	// An address is still known for one in a saved file.
	masker := secret.Masker{Withholds: func(string) bool { return false }, KeepsForms: step.Loss&shellscan.CutsInside == 0}
	if step.Loss&shellscan.LosesNames != 0 {
		masker.Withholds = e.withholdsFromGit(dir, root)
	}
	if masker.Apply(text.String()) != text.String() {
		e.askUser(cutsGitOutput, step.Text)
	}
	e.unscanned = e.unscanned || ctx.Err() != nil
}

// withholdsFromGit returns a test for the names that git prints in dir, which start there or at root.
func (p *Policy) withholdsFromGit(dir, root string) func(name string) bool {
	return func(name string) bool {
		return p.Withholds(fspath.From(root, name)) || dir != root && p.Withholds(fspath.From(dir, name))
	}
}
