package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skiff/skiff"
	"github.com/skiff/skiff/internal/base/plain"
	"github.com/skiff/skiff/message"
)

func newPermissionsCommand() *cobra.Command {
	var f flags
	explain := &cobra.Command{
		Use:     "explain CALL",
		Short:   "Show what would be decided about a call, and by which rule",
		Example: "  skiff permissions explain 'Bash(git push origin)'\n  skiff permissions explain 'Edit(go.mod)' --permission-mode acceptEdits",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one call, in quotes, such as 'Bash(git push origin)', before any list flag")
			}
			opts, err := f.accessOptions()
			if err != nil {
				return err
			}
			decision, warnings, err := skiff.Explain(opts, args[0])
			warn(warnings...)
			if err != nil {
				return err
			}
			_, err = fmt.Print(formatDecision(decision))
			return err
		},
	}
	f.defineAccess(explain.Flags())
	permissions := group(&cobra.Command{Use: "permissions", Short: "Look into permission rules"})
	permissions.AddCommand(explain)
	return permissions
}

func formatDecision(d message.Decision) string {
	var text strings.Builder
	fmt.Fprintln(&text, plain.Line(fmt.Sprintf("%s: %s", d.Behavior, d.Reason)))
	for _, row := range [][2]string{{"part", d.Part}, {"rule", d.Rule}, {"from", d.Source}, {"to allow", strings.Join(d.Rules, ", ")}} {
		if row[1] != "" {
			fmt.Fprintf(&text, "  %-9s %s\n", row[0], plain.Line(row[1]))
		}
	}
	return text.String()
}
