package git

import (
	"bufio"
	"context"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/environ"
)

// maxPreviewedLine is the length of the longest line that a preview yields whole.
const maxPreviewedLine = 1 << 20

// Preview yields the lines that a subcommand would print in dir, with file names and without colour.
// The caller must know that the arguments are harmless. It runs no filter or diff driver, since the
// command itself may be meant for a sandbox.
func Preview(ctx context.Context, env environ.Env, dir, subcommand string, args []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		r, err := openUnfiltered(ctx, env, dir)
		if err != nil {
			return
		}
		r.overrides = append(r.overrides, "-c", "color.ui=false")
		// A command that fails has printed all that it would.
		_ = r.run(ctx, func(out io.Reader) bool {
			lines := bufio.NewReaderSize(out, maxPreviewedLine)
			for {
				line, _, err := lines.ReadLine()
				if err != nil || !yield(string(line)) {
					return err == nil
				}
			}
		}, previewArgs(subcommand, args)...)
	}
}

func previewArgs(subcommand string, args []string) []string {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "--color") || arg == "--heading" })
	// Looking inside a submodule would obey its own configuration.
	noDrivers := []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short"}
	switch subcommand {
	case "status":
		return slices.Concat([]string{"diff"}, noDrivers, []string{"HEAD"})
	case "grep":
		for i, arg := range args {
			args[i] = withWholeLines(arg)
		}
		fallthrough
	case "remote", "config", "cat-file":
		return append([]string{subcommand}, args...)
	}
	return slices.Concat(strings.Fields(subcommand), noDrivers, args)
}

// withWholeLines turns -o and -h in a group of git grep's flags into -H, which only names each file.
func withWholeLines(arg string) string {
	group, ok := strings.CutPrefix(arg, "-")
	if !ok {
		return arg
	}
	rest := strings.TrimLeft(group, "EFhHiInoPvw")
	flags := strings.TrimSuffix(group, rest)
	return "-" + strings.NewReplacer("o", "H", "h", "H").Replace(flags) + rest
}
