package permission

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/guard/shellscan"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

func (h *hearing) command(access tool.Access) {
	h.restrictKind(tool.RuleCommand, "")
	whole := strings.TrimSpace(access.Command)
	h.blanket = cmp.Or(h.blanket, h.allow.whole[tool.RuleCommand], first(h.allow.commands, func(r *Rule) bool {
		return whole != "" && r.command.whole == whole
	}))
	h.confined = access.Sandboxed && h.opts.AutoAllowSandboxed && h.mode != message.ModePlan
	if access.Escapes && h.mode != message.ModeBypass {
		// No rule vouches for a Makefile or a git config that a confined command wrote.
		h.insist("it would run outside the sandbox", "")
	}
	dir := cmp.Or(access.Dir, h.opts.Dir)
	for _, step := range shellscan.Analyze(access.Command, dir, h.opts.Home) {
		if h.decision.Behavior == message.Deny {
			return
		}
		h.restrictStep(&step)
		var operands []operand
		for _, f := range step.Files {
			o := operand{File: f, part: cmp.Or(f.Redirect, step.Text)}
			if f.Path != "" {
				o.way = fspath.Follow(f.Path)
			}
			if f.Use >= shellscan.Write {
				h.written = append(h.written, o.way.Target)
			}
			h.restrictOperand(o, dir)
			if f.Redirect == "" {
				operands = append(operands, o)
			} else if !step.Indirect {
				h.needRedirect(o)
			}
		}
		if !step.Indirect { // consent to the step that runs it covers it
			h.needStep(&step, operands)
		}
	}
	h.permit("it runs nothing")
}

// An operand is a file of a step, and where it leads.
type operand struct {
	shellscan.File
	way  fspath.Route
	part string
}

// restrictPrograms applies the rules that name a step of a command that no shell will run.
func (h *hearing) restrictPrograms(command string) {
	if command == "" || len(h.deny.commands)+len(h.ask.commands) == 0 {
		return
	}
	for _, step := range shellscan.Analyze(command, h.opts.Dir, h.opts.Home) {
		h.restrictWords(&step)
	}
}

func (h *hearing) restrictWords(step *shellscan.Step) {
	h.restrict(step.Text, func(s *ruleSet) *Rule {
		return first(s.commands, func(r *Rule) bool { return r.command.matches(step.Guises) })
	})
}

func (h *hearing) restrictStep(step *shellscan.Step) {
	h.restrictWords(step)
	if !step.Blind && !slices.ContainsFunc(step.Guises, func(g string) bool { return strings.Contains(g, shellscan.Unknown) }) {
		return
	}
	mayMatch := func(r *Rule) bool { return step.Blind || slices.ContainsFunc(step.Guises, r.command.mayMatch) }
	r := cmp.Or(first(h.deny.commands, mayMatch), first(h.ask.commands, mayMatch))
	if r == nil && step.Blind {
		r = h.pathRestrictions(shellscan.Move).some()
	}
	if r != nil {
		h.suspect(r, cmp.Or(step.Doubt, "its arguments are not known in advance")+", so a rule may apply", step.Text)
	}
}

// restrictions are lists of deny and ask rules.
type restrictions []pathRules

func (lists restrictions) some() *Rule {
	for _, rules := range lists {
		if len(rules) > 0 {
			return rules[0].Rule
		}
	}
	return nil
}

// pathRestrictions returns the rules that bear on a use of a file, less those
// that the sandbox upholds.
func (h *hearing) pathRestrictions(use shellscan.Use) (lists restrictions) {
	if !h.confined {
		lists = append(lists, h.deny.reads())
		if use >= shellscan.Write {
			lists = append(lists, h.deny.edits())
		}
	}
	if use < shellscan.Write || use == shellscan.Move {
		lists = append(lists, h.ask.reads())
	}
	if use >= shellscan.Write {
		lists = append(lists, h.ask.edits())
	}
	return lists
}

