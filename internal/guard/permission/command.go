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

func (e *evaluation) command(access tool.Access) {
	e.restrictKind(tool.RuleCommand, "")
	whole := strings.TrimSpace(access.Command)
	e.blanket = cmp.Or(e.blanket, e.allow.whole[tool.RuleCommand], first(e.allow.commands, func(r *Rule) bool {
		return whole != "" && r.command.whole == whole
	}))
	e.confined = access.Sandboxed && e.opts.AutoAllowSandboxed && e.mode != message.ModePlan
	if e.judgesCommands() {
		e.blanket = nil
		e.confined = false
	}
	switch {
	case !access.Escapes:
	case e.opts.Isolation.Root != "":
		e.askUser("it would run outside the sandbox, where it could change the checkout that this worktree was made from", "")
	case e.mode != message.ModeBypass:
		// No rule vouches for a Makefile or a git config that a confined command wrote.
		e.askUser("it would run outside the sandbox", "")
	}
	dir := cmp.Or(access.Dir, e.opts.Dir)
	for _, implied := range access.Implied {
		e.restrictImplied(implied, dir)
	}
	for _, step := range shellscan.Analyze(access.Command, dir, e.opts.Home) {
		if e.decision.Behavior == message.Deny {
			return
		}
		e.isolateStep(&step)
		e.restrictStep(&step)
		e.noteStep(&step)
		e.restrictDisclosure(&step)
		var operands []operand
		for _, f := range step.Files {
			o := operand{File: f, part: cmp.Or(f.Redirect, step.Text)}
			if f.Path != "" {
				o.route = fspath.Follow(f.Path)
			}
			if f.Use >= shellscan.Write {
				e.written = append(e.written, o.route.Target)
			}
			e.restrictOperand(o, dir)
			if f.Redirect == "" {
				operands = append(operands, o)
			} else if !step.Indirect {
				e.needRedirect(o)
			}
		}
		if !step.Indirect { // An indirect step is covered by consent to the step that runs it.
			e.needStep(&step, operands)
		}
	}
	e.permit("it runs nothing")
}

func (e *evaluation) judgesCommands() bool { return e.opts.JudgeCommands && e.mode == message.ModeAuto }

// An operand is a file of a step, and where it leads.
type operand struct {
	shellscan.File
	route fspath.Route
	part  string
}

// restrictPrograms applies the rules that name a step of a command that no shell will run.
func (e *evaluation) restrictPrograms(command string) {
	if command == "" || len(e.deny.commands)+len(e.ask.commands) == 0 {
		return
	}
	for _, step := range shellscan.Analyze(command, e.opts.Dir, e.opts.Home) {
		e.restrictWords(&step)
	}
}

// restrictImplied applies the rules that name a step of what an alias or a function stands for,
// or one of its files. It needs no consent of its own, since the user wrote it.
func (e *evaluation) restrictImplied(command, dir string) {
	for _, step := range shellscan.Analyze(command, dir, e.opts.Home) {
		e.restrictWords(&step)
		for _, f := range step.Files {
			if f.Path != "" {
				e.restrictOperand(operand{File: f, route: fspath.Follow(f.Path), part: step.Text}, dir)
			}
		}
	}
}

func (e *evaluation) restrictWords(step *shellscan.Step) {
	e.restrict(step.Text, func(s *ruleSet) *Rule {
		return first(s.commands, func(r *Rule) bool { return r.command.restricts(step) })
	})
}

