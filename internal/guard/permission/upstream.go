package permission

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/proc"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/internal/guard/shellscan"
)

// learnUpstream looks at what the first of some steps printed, where that is in no file. They ran for took.
func (p *Policy) learnUpstream(u *secret.Upstream, steps []shellscan.Step, took time.Duration) {
	step := &steps[0]
	u.IsCut = step.Loss&shellscan.CutsLines != 0
	if match.Among(programOf(step), "ps pgrep pstree top") {
		u.AddProcesses(proc.CommandLines())
		return
	}
	subcommand, args := gitCommand(step)
	learn := u.AddDiff
	loss := shellscan.CutsLines | shellscan.PicksLines
	if subcommand == "grep" {
		learn = u.AddSearch
		loss = shellscan.LosesNames
	}
	e := evaluation{Policy: p}
	if step.Loss&loss == 0 || !printsFiles(subcommand, args) || !e.isSafeToTry(step) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeLimit)
	defer cancel()
	for _, dir := range step.Git.Dirs {
		if root, ok := git.Root(dir); ok {
			learn(printedWithin(took, git.Preview(ctx, p.opts.Env, dir, subcommand, args)), p.withholdsFromGit(dir, root))
		}
	}
	// After a commit or a checkout, git prints something else.
	isOutdated := slices.ContainsFunc(steps, func(s shellscan.Step) bool { return s.Git != nil && s.Effect != shellscan.Reads })
	u.IsPartial = u.IsPartial || isOutdated || ctx.Err() != nil
}

// printedWithin ends a long preview well past where a command that ran for took can have got to.
// A reader such as head stops git early, so the rest of a history was never printed.
func printedWithin(took time.Duration, lines iter.Seq[string]) iter.Seq[string] {
	const (
		margin     = 3
		alwaysRead = 1 << 20
	)
	return func(yield func(string) bool) {
		end := time.Now().Add(margin * took)
		size := 0
		for line := range lines {
			size += len(line)
			if size > alwaysRead && time.Now().After(end) || !yield(line) {
				return
			}
		}
	}
}
