package secret

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skiff/skiff/internal/base/textfile"
)

// maxFileKB is the size of the largest file whose values are learnt.
const maxFileKB = 256

// known maps each text that gives a secret away to its masked form.
type known map[string]string

// addValue learns a value that is distinctive enough to be masked wherever it stands.
func (k known) addValue(value string) {
	if !isPlain(value) && !isReference(value) {
		k[value] = Mask
	}
}

func (k known) addEnv(env []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if (assignment{name: name, value: value}).isSecret() {
			k.addValue(value)
		}
	}
}

// addFile learns a file of credentials, less the lines that its sample has too.
func (k known) addFile(path string) {
	text, err := textfile.Read(path, maxFileKB)
	if err != nil {
		return
	}
	public := map[string]bool{}
	for _, sample := range []string{path + ".example", path + ".sample", filepath.Dir(path) + "/.env.example"} {
		lines, _ := textfile.Read(sample, maxFileKB)
		for line := range strings.Lines(lines) {
			public[strings.TrimSpace(line)] = true
		}
	}
	inQuotes := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || public[line]:
		case inQuotes && !strings.HasPrefix(line, "-----"): // A value may go on for lines.
			k.addValue(strings.TrimSuffix(line, `"`))
		default:
			k.addLine(line)
		}
		if quotes := strings.Count(line, `"`) - strings.Count(line, `\"`); quotes%2 == 1 && !strings.HasPrefix(line, "#") {
			inQuotes = !inQuotes
		}
	}
}

func (k known) addLine(line string) {
	for _, password := range addressSecrets(line) {
		k.addValue(password)
	}
	if line[0] == '<' || strings.Contains(line, `{"`) {
		for _, a := range assignmentsIn(line) {
			if a.isSecret() || isOpaque(a.value) {
				k.addValue(a.value)
			}
		}
	}
	a, ok := parseAssignment(line)
	isPadded := ok && a.isEquals && strings.Trim(a.value, "=") == "" && isRandom(a.name)
	switch {
	case ok && strings.Count(line, ":") >= 4 && !strings.ContainsAny(line, " =\"/"): // This is how .pgpass has it.
		fields := strings.SplitN(line, ":", 5)
		k.addValue(fields[4])
		k[line] = strings.TrimSuffix(line, fields[4]) + Mask
	case ok && !isPadded:
		isSecret := a.isSecret()
		if isSecret || isOpaque(a.value) {
			k.addValue(a.value)
		}
		// With its name before it, even a common value is unmistakable.
		if isSecret || a.isEquals && !isCommon(a.value) && !isReference(a.value) {
			k[line[:a.end]] = line[:a.start] + Mask
		}
	case strings.ContainsAny(line[:1], "#;"): // People keep an old key in a comment.
		for word := range strings.FieldsSeq(line) {
			if isOpaque(word) {
				k.addValue(word)
			}
		}
	case line[0] == '[' || line[0] == '<' || strings.HasPrefix(line, "-----"):
	case strings.Contains(line, "password "): // This is how .netrc has it.
		_, rest, _ := strings.Cut(line, "password ")
		password, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		k.addValue(password)
		k[line] = strings.TrimSuffix(line, rest) + Mask
	case !strings.Contains(line, " "):
		k.addValue(line)
	}
}

func (k known) replace(text string) string {
	// Looking for a few values is much faster than replacing them.
	var found []string
	for value := range k {
		if strings.Contains(text, value) {
			found = append(found, value)
		}
	}
	if len(found) == 0 {
		return text
	}
	// One secret may be the start of another.
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range found {
		pairs = append(pairs, value, k[value])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
