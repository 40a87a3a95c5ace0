package shellscan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skiff/skiff/internal/base/match"
)

// An analysis walks one command's syntax tree in the order that it would run.
type analysis struct {
	home, start string
	source      string // the whole command
	steps       []Step

	depth, work    int
	entriesVisited int      // counts the work of searching for links
	overLimit      bool     // a limit was passed
	runner         string   // while in a command that another runs, the outermost one's text
	piped          bool     // the statement about to be visited reads a pipe
	changed        bool     // files may no longer be as they are now
	reassigned     bool     // HOME or PWD may have been assigned
	newLinks       []string // where earlier steps may have put links

	temporaries []string // the variables that hold a temporary path

	entriesWalked int               // counts the work of listings
	pipedListing  *listing          // what the statement about to be visited reads, if that is known
	loopValues    map[string]string // of the variables of the loops being visited
	printing      bool              // the word being expanded is only printed
	tookInput     bool              // a step may have read the input that it inherited
}

// An outcome is where the shell may be after a command succeeds or fails.
type outcome struct {
	ok, failed folders
	output     *listing // set if all that the command prints is a listing
}

func either(at folders) outcome { return outcome{ok: at, failed: at} }

func (o outcome) any() folders { return o.ok.or(o.failed) }

// ambiguousText matches text that the parser and the shells may read differently: control
// characters, and a backslash that ends a comment or splits an operator.
var ambiguousText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\x00\x01\r]|(#.*|[$<>(]|\\)\\\n`)
})

func (a *analysis) parse(text string, at folders) folders {
	if len(text) > maxParsed {
		a.addUnseen(nil, "the command is too long to read")
		return anywhere()
	}
	if strings.ContainsAny(text, "\x00\x01\r\\") && ambiguousText().MatchString(text) {
		a.addUnseen(nil, "shells differ on how to read a control character or a line's last backslash")
	}
	// A shell runs what comes before a syntax error. Here-documents are only
	// complete once parsing has ended.
	var stmts []*syntax.Stmt
	var fault error
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if fault == nil && err == nil {
			stmts = append(stmts, stmt)
		} else if fault == nil {
			fault = err
		}
	}
	at = a.list(stmts, at).any()
	if fault != nil {
		a.addUnseen(nil, fmt.Sprintf("the command cannot be parsed (%v)", fault))
	}
	return at
}

// text returns the piece of the command that a node comes from; nil is all of it.
func (a *analysis) text(node syntax.Node) string {
	switch {
	case a.runner != "":
		return a.runner
	case node == nil:
		return a.source
	}
	end := min(int(node.End().Offset()), len(a.source))
	return a.source[min(int(node.Pos().Offset()), end):end]
}

func (a *analysis) add(s Step) {
	s.Indirect = a.runner != ""
	a.changed = a.changed || s.changesFiles()
	a.steps = append(a.steps, s)
}

// doubt adds a step for a construct whose words do not tell what it would do.
func (a *analysis) doubt(node syntax.Node, why string) {
	a.add(Step{Text: a.text(node), Doubt: why})
}

// addUnseen adds a step for a construct that may run commands which cannot be listed.
func (a *analysis) addUnseen(node syntax.Node, why string) {
	a.add(Step{Text: a.text(node), Doubt: why, RunsUnseen: true})
}

// spend counts work, and reports whether the limits still hold.
func (a *analysis) spend(work int) bool {
	a.work += work
	if !a.overLimit && (a.work > maxWork || a.depth > MaxDepth) {
		a.overLimit = true
		a.addUnseen(nil, fmt.Sprintf("the command is too large, or nested more than %d deep", MaxDepth))
	}
	return !a.overLimit
}

func (a *analysis) list(stmts []*syntax.Stmt, at folders) outcome {
	a.depth++
	defer func() { a.depth-- }()
	last := either(at)
	for _, stmt := range stmts {
		last = a.stmt(stmt, last.any())
	}
	if len(stmts) > 1 {
		last.output = nil
	}
	return last
}

func (a *analysis) stmt(s *syntax.Stmt, at folders) outcome {
	input := a.pipedListing
	a.pipedListing = nil
	if s == nil || !a.spend(1) {
		return either(at)
	}
	var step Step
	for _, r := range s.Redirs {
		a.redirect(&step, r, at)
		if !discardsErrors(r) && (r.Op != syntax.DplOut || r.N == nil || r.N.Value != "2") {
			input = nil
		}
	}
	var after outcome
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		after = a.call(step, call, input, at)
	} else {
		a.piped = false
		first := len(a.steps)
		if len(step.Files) > 0 {
			a.add(Step{Text: step.Files[0].Redirect, Effect: Reads, Files: step.Files})
		}
		inner := len(a.steps)
		after = a.compound(s.Cmd, input, at)
		passThrough(a.steps[first:inner], a.steps[inner:])
		addLoss(a.steps[inner:], savingLoss(&step))
	}
	a.piped = false
	if len(s.Redirs) > 0 {
		after.failed = after.failed.or(at)
	}
	if slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return !discardsErrors(r) }) {
		after.output = nil
	}
	if s.Negated {
		after.ok, after.failed = after.failed, after.ok
	}
	if s.Background {
		a.doubt(s, "it goes on in the background")
		return either(at)
	}
	return after
}

