package cli

import (
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// normalize rewrites the forms that the flag library does not parse: a list flag
// takes every word up to the next flag, a few may go without a value, and a long
// one may have one dash. With -p, a command's name is a prompt like any other.
func normalize(root *cobra.Command, args []string) []string {
	cmd := root
	rest := args
	if !slices.Contains(args, "-p") && !slices.Contains(args, "--print") {
		for len(rest) > 0 && subcommand(cmd, rest[0]) != nil {
			cmd = subcommand(cmd, rest[0])
			rest = rest[1:]
		}
	}
	if cmd.Flags().Lookup("allowedTools") == nil { // Only commands with the access flags have such forms.
		return args
	}
	return slices.Concat(args[:len(args)-len(rest)], normalizeFlags(cmd.Flags(), rest))
}

func normalizeFlags(set *pflag.FlagSet, args []string) []string {
	var flags, words []string
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if name, _, _ := strings.Cut(arg, "="); isFlag(arg) && set.Lookup(name[1:]) != nil {
			arg = "-" + arg // Otherwise -print would be read as -p -r int.
		}
		switch flag := valueFlag(set, arg); {
		case arg == "--":
			return slices.Concat(flags, []string{"--"}, words, args)
		case !isFlag(arg):
			words = append(words, arg)
		case flag == nil:
			flags = append(flags, arg)
		case slices.Contains([]string{"resume", "worktree", "debug"}, flag.Name) && (len(args) == 0 || isFlag(args[0])):
			flags = append(flags, joinValue(arg, flag, "")...)
		case len(args) == 0:
			return append(flags, arg) // The flag library reports the missing value.
		default:
			for more := true; more; {
				flags = append(flags, joinValue(arg, flag, args[0])...)
				args = args[1:]
				more = flag.Value.Type() == listType && len(args) > 0 && !isFlag(args[0]) && args[0] != "-"
			}
		}
	}
	return slices.Concat(flags, []string{"--"}, words)
}

// joinValue joins the last flag in arg to its value, so that the value cannot be taken
// for a subcommand.
func joinValue(arg string, flag *pflag.Flag, value string) []string {
	joined := "--" + flag.Name + "=" + value
	if len(arg) > 2 && arg[1] != '-' {
		return []string{arg[:len(arg)-1], joined}
	}
	return []string{joined}
}

// isFlag tells a flag from a prompt that starts with a dash, such as a list.
func isFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(name) > 1 && name[0] == '-' && !strings.ContainsFunc(name, unicode.IsSpace)
}

// valueFlag returns the flag that arg names, if the next argument is its value.
func valueFlag(set *pflag.FlagSet, arg string) *pflag.Flag {
	if !isFlag(arg) || strings.Contains(arg, "=") {
		return nil
	}
	takesValue := func(flag *pflag.Flag) bool { return flag != nil && flag.NoOptDefVal == "" }
	if name, long := strings.CutPrefix(arg, "--"); long {
		if flag := set.Lookup(name); takesValue(flag) {
			return flag
		}
		return nil
	}
	for i := 1; i < len(arg); i++ { // -pr is -p -r, and -rp is -r p
		if flag := set.ShorthandLookup(arg[i : i+1]); takesValue(flag) {
			if i == len(arg)-1 {
				return flag
			}
			break
		}
	}
	return nil
}

const listType = "list"

// A toolList is a flag whose values are split at commas and spaces outside
// parentheses.
type toolList []string

func (l *toolList) Type() string   { return listType }
func (l *toolList) String() string { return strings.Join(*l, ",") }

func (l *toolList) Set(value string) error {
	if *l == nil {
		*l = toolList{} // An empty list differs from none.
	}
	var depth, start int
	for i, r := range value + "," {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth = max(0, depth-1)
		case i == len(value) || depth == 0 && (r == ',' || r == ' ' || r == '\t' || r == '\n'):
			if start < i {
				*l = append(*l, value[start:i])
			}
			start = i + 1
		}
	}
	return nil
}

// A pathList is a list flag whose values are taken whole.
type pathList []string

func (l *pathList) Type() string   { return listType }
func (l *pathList) String() string { return strings.Join(*l, " ") }

func (l *pathList) Set(value string) error {
	*l = append(*l, value)
	return nil
}
