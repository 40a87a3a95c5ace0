package permission

import (
	"context"

	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/proc"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/internal/guard/shellscan"
)

// learnUpstream looks at what a step that has run printed, where that is in no file.
func (p *Policy) learnUpstream(u *secret.Upstream, step *shellscan.Step) {
	isCut := step.Loss&shellscan.CutsLines != 0
	if match.Among(programOf(step), "ps pgrep pstree top") {
		for _, args := range proc.CommandLines() {
			u.AddArguments(args, isCut)
		}
		return
	}
	subcommand, args := gitCommand(step)
	e := evaluation{Policy: p}
	if !isCut && step.Loss&shellscan.PicksLines == 0 || subcommand == "grep" || !printsFiles(subcommand, args) || !e.isSafeToTry(step) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeLimit)
	defer cancel()
	for _, dir := range step.Git.Dirs {
		if root, ok := git.Root(dir); ok {
			u.AddDiff(git.Preview(ctx, p.opts.Env, dir, subcommand, args), p.withholdsFromGit(dir, root), isCut)
		}
	}
}
