package permission

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/internal/guard/shellscan"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// holdsCredentials reports whether a route leads to a file of credentials that no Read
// rule for a path allows.
func (p *Policy) holdsCredentials(route fspath.Route) bool {
	return slices.ContainsFunc(route.Names(), secret.IsFile) && p.allow.reads().match(route.Target) == nil
}

// Withholds reports whether a file may not reach the model unasked: a Read rule denies
// it, or it holds credentials.
func (p *Policy) Withholds(absPath string) bool {
	return p.Hides(absPath) || p.holdsCredentials(fspath.Follow(absPath))
}

const (
	wouldBeSent    = "would be sent to the model"
	cannotBeMasked = "could not be masked once this has cut or changed their lines; print them whole, or leave that file out"
)

// needCredentials asks the user for consent to show a file of credentials. Neither the
// sandbox nor a judge can give it: they cannot call back what was sent.
func (e *evaluation) needCredentials(route fspath.Route, kind tool.RuleKind, part, risk string) {
	e.record(message.Decision{
		Behavior: message.Ask, Reason: route.Target + " holds credentials, which " + risk, Part: part,
		Rules: e.suggestPaths(kind, []string{route.Target}), UserOnly: true,
	})
}

// mayShowCredentials reports whether by, a broader rule or the mode gives that consent.
func (e *evaluation) mayShowCredentials(kind tool.RuleKind, by *Rule) bool {
	return cmp.Or(by, e.blanket, e.allow.whole[kind]) != nil || e.mode == message.ModeBypass
}

// restrictToolOnCredentials covers changes too, as the result of one quotes the file.
func (e *evaluation) restrictToolOnCredentials(access tool.Access) {
	for _, path := range access.Reads {
		if route := fspath.Follow(path); fspath.Exists(route.Target) && e.holdsCredentials(route) && !e.mayShowCredentials(tool.RuleRead, nil) {
			e.needCredentials(route, tool.RuleRead, path, wouldBeSent)
		}
	}
	for _, path := range access.Writes {
		route := fspath.Follow(path)
		if fspath.Exists(route.Target) && e.holdsCredentials(route) && !e.mayShowCredentials(tool.RuleEdit, e.allow.edits().match(route.Target)) {
			e.needCredentials(route, tool.RuleEdit, path, wouldBeSent)
		}
	}
}

// restrictDisclosure checks what a step would print, beyond where its files are.
func (e *evaluation) restrictDisclosure(step *shellscan.Step) {
	e.restrictGitOutput(step)
	if showsFiles(step) {
		e.restrictKind(tool.RuleRead, step.Text)
	}
	if e.mayShowCredentials(tool.RuleRead, e.allowRule(step)) {
		return
	}
	for _, route := range e.shownRoutes(step) {
		if e.holdsCredentials(route) {
			e.needCredentials(route, tool.RuleRead, step.Text, wouldBeSent)
		}
	}
	e.restrictUnmaskable(step)
}

// showsFiles reports whether a step is known to print or copy the content of any file.
func showsFiles(step *shellscan.Step) bool {
	if step.Git != nil {
		subcommand, args := gitCommand(step)
		return subcommand == "blame" || printsFiles(subcommand, args) || len(gitBlobs(step)) > 0
	}
	isRead := func(f shellscan.File) bool { return f.Use < shellscan.Write }
	return !match.Among(programOf(step), nameReaders+" cd") && slices.ContainsFunc(step.Files, isRead)
}

func programOf(step *shellscan.Step) string {
	if len(step.Words) == 0 {
		return ""
	}
	return filepath.Base(step.Words[0])
}

const (
	// nameReaders tell of a file, but show none of it.
	nameReaders = "ls tree du df stat file realpath readlink test [ wc find md5sum sha1sum sha256sum sha512sum shasum cksum"
	searchers   = "grep egrep fgrep rg"
	// encoders print their operands in a form that no mask would know.
	encoders = "base64 base32 basenc xxd hexdump hd od rev fold iconv gzip perl yq"
)

// shownRoutes returns the files that a step sets out to show or copy.
// What a search merely comes across is not among them, since that is masked.
func (p *Policy) shownRoutes(step *shellscan.Step) (routes []fspath.Route) {
	for _, path := range shownFiles(step, p.opts.Dir) {
		// Git can blame a file that only an old commit has.
		if route := fspath.Follow(path); fspath.Exists(route.Target) || step.Git != nil {
			routes = append(routes, route)
		}
	}
	for _, path := range gitBlobs(step) {
		routes = append(routes, fspath.Follow(path))
	}
	return routes
}

func shownFiles(step *shellscan.Step, dir string) (paths []string) {
	program := programOf(step)
	subcommand, _ := gitCommand(step)
	for _, f := range step.Files {
		isSpelt := func(word string) bool { return filepath.Base(word) == filepath.Base(f.Path) }
		switch {
		case f.Path == "" || f.Use == shellscan.Write || f.Use == shellscan.Remove:
		case match.Among(program, nameReaders) || step.Git != nil && subcommand != "blame" && f.Redirect == "":
		case f.Listed:
		case match.Among(program, searchers) && f.Redirect == "" && !slices.ContainsFunc(step.Words, isSpelt):
		default:
			paths = append(paths, f.Path)
		}
	}
	if step.Effect == shellscan.Runs && match.Among(program, encoders) {
		for _, word := range step.Words[1:] {
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, shellscan.Unknown) {
				paths = append(paths, fspath.From(dir, word))
			}
		}
	}
	return paths
}