func (a *analysis) compound(cmd syntax.Command, input *listing, at folders) outcome {
	switch c := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return a.binary(c, at)
	case *syntax.Block:
		return a.list(c.Stmts, at)
	case *syntax.Subshell:
		if !a.onlyReads(c.Stmts, at) {
			a.doubt(c, "it starts a subshell")
		}
	case *syntax.TimeClause:
		return a.list([]*syntax.Stmt{c.Stmt}, at)
	case *syntax.IfClause:
		after := at
		for ; c != nil; c = c.Else {
			at = a.list(c.Cond, at).any()
			after = after.or(at).or(a.list(c.Then, at).any())
		}
		return either(after)
	case *syntax.WhileClause:
		return a.whileLoop(c, input, at)
	case *syntax.ForClause:
		return a.forLoop(c, at)
	case *syntax.CaseClause:
		a.expandOnly(at, c.Word)
		for _, item := range c.Items {
			a.expandOnly(at, item.Patterns...)
			at = at.or(a.list(item.Stmts, at).any())
		}
	case *syntax.DeclClause:
		a.declare(c, at)
	case *syntax.FuncDecl:
		a.doubt(c, "it defines a function")
		a.list([]*syntax.Stmt{c.Body}, anywhere())
		if mayMove(c) {
			return either(anywhere())
		}
	case *syntax.TestClause:
		a.doubt(c, "it is a [[ test")
		a.search(c, at)
	default:
		a.addUnseen(c, "it can run commands that it does not name")
		a.search(c, at)
	}
	return either(at)
}

// onlyReads visits the statements of a subshell, and reports whether they do no more than read.
func (a *analysis) onlyReads(stmts []*syntax.Stmt, at folders) bool {
	first := len(a.steps)
	a.list(stmts, at)
	return !slices.ContainsFunc(a.steps[first:], func(s Step) bool { return s.changesFiles() })
}

// substitution is [analysis.onlyReads] for statements whose output another command takes.
func (a *analysis) substitution(stmts []*syntax.Stmt, at folders) (onlyReads bool) {
	first := len(a.steps)
	onlyReads = a.onlyReads(stmts, at)
	addLoss(a.steps[first:], PicksLines)
	return onlyReads
}

// mayMove reports whether calling a function might change the folder.
func mayMove(f *syntax.FuncDecl) (moves bool) {
	syntax.Walk(f, func(node syntax.Node) bool {
		lit, ok := node.(*syntax.Lit)
		moves = moves || ok && match.Among(lit.Value, "cd pushd popd chdir eval")
		return !moves
	})
	return moves
}

func (a *analysis) binary(c *syntax.BinaryCmd, at folders) outcome {
	first := len(a.steps)
	x := a.stmt(c.X, at)
	switch c.Op {
	case syntax.AndStmt:
		y := a.stmt(c.Y, x.ok.orElse(at))
		return outcome{ok: y.ok, failed: y.failed.or(x.failed)}
	case syntax.OrStmt:
		y := a.stmt(c.Y, x.failed.orElse(at))
		if len(x.failed) == 0 {
			return x
		}
		return outcome{ok: y.ok.or(x.ok), failed: y.failed}
	}
	// zsh runs a pipeline's last command in the shell itself.
	a.piped = true
	if c.Op == syntax.Pipe {
		a.pipedListing = x.output
	}
	second := len(a.steps)
	y := a.stmt(c.Y, at)
	passThrough(a.steps[first:second], a.steps[second:])
	after := either(at.or(y.any()))
	after.output = y.output
	return after
}

// expandOnly visits words that are expanded but reach no program.
func (a *analysis) expandOnly(at folders, words ...*syntax.Word) {
	for _, w := range words {
		if strings.Contains(a.pattern(w, at), Unknown) {
			a.doubt(w, unknownValue)
		}
	}
}

const (
	arithmetic   = "arithmetic and subscripts can run commands held in variables"
	unknownValue = "it uses a value that is not known in advance"
)

// search looks for commands anywhere in a node that is not otherwise understood.
func (a *analysis) search(root syntax.Node, at folders) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			a.substitution([]*syntax.Stmt{n}, at)
			return false
		case *syntax.ExtGlob:
			a.addUnseen(n, "zsh can run commands from a glob's parentheses")
		case *syntax.ArithmExp:
			if !isConstant(n.X) {
				a.addUnseen(n, arithmetic)
			}
		case *syntax.ParamExp:
			if evaluates(n) {
				a.addUnseen(n, arithmetic)
			}
			if n.Exp != nil && n.Param != nil && (n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull) {
				a.noteAssigned(n.Param.Value)
			}
		case *syntax.UnaryTest:
			if n.Op == syntax.TsVarSet || n.Op == syntax.TsRefVar {
				a.addUnseen(n, arithmetic)
			}
		case *syntax.BinaryTest:
			if match.Among(n.Op.String(), "-eq -ne -lt -le -gt -ge") && (!isConstant(n.X) || !isConstant(n.Y)) {
				a.addUnseen(n, arithmetic)
			}
		}
		return a.spend(1)
	})
}

// evaluates reports whether an expansion may treat a variable's value as code.
func evaluates(p *syntax.ParamExp) bool {
	return p.Excl || p.Index != nil && !isConstant(p.Index) ||
		p.Slice != nil && (!isConstant(p.Slice.Offset) || !isConstant(p.Slice.Length)) ||
		p.Exp != nil && p.Exp.Op == syntax.OtherParamOps
}

// isConstant reports whether an arithmetic expression names no variable.
func isConstant(expr syntax.Node) bool {
	switch e := expr.(type) {
	case nil:
		return true
	case *syntax.Word:
		return isNumber(e.Lit()) || match.Among(e.Lit(), "@ *")
	case *syntax.BinaryArithm:
		return isConstant(e.X) && isConstant(e.Y)
	case *syntax.UnaryArithm:
		return isConstant(e.X)
	case *syntax.ParenArithm:
		return isConstant(e.X)
	}
	return false
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
