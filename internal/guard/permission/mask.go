package permission

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/git"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/internal/guard/shellscan"
	"github.com/skiff/skiff/tool"
)

// A disclosure is what a call may have put in its result.
type disclosure struct {
	files []string // that it names
	roots []string // folders that it searches
	// shown are where the files lead that it sets out to show. Any credentials in them took consent.
	shown []string
	// hasConsent means that one of those does hold credentials.
	hasConsent bool
	// isFiltered means that a program other than a viewer has had a hand in the result.
	isFiltered bool
	// hasOtherText means that some of the result is from none of the files.
	hasOtherText bool
	// searches means that it reads files that it does not name.
	searches bool
	// mayBeCut means that lines of the result may have lost their ends.
	mayBeCut bool
	// readsOutput means that some of the result is what an earlier command printed.
	readsOutput bool
	steps       []shellscan.Step
}

// Masker returns what hides the secrets in the result of a call that was allowed to run.
// With the zero Access, it is for the output of any program.
func (p *Policy) Masker(access tool.Access) secret.Masker { return p.MaskerAfter(access, gitTimeLimit) }

// MaskerAfter is [Policy.Masker] for a call that is known to have run for took.
func (p *Policy) MaskerAfter(access tool.Access, took time.Duration) secret.Masker {
	dir := cmp.Or(access.Dir, p.opts.Dir)
	d := p.disclosure(access, dir)
	needsMask := func(path string) bool {
		route := fspath.Follow(path)
		return !slices.Contains(d.shown, route.Target) && p.holdsCredentials(route)
	}
	m := secret.Masker{KeepsForms: d.hasConsent, Files: d.files, MayBeCut: d.mayBeCut}
	if !d.hasConsent {
		m.Upstream.IsPartial = d.readsOutput
		for i := range d.steps {
			p.learnUpstream(&m.Upstream, d.steps[i:], took)
		}
	}
	if !d.hasOtherText && !slices.ContainsFunc(d.files, p.mayHoldPassword) {
		m.KeepsForms = true
	}
	// Ordinary files are shown as they are, since the model has to edit them.
	if d.isFiltered || d.hasOtherText {
		root, _ := git.Root(dir)
		m.Env = p.opts.Env
		// Git reaches all of a repository, and a worktree's programs may use the original's files.
		roots := outermost(slices.DeleteFunc(slices.Concat(d.roots, []string{root, p.opts.Original}), func(dir string) bool {
			return dir == "" || dir == p.opts.Home || slices.Contains(p.working, dir)
		}))
		find := p.credentials.Refresh
		if d.searches {
			find = p.credentials.Find
		}
		m.Files = slices.Concat(d.files, p.opts.Secrets, find(p.opts.Home, slices.Concat(p.working, roots)...))
		m.Withholds = func(name string) bool {
			path := fspath.From(dir, name)
			return needsMask(path) || p.Hides(path) || root != "" && p.Hides(fspath.From(root, name))
		}
	}
	m.Files = slices.DeleteFunc(slices.Clone(m.Files), func(path string) bool { return !needsMask(path) })
	return m
}

// isGitConfig reports whether a file is a repository's settings, where a checkout leaves its token.
func isGitConfig(path string) bool { return strings.HasSuffix(path, "/.git/config") }

// mayHoldPassword is false of a project's tests and samples, and of what a rule shows whole.
func (p *Policy) mayHoldPassword(path string) bool {
	path = fspath.Real(path)
	if p.allow.reads().match(path) != nil && secret.IsFile(path) {
		return false
	}
	rel, inside := fspath.Below(path, p.opts.Dir)
	return !inside || !secret.IsFixture(rel) || secret.IsFile(path)
}

func (p *Policy) disclosure(access tool.Access, dir string) (d disclosure) {
	add := func(path string) {
		switch target := fspath.Real(path); {
		case fspath.IsFolder(target):
			d.roots = append(d.roots, target)
			d.readsOutput = d.readsOutput || p.isOutput(target)
			d.hasOtherText = true
			d.searches = true
		case p.isOutput(target):
			d.hasOtherText = true
			d.readsOutput = true
		case isGitConfig(target), fspath.Within(target, "/proc", "/dev"):
			d.hasOtherText = true
		default:
			d.files = append(d.files, path)
		}
	}
	show := func(route fspath.Route) {
		d.shown = append(d.shown, route.Target)
		d.hasConsent = d.hasConsent || p.holdsCredentials(route)
	}
	for _, path := range access.Reads {
		add(path)
		show(fspath.Follow(path))
	}
	for _, path := range access.Writes {
		add(path)
	}
	if access.Command != "" {
		d.steps = shellscan.Analyze(access.Command, dir, p.opts.Home)
		for _, step := range d.steps {
			d.isFiltered = d.isFiltered || !match.Among(programOf(&step), viewers)
			d.hasOtherText = d.hasOtherText || !showsOnlyItsFiles(&step)
			d.mayBeCut = d.mayBeCut || step.Loss&shellscan.CutsLines != 0 && match.Among(programOf(&step), "cut head awk gawk mawk")
			for _, f := range step.Files {
				d.searches = d.searches || f.Listed
				if f.Path != "" && (f.Use == shellscan.Search || !f.Listed && !fspath.IsFolder(f.Path)) {
					add(f.Path)
				}
			}
			for _, route := range p.shownRoutes(&step) {
				show(route)
			}
		}
	}
	d.hasOtherText = d.hasOtherText || len(d.files) == 0
	// A call that names nothing may pass on the output of any command.
	d.mayBeCut = d.mayBeCut || d.readsOutput || access.Command == "" && len(access.Reads)+len(access.Writes) == 0
	return d
}

// viewers are how a model reads a file that it means to edit.
const viewers = "cat head tail sed nl wc cd"

func showsOnlyItsFiles(step *shellscan.Step) bool {
	isUnknown := func(f shellscan.File) bool { return f.Path == "" || f.Listed }
	return step.Effect == shellscan.Reads && step.Doubt == "" && !slices.ContainsFunc(step.Files, isUnknown) &&
		(match.Among(programOf(step), viewers) || match.Among(programOf(step), "grep egrep fgrep rg sort uniq cut awk jq tr echo ls"))
}
