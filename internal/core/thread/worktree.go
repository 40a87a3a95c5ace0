package thread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/tool"
)

// startInWorktree moves a session that has no conversation yet into a worktree.
func (r *Runtime) startInWorktree(name, sessionID string) error {
	if err := r.reloadCatalog(); err != nil { // Plugins have hooks too.
		return err
	}
	r.firstID = cmp.Or(sessionID, r.NewID())
	store := r.Setup.Projects.Store(r.Dir)
	session := hook.Input{SessionID: r.firstID, Transcript: store.Path(r.firstID)}
	tree, err := r.openWorktree(context.Background(), cmp.Or(name, transcript.ShortID(r.NewID())), session)
	if err != nil {
		return fmt.Errorf("cannot make a worktree: %w", err)
	}
	r.enter(tree)
	for _, dir := range r.Access.OtherDirs() {
		if r.Access.Forbids(dir) {
			r.Events.Warn("the added folder " + dir + " can only be read, because work in a worktree does not change your checkout")
		}
	}
	r.cleanups = append(r.cleanups, func() {
		r.warnOfOutsideChanges(tree)
		r.leave(tree)
	})
	return nil
}

// isolate moves a sub-agent that has not started into a worktree. The function that it
// returns closes the worktree, and tells a model where the changes are, if there are any.
func (t *Thread) isolate(ctx context.Context, child *Runtime, name string) (leave func() string, err error) {
	r := t.runtime
	tree, err := r.openWorktree(ctx, name, hook.Input{SessionID: t.user.Log.ID, Transcript: t.user.Log.Path()})
	if err != nil {
		return nil, err
	}
	child.enter(tree)
	child.findLanguageServers()
	return func() string {
		warning := r.warnOfOutsideChanges(tree)
		switch {
		case r.leave(tree):
			return warning
		case tree.Branch == "":
			return fmt.Sprintf(" Its changes are in the worktree %s.%s", tree.Root, warning)
		}
		return fmt.Sprintf(" Its changes are in the worktree %s, on the branch %s.%s", tree.Root, tree.Branch, warning)
	}, nil
}

// hadWorktree reports whether the sub-agent that last worked in dir was isolated.
func (r *Runtime) hadWorktree(name, dir string) bool {
	return strings.Contains(filepath.ToSlash(dir)+"/", "/"+name+"/") || git.Worktrees{Dir: r.Dir, Home: r.Config().Home}.WasCreated(name)
}

// enter makes a worktree the place of work. The settings stay those of the folder that it
// was made from, local ones included.
func (r *Runtime) enter(tree *git.Worktree) {
	r.worktree = tree
	r.Dir = tree.Dir
	r.Access.Isolate(tree.Dir, tree.Root, tree.Originals)
}

// worktreeBriefing returns what a model must know of the worktree that it is in, or "".
func (r *Runtime) worktreeBriefing() string {
	if r.worktree == nil {
		return ""
	}
	text := "You work in a worktree, and cannot change the checkout that it was made from. Any merge into that is done from there."
	if lacks := r.worktree.Withheld; len(lacks) > 0 {
		text += " The project is not trusted, so the worktree lacks " + strings.Join(lacks, " and ") + ". Do not make those anew; say so if you need them."
	}
	return text
}

// noteCommand lets a worktree know of a call that could change its originals unseen.
func (t *Thread) noteCommand(id string, parts []tool.Access) {
	if tree := t.runtime.worktree; tree != nil && slices.ContainsFunc(parts, t.shell.RunsOutside) {
		tree.CommandBegan(id)
	}
}

// warnOfOutsideChanges tells the user what a worktree's commands may have changed outside it, and
// returns the same for a model.
func (r *Runtime) warnOfOutsideChanges(tree *git.Worktree) string {
	paths := tree.OutsideChanges(context.Background())
	if paths == nil {
		return ""
	}
	names := strings.Join(paths[:min(len(paths), maxNamedFiles)], ", ")
	text := fmt.Sprintf("%s outside the worktree changed while its commands ran: %s", plain.Count(len(paths), "file"), names)
	r.Events.Warn(text + "; unless that was other work, a script did it")
	return " " + text + ". Check any that you did not change."
}

func (r *Runtime) leave(tree *git.Worktree) (removed bool) {
	removed, err := tree.Close(context.Background())
	if err != nil {
		r.Events.Warn(fmt.Sprintf("cannot remove the worktree %s: %v", tree.Root, err))
	}
	return removed
}

// openWorktree finds or makes a worktree of r's folder, and tells the user what it lacks.
// The hooks get the session's fields from in.
func (r *Runtime) openWorktree(ctx context.Context, name string, in hook.Input) (*git.Worktree, error) {
	tree, err := r.worktrees(in).Open(ctx, name)
	if err != nil {
		return nil, err
	}
	r.Events.Warn(tree.Warnings...)
	for _, what := range tree.Withheld {
		r.Events.Warn("the project is not trusted, so a worktree lacks " + what + "; if you trust its authors, " + r.Config().TrustAdvice())
	}
	return tree, nil
}

func (r *Runtime) worktrees(in hook.Input) git.Worktrees {
	cfg := r.Config()
	// Git's hooks and filters are the project's programs, so they get what a command does.
	trees := git.Worktrees{Dir: r.Dir, Home: cfg.Home, Env: r.withoutWithheld(cfg.Env), Trusted: cfg.IsTrusted()}
	in.Dir = r.Dir
	run := func(ctx context.Context, event hook.Event, worktree string) (string, error) {
		in := in
		in.Event = event
		in.Worktree = worktree
		return r.runWorktreeHooks(ctx, in)
	}
	hooks := r.worktreeHooks()
	defer hooks.Close()
	if hooks.Has(hook.WorktreeCreate, "") {
		trees.Create = func(ctx context.Context, name string) (string, error) { return run(ctx, hook.WorktreeCreate, name) }
	}
	if hooks.Has(hook.WorktreeRemove, "") {
		trees.Remove = func(ctx context.Context, dir string) error {
			_, err := run(ctx, hook.WorktreeRemove, dir)
			return err
		}
	}
	return trees
}

// worktreeHooks returns a runner of its own, because a worktree outlasts every thread in it.
func (r *Runtime) worktreeHooks() *hook.Runner {
	setup := r.Setup.Current()
	runner := hook.New(hook.Options{ProjectDir: setup.Dir, Env: r.scrubbed(setup.Config.Env), Tools: r.builtIns.Specs})
	r.Events.Warn(runner.Configure(setup.Config, r.Access.HookSources(setup))...)
	return runner
}

func (r *Runtime) runWorktreeHooks(ctx context.Context, in hook.Input) (dir string, err error) {
	runner := r.worktreeHooks()
	defer runner.Close()
	out := runner.Run(ctx, in)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case out.Block || out.Halt:
		return "", fmt.Errorf("%s did not succeed: %s", in.Event, plain.Line(cmp.Or(out.Reason, out.HaltReason)))
	case in.Event == hook.WorktreeCreate && out.Worktree == "":
		return "", errors.New("the WorktreeCreate hook named no folder; have it print the worktree's path")
	}
	r.Events.Report(out.Warnings...)
	return out.Worktree, nil
}

// WorktreePlace returns the top and the branch of the worktree that it works in, if any.
func (r *Runtime) WorktreePlace() (root, branch string) {
	if r.worktree == nil {
		return "", ""
	}
	return r.worktree.Root, r.worktree.Branch
}
