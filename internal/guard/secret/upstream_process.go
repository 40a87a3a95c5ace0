package secret

import (
	"maps"
	"strings"
)

// AddProcesses learns the secrets on command lines: in addresses, and after such flags as --token.
func (u *Upstream) AddProcesses(commandLines [][]string) {
	u.listsProcesses = true
	for _, args := range commandLines {
		words := strings.Fields(strings.Join(args, " ")) // A shell's argument holds other commands.
		for i, word := range words {
			u.addAddresses(word)
			u.addArgument(word, words[i+1:])
		}
	}
}

// addArgument reads NAME=value, a flag or header and its value, or a lone value.
func (u *Upstream) addArgument(word string, rest []string) {
	name, value, hasValue := strings.Cut(word, "=")
	lead := name + "="
	isHeader := strings.HasSuffix(word, ":") && strings.Contains(word, "-")
	switch {
	case hasValue:
	case (strings.HasPrefix(word, "-") || isHeader) && len(rest) > 0 && !strings.HasPrefix(rest[0], "-"):
		lead = name + " "
		value = rest[0]
	default:
		name = ""
		value = word
	}
	a := assignment{name: name, value: strings.Trim(value, `"';`)}
	switch {
	case !a.isSecret() || isCommon(a.value):
	case isPlain(a.value): // Away from its name, it is a word like any other.
		u.addPhrase(lead, a.value)
	default:
		u.addValue(a.value)
	}
}

// maskFlags masks the secrets of flags in a listing, whose processes may have ended since.
func (u *Upstream) maskFlags(listing string) string {
	var flags Upstream
	for line := range strings.Lines(listing) {
		words := strings.Fields(line)
		for i, word := range words {
			if strings.HasPrefix(word, "-") && len(strings.TrimLeft(word, "-")) > 1 {
				flags.addArgument(word, words[i+1:])
			}
		}
	}
	if !u.listsProcesses { // In other text, such as a manual, a flag is often followed by a word.
		maps.DeleteFunc(flags.whole, func(text, _ string) bool { return !hasDigit(text) })
	}
	return flags.whole.replace(listing)
}
