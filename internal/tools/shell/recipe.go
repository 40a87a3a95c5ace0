package shell

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skiff/skiff/internal/base/filelist"
	"github.com/skiff/skiff/internal/base/match"
	"github.com/skiff/skiff/internal/base/proc"
	"github.com/skiff/skiff/internal/base/safefile"
)

const (
	// maxRecipeFiles is how many files are searched for nohup, the nearest to a folder first.
	maxRecipeFiles = 2000
	listingTime    = time.Second
)

// startedByRecipe returns a test for the processes that a Makefile, an npm script or the like put under
// nohup. Node wipes out the signs of that and dash leaves none, so only the recipe's text can tell.
// The processes are all those of the job.
func (j *job) startedByRecipe(processes []proc.Process) func(proc.Process) bool {
	isShellsJob := j.ownedBy(nil)
	recipes := map[string][]nohupCall{}
	inFolder := func(dir string) []nohupCall {
		if _, ok := recipes[dir]; !ok && dir != "" {
			recipes[dir] = j.nohupCallsBelow(dir)
		}
		return recipes[dir]
	}
	return func(p proc.Process) bool {
		starts := func(c nohupCall) bool { return c.mayHaveStarted(p) }
		if i := slices.IndexFunc(processes, func(parent proc.Process) bool { return parent.ID == p.Parent }); i >= 0 {
			// A shell that still runs a recipe has it as an argument.
			return slices.ContainsFunc(nohupCalls(strings.Join(processes[i].Args, " ")), func(c nohupCall) bool { return c.word != "" && starts(c) })
		}
		if j.isFirst(p) || isShellsJob(p) {
			return false
		}
		return slices.ContainsFunc(inFolder(j.dir), starts) || slices.ContainsFunc(inFolder(p.Dir), starts)
	}
}

func (j *job) nohupCallsBelow(dir string) (calls []nohupCall) {
	ctx, cancel := context.WithTimeout(context.Background(), listingTime)
	defer cancel()
	names := slices.DeleteFunc(filelist.List(ctx, j.hostEnv, dir), func(name string) bool { return match.Among(path.Ext(name), ".md .mdx .rst .txt .log") })
	for _, name := range names[:min(len(names), maxRecipeFiles)] {
		text, _ := safefile.Head(filepath.Join(dir, name), maxScript)
		calls = append(calls, nohupCalls(text)...)
	}
	return calls
}

// A nohupCall is a use of nohup in a file of any language.
type nohupCall struct {
	// word is the last that is written out, which outlasts a launcher such as npx.
	// It is "" if a variable or a script hides the program.
	word string
}

var nohupText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bnohup["']?[ \t,]((?:\\\r?\n|[^&;|<>\]\n])+?)(?:\d?[<>]|[&;|\]\n]|$)`)
})

func nohupCalls(text string) (calls []nohupCall) {
	if !strings.Contains(text, "nohup") {
		return nil
	}
	for _, m := range nohupText().FindAllStringSubmatch(text, -1) {
		words := strings.FieldsFunc(m[1], func(c rune) bool { return strings.ContainsRune(" \t\r\n\"',\\", c) })
		if len(words) == 0 {
			continue
		}
		var call nohupCall
		for _, word := range words {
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

func (c nohupCall) mayHaveStarted(p proc.Process) bool {
	if c.word == "" {
		// A script's & ignores the quit signal. A program that still does would still show nohup too.
		return !p.IgnoresQuit
	}
	// A program may make one title of its arguments.
	return slices.ContainsFunc(strings.Fields(strings.Join(p.Args, " ")), func(arg string) bool { return path.Base(arg) == c.word })
}