func (h *hearing) restrictOperand(o operand, dir string) {
	if o.Use == shellscan.Remove && h.removesTooMuch(o, dir) {
		h.insist("it could remove a system folder, the home folder or the whole project", o.part)
	}
	if h.mode == message.ModePlan && o.Use >= shellscan.Write && !h.isPlan(o.way) {
		h.insist(planForbids, o.part)
	}
	if o.Redirect != "" && o.Use >= shellscan.Write {
		h.restrictKind(tool.RuleEdit, o.part)
	} else if o.Redirect != "" {
		h.restrictKind(tool.RuleRead, o.part)
	}
	if o.Path == "" {
		if r := h.pathRestrictions(o.Use).some(); r != nil {
			h.suspect(r, "its files are not known in advance, so a rule may apply", o.part)
		}
		return
	}
	if o.Use < shellscan.Write || o.Use == shellscan.Move {
		h.restrictRead(o.way, o.part)
	}
	if o.Use >= shellscan.Write {
		h.restrictWrite(o.way, o.part)
	}
	if o.Use != shellscan.Read && o.Use != shellscan.Write {
		for _, rules := range h.pathRestrictions(o.Use) {
			h.restrictBelow(o.way, rules, o.Filter, o.part)
		}
		if !h.confined {
			h.restrictBelow(o.way, h.secrets(), o.Filter, o.part)
		}
	}
}

// removesTooMuch reports whether a removal by a command that starts in dir is critical.
func (h *hearing) removesTooMuch(o operand, dir string) bool {
	if o.Path == "" {
		return o.Sweep
	}
	if o.Sweep {
		// Emptying a folder is as bad as removing it, but for a working folder.
		parent, _ := filepath.Split(o.Path)
		if way := fspath.Follow(parent); h.isCritical(way) && (!slices.Contains(h.working, way.Target) || way.Target == fspath.Real(h.opts.Home)) {
			return true
		}
	}
	return h.isCritical(o.way) || fspath.Within(fspath.Real(dir), o.way.Target)
}

const unknownFiles = "its files are not known in advance"

func (h *hearing) needRedirect(o operand) {
	switch {
	case o.Path == "":
		h.need(message.Decision{Reason: unknownFiles, Part: o.part})
	case o.Use >= shellscan.Write:
		h.needWrite(o.way, o.part)
	default:
		h.needRead(o.way, o.part)
	}
}

func (h *hearing) needStep(step *shellscan.Step, operands []operand) {
	if step.Doubt != "" {
		h.need(message.Decision{Reason: step.Doubt, Part: step.Text})
		return
	}
	if hazard := h.gitHazard(step.Git); hazard != "" {
		// The words look harmless, so neither a rule for them nor a judge of them will do.
		h.need(message.Decision{Reason: hazard, Part: step.Text, UserOnly: true})
		return
	}
	ask := message.Decision{Reason: uncovered, Part: step.Text}
	if step.Effect != shellscan.Runs {
		reason, unread := h.strays(operands)
		switch {
		case reason != "":
			ask.Reason = reason
			// A Read rule for a folder would give away all below it.
			if step.Effect == shellscan.Reads && !slices.ContainsFunc(unread, fspath.IsFolder) {
				ask.Rules = h.suggestPaths(tool.RuleRead, unread)
			}
		case step.Effect == shellscan.Reads:
			h.permit("it only reads what needs no consent")
			return
		case h.mode == message.ModeAcceptEdits:
			h.permit(editsAccepted)
			return
		case h.mode != message.ModePlan:
			ask.Mode = message.ModeAcceptEdits
		}
	}
	if r := first(h.allow.commands, func(r *Rule) bool { return r.command.matches(step.Spellings) }); r != nil {
		h.find(r.decision(step.Text))
		return
	}
	if ask.Rules == nil {
		ask.Rules = h.suggestCommand(step)
	}
	h.need(ask)
}

// strays says why, if at all, a step's files are beyond what the working folders
// and Read rules cover, and returns those that a Read rule would settle.
func (h *hearing) strays(operands []operand) (reason string, unread []string) {
	for _, o := range operands {
		if o.Path == "" {
			return unknownFiles, nil
		}
		left := h.claims(o.way)
		if o.Use < shellscan.Write {
			left, _ = h.unreadable(o.way)
			unread = append(unread, left...)
		}
		if outside := h.outside(left); outside != "" && reason == "" {
			reason = outside + " is outside the working folders"
		}
	}
	return reason, unread
}

// OtherParts returns [message.Decision.Others] for a command that starts in dir.
func OtherParts(d message.Decision, command, dir, home string) (parts []string) {
	if d.Part == "" || len(d.Rules) == 1 { // A single rule that settles it all speaks for itself.
		return nil
	}
	add := func(part string) {
		if !strings.Contains(d.Part, part) && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	for _, step := range shellscan.Analyze(command, dir, home) {
		if step.Effect != shellscan.Reads || step.Doubt != "" {
			add(step.Text)
		}
		for _, file := range step.Files {
			if file.Use >= shellscan.Write || file.Path == "" || !fspath.Within(fspath.Real(file.Path), fspath.Real(dir)) {
				add(cmp.Or(file.Redirect, step.Text))
			}
		}
	}
	return parts
}