func (e *evaluation) restrictStep(step *shellscan.Step) {
	e.restrictWords(step)
	if step.RunsUnseen {
		e.blockUnknownRead(step.Text)
	}
	if !step.RunsUnseen && !slices.ContainsFunc(step.Forms, func(form string) bool { return strings.Contains(form, shellscan.Unknown) }) {
		return
	}
	mayMatch := func(r *Rule) bool { return r.command.mayRestrict(step) }
	r := cmp.Or(first(e.deny.commands, mayMatch), first(e.ask.commands, mayMatch))
	if r == nil && step.RunsUnseen {
		r = e.pathRestrictions(shellscan.Move).some()
	}
	if r != nil {
		e.askByRule(r, cmp.Or(step.Doubt, "its arguments are not known in advance")+", so a rule may apply", step.Text)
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
func (e *evaluation) pathRestrictions(use shellscan.Use) (lists restrictions) {
	if !e.confined {
		lists = append(lists, e.deny.reads())
		if use >= shellscan.Write {
			lists = append(lists, e.deny.edits())
		}
	}
	if use < shellscan.Write || use == shellscan.Move {
		lists = append(lists, e.ask.reads())
	}
	if use >= shellscan.Write {
		lists = append(lists, e.ask.edits())
	}
	return lists
}

func (e *evaluation) restrictOperand(o operand, dir string) {
	if o.Use == shellscan.Remove && e.removesTooMuch(o, dir) {
		e.askUser("it could remove a system folder, the home folder or the whole project", o.part)
	}
	if e.mode == message.ModePlan && o.Use >= shellscan.Write && !e.isPlan(o.route) {
		e.askUser(planForbids, o.part)
	}
	if o.Redirect != "" && o.Use >= shellscan.Write {
		e.restrictKind(tool.RuleEdit, o.part)
	} else if o.Redirect != "" {
		e.restrictKind(tool.RuleRead, o.part)
	}
	if o.Path == "" {
		if o.Use < shellscan.Write || o.Use == shellscan.Move {
			e.blockUnknownRead(o.part)
		}
		if r := e.pathRestrictions(o.Use).some(); r != nil {
			e.askByRule(r, unknownFiles+", so a rule may apply", o.part)
		}
		return
	}
	if o.Listed {
		// It may never come to this file, so a deny becomes a question.
		if r := e.hiddenBy(o.route); r != nil {
			if !e.confined {
				e.askByRule(r, "it may reach "+filepath.Clean(o.Path)+", which a rule covers", o.part)
			}
			return
		}
	}
	if o.Use < shellscan.Write || o.Use == shellscan.Move {
		e.restrictRead(o.route, o.part)
	}
	if o.Use >= shellscan.Write {
		e.restrictWrite(o.route, o.part)
	}
	if o.Use != shellscan.Read && o.Use != shellscan.Write {
		for _, rules := range e.pathRestrictions(o.Use) {
			e.restrictBelow(o.route, rules, o.Filter, o.part)
		}
		if !e.confined {
			e.restrictBelow(o.route, e.secrets(), o.Filter, o.part)
		}
	}
}

// removesTooMuch reports whether a removal by a command that starts in dir is critical.
func (e *evaluation) removesTooMuch(o operand, dir string) bool {
	if o.Path == "" {
		return o.Everything
	}
	if o.Everything {
		// Emptying a folder is as bad as removing it, but for a working folder.
		parent, _ := filepath.Split(o.Path)
		if route := fspath.Follow(parent); e.isCritical(route) && (!slices.Contains(e.working, route.Target) || route.Target == fspath.Real(e.opts.Home)) {
			return true
		}
	}
	return e.isCritical(o.route) || fspath.Within(fspath.Real(dir), o.route.Target)
}

const unknownFiles = "its files are not known in advance"

func (e *evaluation) needRedirect(o operand) {
	switch {
	case o.Path == "":
		e.needConsent(message.Decision{Reason: unknownFiles, Part: o.part})
	case o.Use >= shellscan.Write:
		e.needWrite(o.route, o.part)
	default:
		e.needRead(o.route, o.part)
	}
}

// allowRule returns the allow rule that names a step, or nil.
func (p *Policy) allowRule(step *shellscan.Step) *Rule {
	return first(p.allow.commands, func(r *Rule) bool { return r.command.matches(step.Spellings) })
}

func (e *evaluation) needStep(step *shellscan.Step, operands []operand) {
	if step.Doubt != "" {
		e.needConsent(message.Decision{Reason: step.Doubt, Part: step.Text})
		return
	}
	if hazard := e.gitHazard(step.Git); hazard != "" {
		// The words look harmless, so neither a rule for them nor a judge of them will do.
		e.needConsent(message.Decision{Reason: hazard, Part: step.Text, UserOnly: true})
		return
	}
	ask := message.Decision{Reason: uncovered, Part: step.Text}
	if step.Effect != shellscan.Runs {
		reason, unread := e.uncoveredFiles(operands)
		switch {
		case reason != "":
			ask.Reason = reason
			// A Read rule for a folder would give away all below it.
			if step.Effect == shellscan.Reads && !slices.ContainsFunc(unread, fspath.IsFolder) {
				ask.Rules = e.suggestPaths(tool.RuleRead, unread)
			}
		case step.Effect == shellscan.Reads:
			e.permit(onlyReads)
			return
		case e.mode == message.ModeAcceptEdits:
			e.permit(editsAccepted)
			return
		case e.mode != message.ModePlan:
			ask.Mode = message.ModeAcceptEdits
		}
	}
	if r := e.allowRule(step); r != nil && !e.judgesCommands() {
		e.record(r.decision(step.Text))
		return
	}
	if ask.Rules == nil {
		ask.Rules = e.suggestCommand(step)
	}
	e.needConsent(ask)
}

// uncoveredFiles says why, if at all, a step's files are beyond what the working folders
// and Read rules cover, and returns those that a Read rule would settle.
func (e *evaluation) uncoveredFiles(operands []operand) (reason string, unread []string) {
	for _, o := range operands {
		if o.Path == "" {
			return unknownFiles, nil
		}
		left := e.consentPaths(o.route)
		if o.Use < shellscan.Write {
			left, _ = e.unreadable(o.route)
			unread = append(unread, left...)
		}
		if outside := e.outside(left); outside != "" && reason == "" {
			reason = outside + " is outside the working folders"
		}
	}
	return reason, unread
}

// otherParts returns [message.Decision.Others] for the command that has been evaluated.
func (e *evaluation) otherParts() (parts []string) {
	if e.decision.Behavior != message.Ask {
		return nil
	}
	seen := map[string]bool{"": true, e.decision.Part: true}
	for _, part := range e.asked {
		if !seen[part] {
			seen[part] = true
			parts = append(parts, part)
		}
	}
	return parts
}
