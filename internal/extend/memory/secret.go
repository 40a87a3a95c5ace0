package memory

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	secretNames    = `(?i:key|token|secret|passw(?:or)?d|passphrase|credentials?)`
	shortestSecret = 8
)

var (
	secretName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(secretNames + `$`) })
	secretForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.Join([]string{
			`PRIVATE KEY`,
			`\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|npm_|hf_)[\w-]{16,}`,
			`\bA[KS]IA[A-Z0-9]{16}\b`,
			`\beyJ[\w-]{8,}\.[\w-]{8,}`, // a JSON web token
			`://[^\s/:@]*:[^\s/@$<]+@`,  // a password in an address
			`(?i:bearer) [\w.~+/-]{16,}`,
			`(?i:passw(?:or)?d|passphrase|secret)["']?\s*[:=]\s*["'\x60]?[^\s$<"'\x60]{4,}`,
			`(?i:passw(?:or)?d|passphrase)\b[^.\n]{0,40}?\s(?:is\s["'\x60][^$<]|["'\x60]?[^\s\d]*\d\S*[^\s.,]|\S{5,}\d)`,
			secretNames + `["']?(?:\s*[:=]|\sis)\s*["'\x60]?(?:[\w+/-]{7,}\d|[\w+/-]*\d[\w+/-]{7,})`,
		}, "|"))
	})
	longWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+]{24,}`) })
)

// holdsSecret reports whether text has something in the form of a credential, or the
// value of a variable that is named like one. It would rather lose a memory than keep a key.
func holdsSecret(text string, env []string) bool {
	isRandom := func(word string) bool {
		return strings.ContainsFunc(word, unicode.IsLetter) && len(strings.FieldsFunc("x"+word+"x", unicode.IsDigit)) > 2
	}
	isQuoted := func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return len(value) >= shortestSecret && strings.Contains(text, value) && secretName().MatchString(name)
	}
	return secretForm().MatchString(text) || slices.ContainsFunc(longWord().FindAllString(text, -1), isRandom) || slices.ContainsFunc(env, isQuoted)
}

// withoutSecrets puts a mark in place of each sentence that holds a secret.
func withoutSecrets(text string, env []string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		for sentence := range strings.SplitAfterSeq(line, ". ") {
			if holdsSecret(sentence, env) {
				sentence = "[left out]\n"
			}
			kept.WriteString(sentence)
		}
	}
	return kept.String()
}
