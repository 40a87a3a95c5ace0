package secret

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skiff/skiff/internal/base/fspath"
	"github.com/skiff/skiff/internal/base/match"
)

// words splits a name such as apiKey or API_KEY, and lowers its letters.
func words(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, c := range name {
		if !unicode.IsLetter(c) || unicode.IsUpper(c) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(c) {
			spaced.WriteRune(unicode.ToLower(c))
		}
		last = c
	}
	return strings.Fields(spaced.String())
}

// attributes end the name of a setting about a credential, such as TOKEN_HEADER.
const attributes = `file path dir url uri name id type length limit count size ttl ms seconds minutes hours days enabled helper endpoint
	header prefix expiry expires expiration timeout lifetime hasher algorithm rounds issuer audience`

// IsName reports whether a variable or setting of this name holds a credential.
func IsName(name string) bool {
	parts := words(name)
	if len(parts) == 0 {
		return false
	}
	last := parts[len(parts)-1]
	switch {
	case strings.HasPrefix(name, "BUNDLE_") && strings.Contains(name, "__"): // Bundler names a login by its host.
		return match.Among(last, "com org net io dev")
	case match.Among(last, attributes):
		return slices.Contains(parts, "webhook") && last == "url"
	case match.Among(last, "pass requirepass auth authorization pat dsn cookie salt credential credentials"), last == "pwd" && len(parts) > 1:
		return true
	}
	return slices.ContainsFunc(parts, func(word string) bool {
		isKey := match.Among(word, "key apikey") && !hasWord(name, "public publishable sort cache primary foreign partition")
		return isKey || strings.HasSuffix(word, "token") || match.ContainsAny(word, "secret", "password", "passwd", "passphrase")
	})
}

// An assignment is a line such as NAME=value or "name": "value".
type assignment struct {
	name  string
	value string // without quotes
	// start and end are where the value lies in the line.
	start, end int
	isEquals   bool
}

func parseAssignment(line string) (a assignment, ok bool) {
	at := strings.IndexByte(line, '=')
	// In npm's settings a name may hold a colon.
	if colon := strings.IndexByte(line, ':'); colon >= 0 && (at < 0 || colon < at && !strings.HasPrefix(line, "//")) {
		at = colon
	}
	if at < 0 || strings.HasPrefix(line[at:], "://") {
		return a, false
	}
	name := strings.TrimLeft(line[:at], "\ufeff#+- \t")
	for _, keyword := range []string{"export ", "declare -x "} {
		name = strings.TrimPrefix(name, keyword)
	}
	a.name = strings.Trim(name, "\"' \t")
	if a.name == "" || strings.ContainsAny(a.name, " \t()") {
		return a, false
	}
	a.isEquals = line[at] == '='
	value := strings.TrimLeft(line[at+1:], " \t")
	a.start = len(line) - len(value)
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		a.start++
		quote := value[0]
		value = value[1:]
		if end := strings.LastIndexByte(value, quote); end >= 0 {
			value = value[:end]
		}
	} else {
		value, _, _ = strings.Cut(value, " #")
	}
	a.value = strings.TrimRight(value, " \t\r\n")
	a.end = a.start + len(a.value)
	return a, true
}

// masked returns the line that a was parsed from, without the value.
func (a assignment) masked(line string) string {
	if a.value == "" {
		return line
	}
	return line[:a.start] + Mask + line[a.end:]
}

// isSecret reports whether the name or the value gives a credential away.
func (a assignment) isSecret() bool {
	if isReference(a.value) || match.Among(strings.ToLower(a.value), "0 1 true false yes no on off null none") {
		return false
	}
	if IsName(a.name) {
		isPath := strings.HasPrefix(a.value, "~/") || filepath.IsAbs(a.value) && fspath.Exists(a.value)
		return !isPath
	}
	return len(a.value) >= shortestToken && tokenForm().MatchString(a.value)
}

// isReference reports whether a value is empty, or stands for one that is kept elsewhere.
func isReference(value string) bool {
	if value == "" || strings.Trim(value, "*xX.") == "" || strings.HasSuffix(value, "...") || strings.Contains(value, Mask) {
		return true
	}
	if len(value) > len("your_") && match.Among(strings.ToLower(value[:len("your_")]), "your_ your-") {
		return true
	}
	if name, ok := strings.CutPrefix(value, "$"); ok && !strings.Contains(name, "$") {
		return true
	}
	isVerb := value[0] == '%' && (len(value) == 2 || strings.HasPrefix(value, "%("))
	return isVerb || strings.ContainsAny(value[:1], "{<[(`") || match.ContainsAny(value, "${", "#{", "{{", "$(")
}

// isPlain reports whether a value is so common, as a word or a port is, that to mask it
// wherever it stands would garble other text.
func isPlain(value string) bool {
	const longestWord = 14
	isWord := len(value) <= longestWord && !strings.ContainsFunc(value, func(c rune) bool { return !unicode.IsLower(c) && !strings.ContainsRune("_-.", c) })
	return isWord || isCommon(value)
}

// isCommon reports whether a value is one that every project's settings have.
func isCommon(value string) bool {
	const longestPort = 5
	isLocal := match.ContainsAny(value, "localhost", "127.0.0.1", "0.0.0.0") && !strings.ContainsAny(value, "@?")
	return isLocal || len(value) <= longestPort || match.Among(value, "development production staging testing warning postgres")
}

// shortestToken is the length from which a word may be a key, whatever it is called.
const shortestToken = 16

// isOpaque reports whether a value is random, and no name of short parts such as gpt-4o-2024-08-06.
func isOpaque(value string) bool {
	const longestPart = 11
	parts := strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune("-_./", c) })
	return isRandom(value) && slices.ContainsFunc(parts, func(part string) bool { return len(part) > longestPart })
}

// isRandom reports whether a value is one long word in which letters and digits alternate.
func isRandom(value string) bool {
	return len(value) >= shortestToken && !strings.ContainsAny(value, " \t\n:") &&
		strings.ContainsFunc(value, unicode.IsLetter) && len(strings.FieldsFunc("x"+value+"x", unicode.IsDigit)) > 2
}
