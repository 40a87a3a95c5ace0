package provider

import (
	"slices"
	"strconv"
	"strings"
)

// A modelName is what the name of a model says, however its server spells it.
type modelName struct {
	family Family
	// line is Claude's line, such as "opus", or [gptOSS], or empty.
	line string
	// version is 408 for 4.8, or 0 if the name has none.
	version int
	// rest are the words after the family, the line and the version.
	rest []string
}

// gptOSS is the line of OpenAI's open models, which belong to no family.
const gptOSS = "gpt-oss"

// parseName finds a model's name among the words that a server puts around it.
func parseName(id string) modelName {
	words := strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return !isDigit(r) && (r < 'a' || r > 'z') })
	if i := slices.Index(words, "oss"); i > 0 && words[i-1] == "gpt" {
		return modelName{line: gptOSS}
	}
	// Open models borrow the names of those that they were tuned on.
	if slices.ContainsFunc(words, marksOpenWeights) {
		return modelName{}
	}
	for i, word := range words {
		switch {
		case word == "claude":
			return parseClaude(words[i+1:])
		case isClaudeLine(word):
			if name := parseClaude(words[i:]); name.version > 0 || slices.Contains(words, "anthropic") {
				return name
			}
		case word == "gemini", word == "deepseek":
			// The word may be a vendor's, before the model's own name.
			if !slices.Contains(words[i+1:], word) {
				version, rest := cutVersion(words[i+1:])
				return modelName{family: Family(word), version: version, rest: rest}
			}
		case strings.HasPrefix(word, "gpt"):
			if name, ok := parseGPT(word, words[i+1:]); ok {
				return name
			}
		case len(word) == 2 && word[0] == 'o' && isDigit(rune(word[1])) && (i == 0 || isLabel(words[i-1])):
			return modelName{family: GPT, rest: words[i:]}
		}
	}
	return modelName{}
}

// parseClaude takes the version after the line or, as older names have it, before.
func parseClaude(words []string) modelName {
	name := modelName{family: Claude}
	name.version, name.rest = cutVersion(words)
	if len(name.rest) > 0 && isClaudeLine(name.rest[0]) {
		name.line = name.rest[0]
		name.rest = name.rest[1:]
	}
	if name.version == 0 {
		name.version, name.rest = cutVersion(name.rest)
	}
	return name
}

// parseGPT passes over the many models that are not OpenAI's, such as gpt-j and gpt2.
func parseGPT(word string, after []string) (modelName, bool) {
	if joined := strings.TrimPrefix(word, "gpt"); joined != "" {
		after = append([]string{joined}, after...)
	}
	if len(after) > 0 && after[0] == "4o" {
		return modelName{family: GPT, version: 400, rest: after}, true
	}
	version, rest := cutVersion(after)
	return modelName{family: GPT, version: version, rest: rest}, version >= 300
}

// cutVersion reads 4.8 from the words "4" "8", "v4" "8" or "48". A date is no version.
func cutVersion(words []string) (version int, rest []string) {
	if len(words) == 0 {
		return 0, nil
	}
	first := strings.TrimPrefix(words[0], "v")
	if !isNumber(first) || len(first) > 2 {
		return 0, words
	}
	major, _ := strconv.Atoi(first)
	switch {
	case major > 30:
		return major/10*100 + major%10, words[1:]
	case len(words) > 1 && isNumber(words[1]) && len(words[1]) <= 2:
		minor, _ := strconv.Atoi(words[1])
		return 100*major + minor, words[2:]
	}
	return 100 * major, words[1:]
}

func isClaudeLine(word string) bool {
	return slices.Contains([]string{"haiku", "sonnet", "opus", "fable", "mythos"}, word)
}

// marksOpenWeights matches a count of parameters, such as "27b", and the like.
func marksOpenWeights(word string) bool {
	count, sized := strings.CutSuffix(word, "b")
	return sized && len(count) <= 3 && isNumber(count) || word == "gguf" || strings.HasPrefix(word, "distil")
}

// isLabel reports whether a word says when or where a model is served, not which.
func isLabel(word string) bool {
	return isNumber(strings.TrimPrefix(word, "v")) || slices.Contains([]string{
		"latest", "default", "global", "us", "eu", "openai", "azure", "google", "vertex", "bedrock", "aws",
	}, word)
}

func isNumber(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !isDigit(r) })
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }
