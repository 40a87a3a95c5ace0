package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff/internal/cli/doctor"
)

func newDoctorCommand() *cobra.Command {
	var f flags
	var checks doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the key, the tools and the sandbox",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := f.accessOptions()
			if err == nil && !doctor.Run(cmd.Context(), os.Stdout, opts, checks) {
				return exitCode(1)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&checks.Live, "live", false, "send the model one tiny request, which is billed, and report what came back")
	cmd.Flags().BoolVar(&checks.Verbose, "verbose", false, "give each skill, agent, hook and server a line, however many there are")
	cmd.Flags().StringVar(&f.session.Model, "model", "", "check the key for this `model`")
	f.defineAccess(cmd.Flags())
	return cmd
}
