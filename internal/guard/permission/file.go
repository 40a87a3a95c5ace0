package permission

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/guard/shellscan"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

func (h *hearing) toolRead(path string) {
	way := fspath.Follow(path)
	h.restrictKind(tool.RuleRead, path)
	h.restrictRead(way, path)
	// A tool that searches leaves out what is denied, but cannot ask midway.
	h.restrictBelow(way, h.ask.reads(), nil, path)
	h.needRead(way, path)
}

func (h *hearing) toolWrite(path string) {
	way := fspath.Follow(path)
	h.restrictKind(tool.RuleEdit, path)
	h.restrictWrite(way, path)
	h.needWrite(way, path)
}

// restrictKind applies the bare rules that cover all of a kind of access.
func (h *hearing) restrictKind(kind tool.RuleKind, part string) {
	h.restrict(part, func(s *ruleSet) *Rule { return s.whole[kind] })
}

func (h *hearing) restrictRead(way fspath.Route, part string) {
	h.restrict(part, func(s *ruleSet) *Rule { return s.reads().matchAny(way) })
	h.restrictHidden(way, part)
}

func (h *hearing) restrictHidden(way fspath.Route, part string) {
	if r := h.hiddenBy(way); r != nil {
		h.find(r.decision(part))
	}
}

func (h *hearing) restrictWrite(way fspath.Route, part string) {
	h.restrict(part, func(s *ruleSet) *Rule { return s.edits().matchAny(way) })
	h.restrictHidden(way, part)
	switch {
	case h.mode == message.ModeBypass || h.confined || h.isPlan(way) || h.isMemory(way):
	case h.isBesideMemory(way) && (filepath.Ext(way.Target) == ".md" || !h.isProtected(way)):
		h.insist(way.Target+" is in a memory folder, so a change there reaches other conversations", part)
	case h.isProtected(way):
		h.insist(way.Target+" is protected, since a change there can make other programs run code", part)
	}
}

// restrictBelow asks if one of some deny or ask rules covers anything in a folder.
func (h *hearing) restrictBelow(way fspath.Route, rules pathRules, filter *shellscan.Filter, part string) {
	if len(rules) == 0 || h.decision.UserOnly || h.decision.Behavior == message.Deny || !fspath.IsFolder(way.Target) {
		return
	}
	found := func(path string, r *Rule) bool {
		h.suspect(r, "it would reach "+path+", which a rule covers", part)
		return false
	}
	for _, root := range way.Names() {
		if !(search{found, &h.walked, filter}).walk(context.Background(), root, rules) {
			// This yields to a match, if that is why the walk ended.
			h.insist(fmt.Sprintf("%s holds over %d files, too many to check against the rules", root, maxEntries), part)
			return
		}
	}
}

func (p *Policy) isWorking(path string) bool {
	return fspath.Within(path, p.working...)
}

// isPlan reports whether a route leads to the plan file, and that is no link.
func (p *Policy) isPlan(way fspath.Route) bool {
	dir, name := filepath.Split(p.opts.PlanFile)
	return name != "" && filepath.Base(way.Target) == name && way.Target == filepath.Join(fspath.Real(dir), name)
}

// isMemory reports whether a route leads to a note in the memory folder itself.
func (p *Policy) isMemory(way fspath.Route) bool {
	dir, name := filepath.Split(way.Target)
	return p.opts.SavedMemory != "" && filepath.Ext(name) == ".md" && filepath.Clean(dir) == fspath.Real(p.opts.SavedMemory)
}

// isBesideMemory is also true of skiff's own files there, and of notes that it only reads.
func (p *Policy) isBesideMemory(way fspath.Route) bool {
	return slices.ContainsFunc(p.opts.MemoryDirs, func(dir string) bool { return filepath.Dir(way.Target) == fspath.Real(dir) })
}

func (p *Policy) isInMemory(way fspath.Route) bool {
	return slices.ContainsFunc(p.opts.MemoryDirs, func(dir string) bool { return fspath.Within(way.Target, fspath.Real(dir)) })
}

// claims returns the names on a route that each need consent: the target, and
// the links, except those that merely lead from outside towards it.
func (p *Policy) claims(way fspath.Route) []string {
	names := []string{way.Target}
	for _, h := range way.Hops {
		// Links under /proc lead elsewhere for each process.
		if h.Link == h.Path && !slices.Contains(p.working, way.Target) || p.isWorking(h.Link) || fspath.Within(h.Link, "/proc") {
			names = append(names, h.Path)
		}
	}
	return names
}

// unclaimed returns the names on a route that are neither free nor allowed by a
// rule, and a rule that allowed one of the others.
func (h *hearing) unclaimed(way fspath.Route, kind tool.RuleKind, rules pathRules, free func(string) bool) (left []string, by *Rule) {
	for _, name := range h.claims(way) {
		if free(name) {
			continue
		}
		if r := cmp.Or(rules.match(name), h.allow.whole[kind]); r != nil {
			by = r
		} else {
			left = append(left, name)
		}
	}
	return left, by
}

// unreadable is [hearing.unclaimed] for reading.
func (h *hearing) unreadable(way fspath.Route) (left []string, by *Rule) {
	if h.isPlan(way) || h.opts.IsOutput != nil && h.opts.IsOutput(way.Target) {
		return nil, nil
	}
	return h.unclaimed(way, tool.RuleRead, h.allow.reads(), func(name string) bool { return h.isWorking(name) || h.isInMemory(way) })
}

func (h *hearing) needRead(way fspath.Route, part string) {
	switch left, by := h.unreadable(way); {
	case len(left) > 0:
		h.need(message.Decision{Reason: left[0] + " is outside the working folders", Part: part, Rules: h.suggestPaths(tool.RuleRead, left)})
	case by != nil:
		h.find(by.decision(part))
	default:
		h.permit("it only reads what needs no consent")
	}
}

func (h *hearing) needWrite(way fspath.Route, part string) {
	if h.isPlan(way) || h.isMemory(way) && h.mode != message.ModePlan {
		h.permit("it is the plan file or a memory")
		return
	}
	if h.mode == message.ModePlan {
		h.insist(planForbids, part)
		return
	}
	left, by := h.unclaimed(way, tool.RuleEdit, h.allow.edits(), func(name string) bool {
		return h.mode == message.ModeAcceptEdits && h.isWorking(name)
	})
	switch outside := h.outside(left); {
	case outside != "":
		h.need(message.Decision{Reason: outside + " is outside the working folders", Part: part, Rules: h.suggestPaths(tool.RuleEdit, left)})
	case len(left) > 0:
		h.need(message.Decision{Reason: "no rule allows changing this file", Part: part, Rules: h.suggestPaths(tool.RuleEdit, left), Mode: message.ModeAcceptEdits})
	case by != nil:
		h.find(by.decision(part))
	default:
		h.permit(editsAccepted)
	}
}

const (
	editsAccepted = "edits in the working folders are accepted"
	planForbids   = "plan mode is on, and this would change a file"
)

// outside returns the first path that is in no working folder, or "".
func (p *Policy) outside(paths []string) string {
	for _, path := range paths {
		if !p.isWorking(path) {
			return path
		}
	}
	return ""
}
