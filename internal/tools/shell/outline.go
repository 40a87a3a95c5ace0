package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/safefile"
)

const (
	// maxScript is the size of the longest script that is outlined.
	maxScript = 64 << 10
	// maxScripts is how many scripts and `sh -c` texts are outlined for one command.
	maxScripts = 8
)

// An invocation is a simple command as it is written. It may never be reached.
type invocation struct {
	words      []string     // A word that needs expanding is "".
	background *syntax.Stmt // It is set if the command is part of a statement that ends with &.
	hasInput   bool         // A pipe or a redirection gives it its input.
}

// runs reports whether the invocation runs a program, by itself or through a wrapper.
func (c invocation) runs(name string) bool {
	const wrappers = "exec command builtin env time timeout nice ionice stdbuf sudo doas xargs caffeinate nohup setsid"
	first := programName(c.words[0])
	if first == "command" && slices.Contains(c.words, "-v") {
		return false
	}
	return first == name || match.Among(first, wrappers) && slices.ContainsFunc(c.words, func(word string) bool { return programName(word) == name })
}

// hasOption reports whether one of the letters is among a command's short options.
func hasOption(words []string, letters string) bool {
	return slices.ContainsFunc(words[1:], func(word string) bool { return strings.HasPrefix(word, "-") && strings.ContainsAny(word, letters) })
}

// An outline lists the simple commands of a command, in the order in which they are written.
type outline []invocation

func (o outline) runs(name string) bool {
	return slices.ContainsFunc(o, func(c invocation) bool { return c.runs(name) })
}

// outlineOf includes what a command gives to `sh -c`. If dir, where it starts, is not "", it also
// includes the shell scripts that it names.
func outlineOf(command, dir string) outline {
	o := outliner{dir: dir}
	o.parse(command, invocation{})
	return o.outline
}

type outliner struct {
	outline outline
	dir     string
	scripts int
}

func (o *outliner) parse(code string, outer invocation) {
	if file, err := syntax.NewParser().Parse(strings.NewReader(code), ""); err == nil {
		o.walk(file, outer)
	}
}

// walk adds the commands below a node, which inherit their background and input from outer.
func (o *outliner) walk(root syntax.Node, outer invocation) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node == root {
				return true
			}
			o.statement(node, outer)
			return false
		case *syntax.BinaryCmd:
			o.statement(node.X, outer)
			right := outer
			right.hasInput = right.hasInput || node.Op == syntax.Pipe || node.Op == syntax.PipeAll
			o.statement(node.Y, right)
			return false
		case *syntax.CallExpr:
			o.add(node, outer)
		}
		return true
	})
}

func (o *outliner) statement(stmt *syntax.Stmt, c invocation) {
	if stmt.Background {
		c.background = stmt
	}
	c.hasInput = c.hasInput || slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return strings.HasPrefix(r.Op.String(), "<") })
	o.walk(stmt, c)
}

func (o *outliner) add(call *syntax.CallExpr, c invocation) {
	if len(call.Args) == 0 {
		return
	}
	c.words = nil
	for _, word := range call.Args {
		c.words = append(c.words, plainText(word.Parts))
	}
	o.outline = append(o.outline, c)
	if c.words[0] == "cd" && o.dir != "" {
		o.dir = o.abs(c.words[len(c.words)-1])
	}
	if o.scripts == maxScripts {
		return
	}
	if code := o.codeOf(c); code != "" {
		o.scripts++
		dir := o.dir
		o.parse(code, c)
		o.dir = dir
	}
}

// codeOf returns the shell code that an invocation runs, or "".
func (o *outliner) codeOf(c invocation) string {
	shell := slices.IndexFunc(c.words, func(word string) bool { return isShellName(programName(word)) && c.runs(programName(word)) })
	if shell < 0 {
		return o.script(c.words[0], true)
	}
	for i, word := range c.words[shell+1:] {
		option := c.words[shell+i]
		switch {
		case strings.HasPrefix(word, "-"):
		case strings.HasPrefix(option, "-") && strings.HasSuffix(option, "c"):
			return word
		default:
			return o.script(word, false)
		}
	}
	return ""
}

// script returns the text of a shell script, or "". One that is run directly must name its shell.
func (o *outliner) script(path string, direct bool) string {
	if o.dir == "" || direct && !strings.Contains(path, "/") {
		return ""
	}
	text, whole := safefile.Head(o.abs(path), maxScript)
	if !whole || direct && !namesShell(text) {
		return ""
	}
	return text
}

// namesShell reports whether the first line of a script has a shell run it.
func namesShell(script string) bool {
	first, _, _ := strings.Cut(script, "\n")
	return strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Fields(first), func(word string) bool { return isShellName(programName(word)) })
}

func (o *outliner) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(o.dir, path)
}

// plainText returns a word without its quotes, or "" if it needs expanding.
func plainText(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(plainText(part.Parts))
		default:
			return ""
		}
	}
	return text.String()
}
