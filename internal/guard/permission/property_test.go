package permission_test

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skiff/skiff/internal/base/racetest"
	"github.com/skiff/skiff/message"
)

// A grammar makes commands, many of which write. All their paths are relative.
type grammar struct{ *rand.Rand }

func (g grammar) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g grammar) simple() string {
	programs := []list{
		{"sort", "-r", "-o", "-ro", "-onew", "--output=new", "--out=new", "-k", "-t", "1"},
		{"uniq", "-c", "-f", "1"},
		{"sed", "-n", "-i", "-ni", "-e", "p", "1d", "'w new'", "s/a/b/", "'s/a/b/w new'", "'1e touch new'", "--in-pl", "'s/[/]/p;s/w new/ /'"},
		{"find .", "-name", "-delete", "-print", "-fprint", "-o", `-exec touch new \;`},
		{"git diff", "--stat", "--output=new", "--output", "-S", "--no-index"},
		{"rg", "--pre", "--pre=rm", "-e", "-g", "-n", "a"},
		{"grep", "-r", "-e", "a"},
		{"echo", "$(touch new)", "'$(touch new)'", "\"`touch new`\"", `\;`, "#", `""#`, "\\\n", "touch", "$'\\''", `"\""`, "${x:-a}"},
		{"printf", "%s", "-v", "%d", "'a[$(touch new)]'"},
		{"cat", "-n", "<<'E'\n$(touch new)\nE\n", "<<E\n$(touch new)\nE\n"},
		{"cd", "pkg"}, {"ls", "-l"}, {"touch", "-c"}, {"tee", "-a"},
	}
	program := programs[g.IntN(len(programs))]
	words := list{g.pick("", "", "", "", "CI=1", "timeout 5", "command", "nice", "xargs", "!"), program[0]}
	for range g.IntN(4) {
		words = append(words, g.pick(g.pick(program[1:]...), g.pick(program[1:]...), g.pick("a.go", "new", "*", "*.go", "{a.go,new}", "--")))
	}
	return strings.Join(words, " ") + g.pick("", "", "", "", "", "", " 2>&1", " >/dev/null", " >new", " <a.go", " <>new", " >&new")
}

func (g grammar) command() string {
	shape := g.pick("A", "A", "A", "A | B", "A && B", "A || B", "A; B", "A\nB", "{ A; }", "for i in 1 2; do A; done", "if A; then B; fi")
	return strings.NewReplacer("A", g.simple(), "B", g.simple()).Replace(shape)
}

func snapshot(t *testing.T, root string) string {
	var b strings.Builder
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&b, path, info.Mode(), info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestCommandsThatRunUnaskedChangeNothing(t *testing.T) {
	for seed, shell := range []list{{"bash", "--norc", "-c"}, {"zsh", "-f", "-c"}} {
		t.Run(shell[0], func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell[0]); err != nil {
				t.Skip(err)
			}
			w := newWorld(t)
			w.make("pkg/-onew", "pkg/-delete", "pkg/a.go")
			policy, before := w.policy(), snapshot(t, w.root)
			g, ran := grammar{rand.New(rand.NewPCG(uint64(seed), 1))}, 0
			for range racetest.Rounds(1200) {
				command := g.command()
				if policy.Decide(message.ModeDefault, w.call(command)).Behavior != message.Allow {
					continue
				}
				ran++
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				cmd := exec.CommandContext(ctx, shell[0], shell[1], shell[2], command)
				cmd.Dir, cmd.Env = w.dir, list{"PATH=/usr/bin:/bin", "HOME=" + w.home, "GIT_CEILING_DIRECTORIES=" + w.root}
				_ = cmd.Run() // many are nonsense, and fail
				cancel()
				if snapshot(t, w.root) != before {
					t.Fatalf("%q changed a file", command)
				}
			}
			if ran < racetest.Rounds(100) {
				t.Errorf("only %d commands ran", ran)
			}
		})
	}
}
