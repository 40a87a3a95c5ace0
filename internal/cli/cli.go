// Package cli is the command line: flags, the environment, signals and exit
// codes. Nothing below it touches the process.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/plain"
	"github.com/skiff/skiff/internal/sandbox"
)

// An exitCode is a failure that has already been explained.
type exitCode int

func (c exitCode) Error() string { return "exit status " + strconv.Itoa(int(c)) }

// Main runs skiff with the process's arguments, and returns its exit code.
func Main() int {
	if len(os.Args) > 1 && os.Args[1] == sandbox.HelperCommand {
		return sandbox.RunHelper(os.Args[2:])
	}
	root := newRootCommand()
	root.SetArgs(normalize(root, os.Args[1:]))
	err := root.Execute()
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		complain(err.Error())
		return 1
	}
	return 0
}

func complain(text string) { fmt.Fprintln(os.Stderr, "skiff: "+plain.Line(text)) }

func newRootCommand() *cobra.Command {
	var f flags
	root := &cobra.Command{
		Use:   "skiff [prompt]",
		Short: "A coding agent for the terminal",
		Example: `  skiff
  skiff demo
  skiff -p "fix the failing test" --allowedTools Bash Edit Write
  git diff | skiff -p "review this change"
  skiff -p "now add a test for it" --continue`,
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), &f, args) },
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	f.define(root.Flags())
	root.AddCommand(newACPCommand(), newDemoCommand(), newDoctorCommand(), newMCPCommand(), newModelsCommand(), newPermissionsCommand())
	root.AddCommand(newJobCommands()...)
	return root
}
