package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/cli/demo"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch skiff fix a failing test, with a scripted model and no key",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := watchSignals(cmd.Context())
			defer stop()
			if isTerminal(os.Stdin) && isTerminal(os.Stdout) {
				return unlessSignalled(ctx, demo.Watch(ctx, os.Stdin, os.Stdout, os.TempDir(), os.Environ()))
			}
			return unlessSignalled(ctx, demo.Run(ctx, os.Stdout, os.TempDir(), os.Getenv("PATH")))
		},
	}
}
