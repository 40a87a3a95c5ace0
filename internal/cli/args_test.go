package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// parse returns the root command with its flags set, and the words of the prompt.
func parse(t *testing.T, args []string) (*cobra.Command, []string, error) {
	t.Helper()
	root := newRootCommand(args)
	rewritten := normalize(root, args)
	if err := root.ParseFlags(rewritten); err != nil {
		return nil, nil, err
	}
	if cmd, _, _ := root.Find(rewritten); cmd != root {
		t.Fatalf("%q became %q, which runs %s", args, rewritten, cmd.Name())
	}
	return root, root.Flags().Args(), nil
}

// FuzzNormalize checks that with -p no argument runs a subcommand, and that
// rewriting neither makes up words nor reorders them. A | separates arguments.
func FuzzNormalize(f *testing.F) {
	for _, seed := range []string{
		"demo", "-cn|demo|hi", "--name|--|demo", "--|-v|demo", "- a list|-r|-c", "hi|--model",
		"--allowed-tools|Bash(a, b)|demo|--verbose|hi", "-rc|-|", "-cr",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := append([]string{"-p"}, strings.Split(line, "|")...)
		_, words, err := parse(t, args)
		if err != nil {
			return
		}
		rest := args
		for _, word := range words {
			i := slices.Index(rest, word)
			if i < 0 {
				t.Fatalf("%q gave the prompt %q", args, words)
			}
			rest = rest[i+1:]
		}
	})
}

// FuzzValuesArriveWhole checks that any text can be a flag's value, or a prompt.
func FuzzValuesArriveWhole(f *testing.F) {
	for _, seed := range []string{"", "demo", "--", "-p", "=", "a=b", "--help", "two words", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, flag := range []string{"--name", "-n", "-pn"} {
			root, words, err := parse(t, []string{flag, text, "--", text})
			if err != nil {
				t.Fatal(err)
			}
			if name := root.Flag("name").Value.String(); name != text || !slices.Equal(words, []string{text}) {
				t.Errorf("%s %q gave the name %q and the prompt %q", flag, text, name, words)
			}
		}
	})
}

func TestToolListSplitsOutsideParentheses(t *testing.T) {
	for value, want := range map[string][]string{
		"":                          {},
		"Bash, Edit\tRead,":         {"Bash", "Edit", "Read"},
		"Bash(git add, commit) Foo": {"Bash(git add, commit)", "Foo"},
		"Bash(a $(b c) d),Edit":     {"Bash(a $(b c) d)", "Edit"},
		"Bash(never closed":         {"Bash(never closed"},
		"odd) Édit":                 {"odd)", "Édit"},
	} {
		var got toolList
		if err := got.Set(value); err != nil || got == nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %q, %v; want %q", value, got, err, want)
		}
	}
}
