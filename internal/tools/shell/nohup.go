package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/base/proc"
)

// detachedByRecipe returns a test for the processes that a Makefile, an npm script or the like detached.
// Node wipes out the signs of nohup and dash leaves none, so only the recipe's text can tell.
// The processes are all those of the job.
func (j *job) detachedByRecipe(processes []proc.Process) func(proc.Process) bool {
	recipes := map[string]string{"": ""}
	recipesIn := func(dir string) string {
		if _, ok := recipes[dir]; !ok {
			recipes[dir] = recipesOf(j.task.Command, dir, j.hostEnv)
		}
		return recipes[dir]
	}
	isShellsJob := j.ownedBy(nil)
	return func(p proc.Process) bool {
		if i := slices.IndexFunc(processes, func(parent proc.Process) bool { return parent.ID == p.Parent }); i >= 0 {
			// A shell that still runs a recipe has it as an argument.
			return slices.ContainsFunc(nohupCalls(strings.Join(processes[i].Args, " ")), func(c nohupCall) bool { return c.names(p) })
		}
		if j.isFirst(p) || isShellsJob(p) {
			return false
		}
		text := recipesIn(j.dir) + recipesIn(p.Dir)
		return slices.Contains(wordsOf(text), "disown") || slices.ContainsFunc(nohupCalls(text), func(c nohupCall) bool {
			if slices.ContainsFunc(processes, c.names) {
				return c.names(p)
			}
			// A script's & ignores the quit signal. A program that still does would still show nohup too.
			return !p.IgnoresQuit
		})
	}
}

// A nohupCall is a use of nohup in a file of any language.
type nohupCall struct {
	// word is the last that is written out, which outlasts a launcher such as npx.
	// It is "" if a variable or a script hides the program.
	word string
}

var nohupText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bnohup["']?[ \t,]((?:\\\r?\n|[^&;|<>\]\n])*?)(?:\d?[<>]|[&;|\]\n]|$)`)
})

func nohupCalls(text string) (calls []nohupCall) {
	for _, m := range nohupText().FindAllStringSubmatch(text, -1) {
		var call nohupCall
		for word := range strings.FieldsFuncSeq(m[1], func(c rune) bool { return strings.ContainsRune(" \t\r\n\"',\\", c) }) {
			if strings.HasSuffix(word, ".sh") {
				call.word = ""
				break
			}
			if !strings.ContainsAny(word, "$`%{}()") && word[0] != '-' {
				call.word = path.Base(word)
			}
		}
		calls = append(calls, call)
	}
	return calls
}

// names reports whether the call's word is among the arguments of a process, which may have made one title of them.
func (c nohupCall) names(p proc.Process) bool {
	return slices.ContainsFunc(strings.Fields(strings.Join(p.Args, " ")), func(arg string) bool { return path.Base(arg) == c.word })
}
