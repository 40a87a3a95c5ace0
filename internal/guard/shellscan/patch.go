package shellscan

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/patch"
)

// A PatchCommand is a command that does nothing but give apply_patch a patch. No such
// program exists, so skiff does its work.
type PatchCommand struct {
	Patch string
	// Folders are the arguments of the cd commands before it, in order.
	Folders []string
	// Lasting counts the first Folders, which the outermost shell enters and stays in.
	Lasting int
}

const (
	patchPrograms = patch.Name + " applypatch"
	patchAdvice   = "Nothing ran. Call the " + patch.Name + " tool, or send a command that is only this, with `cd DIR &&` before it at most:\n" +
		patch.Name + " <<'EOF'\n*** Begin Patch\n...\n*** End Patch\nEOF"
)

var (
	errPatchNotAlone = errors.New(patch.Name + " cannot be combined with other commands, wrappers, variables or redirects. " + patchAdvice)
	errPatchExpands  = errors.New("The patch must be literal text, but the shell would expand part of it or read it from elsewhere. " + patchAdvice)
	errPatchSyntax   = errors.New("The shell cannot parse this command; check its quotes and the end of its here-document. " + patchAdvice)
)

// MayRunPatch reports, without parsing it, whether a command could be of concern to [ReadPatch].
func MayRunPatch(command string) bool {
	return match.ContainsAny(command, strings.Fields(patchPrograms)...)
}

// ReadPatch returns nil for a command that does not run apply_patch, and an error, written
// for a model, for one that runs it in any form but that of a [PatchCommand].
func ReadPatch(command string) (*PatchCommand, error) {
	if !MayRunPatch(command) {
		return nil, nil
	}
	file, err := parseScript(command)
	switch {
	case err != nil && len(patch.Paths(command)) > 0:
		return nil, errPatchSyntax
	case err != nil:
		return nil, nil
	}
	var found PatchCommand
	err = found.readList(file.Stmts, 0)
	switch {
	case err == nil:
		return &found, nil
	case errors.Is(err, errPatchExpands), callsPatch(file), wrapsPatch(command):
		return nil, err
	}
	return nil, nil
}

func parseScript(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(text), "")
}

// callsPatch reports whether the shell itself would look for the program.
func callsPatch(file *syntax.File) bool {
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && match.Among(programOf(call), patchPrograms) {
			return true
		}
	}
	return false
}

// wrapsPatch reports whether a program such as env, xargs or sh would. One that is
// named by its path is the user's own.
func wrapsPatch(command string) bool {
	return slices.ContainsFunc(Analyze(command, "", anyHome), func(step Step) bool {
		return slices.ContainsFunc(step.Forms, func(form string) bool {
			program, _, _ := strings.Cut(form, " ")
			return match.Among(program, patchPrograms) && !strings.Contains(step.Forms[0], "/"+program)
		})
	})
}

// readList reads cd commands, and then the one that takes the patch. The depth counts
// the shells around them.
func (p *PatchCommand) readList(stmts []*syntax.Stmt, depth int) error {
	stmts = inSequence(stmts)
	if len(stmts) == 0 || depth > MaxDepth {
		return errPatchNotAlone
	}
	last := len(stmts) - 1
	for _, stmt := range stmts[:last] {
		words, ok := literalWords(stmt)
		if !ok || len(words) != 2 || words[0] != "cd" || len(stmt.Redirs) > 0 {
			return errPatchNotAlone
		}
		p.Folders = append(p.Folders, words[1])
		if depth == 0 {
			p.Lasting++
		}
	}
	return p.readLast(stmts[last], depth)
}

// inSequence takes apart the commands that && joins.
func inSequence(stmts []*syntax.Stmt) (flat []*syntax.Stmt) {
	for _, stmt := range stmts {
		if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt && isPlain(stmt) {
			flat = append(flat, inSequence([]*syntax.Stmt{both.X, both.Y})...)
		} else {
			flat = append(flat, stmt)
		}
	}
	return flat
}

func isPlain(stmt *syntax.Stmt) bool { return !stmt.Negated && !stmt.Background && !stmt.Coprocess }

func (p *PatchCommand) readLast(stmt *syntax.Stmt, depth int) error {
	if !isPlain(stmt) {
		return errPatchNotAlone
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Subshell:
		if len(stmt.Redirs) == 0 {
			return p.readList(cmd.Stmts, depth+1)
		}
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe && runsOnly(cmd.X, "cat") && runsOnly(cmd.Y, patchPrograms) && len(cmd.Y.Redirs) == 0 {
			return p.readInput(cmd.X)
		}
	case *syntax.CallExpr:
		if runsOnly(stmt, patchPrograms) {
			return p.readInput(stmt)
		}
		if len(stmt.Redirs) == 0 && len(cmd.Assigns) == 0 {
			return p.readArguments(stmt, cmd, depth)
		}
	}
	return errPatchNotAlone
}

// runsOnly reports whether a statement runs one of some programs with no arguments.
func runsOnly(stmt *syntax.Stmt, programs string) bool {
	words, ok := literalWords(stmt)
	return ok && len(words) == 1 && match.Among(words[0], programs)
}

// readArguments reads `apply_patch PATCH` or `bash -lc SCRIPT`.
func (p *PatchCommand) readArguments(stmt *syntax.Stmt, call *syntax.CallExpr, depth int) error {
	words, literal := literalWords(stmt)
	switch program := programOf(call); {
	case match.Among(program, patchPrograms) && (!literal || len(words) != 2):
		return errPatchExpands
	case match.Among(program, patchPrograms):
		p.Patch = words[1]
		return nil
	case len(words) == 3 && match.Among(path.Base(program), "bash sh zsh") && match.Among(words[1], "-c -lc -cl"):
		if inner, err := parseScript(words[2]); err == nil {
			return p.readList(inner.Stmts, depth+1)
		}
	}
	return errPatchNotAlone
}

// readInput takes the patch from a statement's here-document or here-string.
func (p *PatchCommand) readInput(stmt *syntax.Stmt) error {
	redirects := slices.DeleteFunc(slices.Clone(stmt.Redirs), func(r *syntax.Redirect) bool { return r.Op == syntax.DplOut })
	if len(redirects) > 1 {
		return errPatchNotAlone
	}
	literal := false
	if len(redirects) == 1 {
		p.Patch, literal = literalInput(redirects[0])
	}
	if !literal {
		return errPatchExpands
	}
	return nil
}
