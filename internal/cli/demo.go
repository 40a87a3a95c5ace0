package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/demo"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch skiff fix a failing test, with a scripted model and no key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, interrupt := context.WithCancel(cmd.Context())
			defer interrupt()
			ctx, signals := watchSignals(ctx, interrupt)
			defer signals.stop()
			return demo.Run(ctx, os.Stdout, os.TempDir(), os.Getenv("PATH"))
		},
	}
}
