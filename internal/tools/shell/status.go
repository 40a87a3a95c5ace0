package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// answersNo reports whether status 1 from command is an answer, such as "no
// match", and not a failure.
func answersNo(command string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && calls(call, "exit", "exec", "set") {
			return false // the last command may never have run
		}
	}
	return isQuestion(file.Stmts[len(file.Stmts)-1])
}

func isQuestion(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.TestClause:
		return true
	case *syntax.BinaryCmd:
		// In `make && grep x log`, the status may be make's.
		return isQuestion(cmd.Y) && (cmd.Op != syntax.AndStmt || isPreamble(cmd.X))
	}
	return calls(stmt.Cmd, "grep", "egrep", "fgrep", "rg", "find", "diff", "test", "[")
}

func isPreamble(stmt *syntax.Stmt) bool {
	if cmd, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && cmd.Op == syntax.AndStmt {
		return isPreamble(cmd.X) && isPreamble(cmd.Y)
	}
	return isQuestion(stmt) || calls(stmt.Cmd, "cd", "echo", "printf", "pwd", "true")
}

// calls reports whether cmd is a simple command with one of the names.
func calls(cmd syntax.Command, names ...string) bool {
	call, ok := cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && slices.Contains(names, path.Base(call.Args[0].Lit()))
}
