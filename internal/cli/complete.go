package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skiff/skiff/internal/base/plain"
)

// isCompletionRequest reports whether a shell's completion script is asking.
func isCompletionRequest(args []string) bool {
	return len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd)
}

// addCompletions lists the values of the flags of cmd and of its subcommands.
func addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Usage = strings.ReplaceAll(flag.Usage, "`", "") // Backquotes only mark the value's name for the help.
		if values := strings.Fields(flagValues(flag.Name)); len(values) > 0 {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // It fails only for an unknown flag.
		}
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

func flagValues(name string) string {
	return map[string]string{
		"effort":             "low medium high xhigh max",
		"fallback-model":     "sonnet opus haiku fable",
		"input-format":       "text stream-json",
		"model":              "sonnet opus haiku fable",
		"output-format":      "text json stream-json",
		"permission-mode":    "default acceptEdits plan dontAsk auto bypassPermissions",
		"permission-prompts": "host none",
		"scope":              "local project user",
		"setting-sources":    "user project local",
		"thinking":           "adaptive disabled",
		"transport":          "stdio http sse",
	}[name]
}

// completeJob offers ids and no names, which may be shared or need quotes.
func completeJob(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, j := range recentJobs() {
			ids = append(ids, cobra.CompletionWithDesc(j.ShortID(), string(j.State)+": "+plain.Line(j.Title())))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
