package permission

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skiff/skiff/internal/script"
)

// Limits on what is offered for saving; more would not be read before agreeing.
const (
	maxSuggested   = 200 // bytes of a command
	maxSuggestions = 5   // paths
)

func suggestTool(name string) []string {
	// A bare rule for a server or for the shell would cover far more than the call.
	isServer := strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1
	if !isName(name) || isServer || isOneOf(strings.ToLower(name), "bash read edit write webfetch") {
		return nil
	}
	return []string{name}
}

func suggestHost(host string) []string {
	host, err := parseDomain(host)
	if err != nil || strings.Contains(host, "*") {
		return nil
	}
	return []string{"WebFetch(domain:" + host + ")"}
}

func (p *Policy) suggestPaths(tool string, paths []string) (rules []string) {
	escaper := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	for _, path := range paths {
		spec := "/" + filepath.ToSlash(path)
		if rel, ok := below(p.opts.Dir, path); ok {
			spec = "./" + rel
		}
		if spec = escaper.Replace(spec); isFolder(path) {
			spec = strings.TrimSuffix(spec, "/") + "/**"
		}
		rule := tool + "(" + spec + ")"
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
		if len(rules) > maxSuggestions || !isPrintable(spec) || spec != strings.TrimSpace(spec) || within("/proc", path) {
			return nil
		}
	}
	return rules
}

// suggestCommand returns a rule for a program's subcommand, if it has those, or
// else for the exact command.
func suggestCommand(step *script.Step) []string {
	words, tail := step.Words, ""
	if n := subcommandLength(words); n > 0 {
		words, tail = words[:n], " *"
	} else if len(words) == 0 || step.Fed || words[len(words)-1] == script.More || takesCodeFromInput(words) {
		return nil
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " '\"\\$`;&|<>()#*?[]{}") {
			// What is quoted here cannot be taken for a whole command line that expands.
			word = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`", "*", `\*`).Replace(word) + `"`
		}
		quoted[i] = word
	}
	spec := strings.Join(quoted, " ") + tail
	pattern, err := parseCommandPattern(spec)
	if err != nil || len(spec) > maxSuggested || !isPrintable(spec) || !pattern.matches(step.Spellings) {
		return nil
	}
	return []string{"Bash(" + spec + ")"}
}

const interpreters = `sh bash zsh dash ksh fish python node deno bun ruby perl php lua awk osascript pwsh
	sqlite psql mysql sudo doas env xargs ssh rm`

func isInterpreter(word string) bool {
	return isOneOf(strings.TrimRight(filepath.Base(word), "0123456789."), interpreters)
}

// takesCodeFromInput reports whether a command ends in an interpreter with no
// script, for which even an exact rule would allow anything.
func takesCodeFromInput(words []string) bool {
	for _, word := range slices.Backward(words) {
		if word == "-" || word == "/dev/stdin" || isInterpreter(word) {
			return slices.ContainsFunc(words, isInterpreter)
		}
		if !strings.HasPrefix(word, "-") || word == "--version" {
			break
		}
	}
	return false
}

// subcommandLength returns how many leading words name what a command does, or 0
// if all its arguments matter.
func subcommandLength(words []string) int {
	if len(words) < 2 {
		return 0
	}
	n := 2
	switch program := filepath.Base(words[0]); {
	case strings.HasPrefix(program, "python") && words[1] == "-m":
		if len(words) > 2 && isOneOf(words[2], "pytest unittest mypy ruff") {
			return 3
		}
		return 0
	case isOneOf(program, "pytest tsc eslint prettier jest vitest mypy gofmt"):
		return 1
	case !isOneOf(program, `git go make just npm npx pnpm yarn cargo uv poetry pip pip3 bundle rake mix dotnet swift mvn mvnw
		gradle gradlew bazel ruff golangci-lint gh docker kubectl terraform`):
		return 0
	case program == "git" && isOneOf(words[1], "config rebase bisect submodule difftool filter-branch rm clean reset"),
		isOneOf(program, "docker kubectl go") && isOneOf(words[1], "run exec env"):
		return 0
	case program == "gh", isOneOf(words[1], "run run-script exec dlx x tool compose mod"):
		n = 3
	}
	if len(words) < n || slices.ContainsFunc(words[1:n], func(word string) bool {
		return !isName(strings.ReplaceAll(word, ":", "")) || word[0] == '-' || isInterpreter(word)
	}) || n == 3 && isOneOf(words[2], "run exec") && words[0] != "gh" {
		return 0
	}
	return n
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func isPrintable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(c rune) bool { return !unicode.IsPrint(c) })
}
