package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// referenceRows returns the rows of the reference's tables whose first cell starts so.
func referenceRows(t *testing.T, start string) []string {
	t.Helper()
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile("(?m)^\\| `"+start+".*").FindAllString(string(page), -1)
}

func firstCell(row string) string { return strings.Split(row, "|")[1] }

func flagsIn(text string) []string { return regexp.MustCompile("`-[-\\w]+").FindAllString(text, -1) }

// spellings returns a flag as flagsIn would find it.
func spellings(flag *pflag.Flag) []string {
	if flag.Shorthand == "" {
		return []string{"`--" + flag.Name}
	}
	return []string{"`--" + flag.Name, "`-" + flag.Shorthand}
}

func TestReferenceHasEveryFlag(t *testing.T) {
	var listed []string
	for _, row := range referenceRows(t, "-") {
		listed = append(listed, flagsIn(firstCell(row))...)
	}
	root := newRootCommand(nil)
	root.Flags().VisitAll(func(flag *pflag.Flag) {
		for _, name := range spellings(flag) {
			if !slices.Contains(listed, name) {
				t.Errorf("docs/reference.md lacks %s`", name)
			}
			listed = slices.DeleteFunc(listed, func(other string) bool { return other == name })
		}
	})
	for _, name := range listed {
		t.Errorf("docs/reference.md has %s`, which is no flag", name)
	}
}

// A command's row must name those of its flags that the root does not have.
func TestReferenceHasEveryCommand(t *testing.T) {
	root, rows := newRootCommand(nil), referenceRows(t, "skiff")
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		own := slices.DeleteFunc(slices.Clone(rows), func(row string) bool {
			return !regexp.MustCompile("`" + cmd.CommandPath() + "[ `]").MatchString(firstCell(row))
		})
		if len(own) == 0 {
			t.Errorf("docs/reference.md lacks %s", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			for _, name := range spellings(flag) {
				if root.Flags().Lookup(flag.Name) == nil && !slices.Contains(flagsIn(strings.Join(own, "\n")), name) {
					t.Errorf("docs/reference.md lacks %s` of %s", name, cmd.CommandPath())
				}
			}
		})
		for _, sub := range cmd.Commands() {
			if !sub.Hidden && cmd.Name() != "completion" {
				check(sub)
			}
		}
	}
	check(root)
}
