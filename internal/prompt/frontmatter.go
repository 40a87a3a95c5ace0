package prompt

import (
	"slices"
	"strings"
)

// cutFrontMatter splits off the "key: value" lines between two --- lines at the
// top of text. It goes by lines, since what people write there is often not
// YAML: an unquoted *.go, for one. Keys are in lower case, and a value includes
// the list items and further indented lines below it.
func cutFrontMatter(text string) (front map[string][]string, body string) {
	first, body, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, text
	}
	front = map[string][]string{}
	key, keyIndent := "", 0
	for line := range strings.Lines(body) {
		body = body[len(line):]
		bare := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		name, value, isPair := strings.Cut(bare, ":")
		name = strings.Trim(name, `"' `)
		switch {
		case bare == "---" && key != "":
			return front, body
		case bare == "" || bare[0] == '#':
		case key != "" && (indent > keyIndent || bare[0] == '-' || !isPair && strings.ContainsAny(bare[:1], `"'[]`)):
			front[key] = append(front[key], bare)
		case isPair && !strings.ContainsAny(name, " *"):
			key, keyIndent = strings.ToLower(name), indent
			front[key] = []string{value}
		default:
			return nil, text // prose after a horizontal rule
		}
	}
	return nil, text
}

// hasPaths reports whether front matter confines a rule to certain files.
func hasPaths(front map[string][]string) bool {
	return slices.ContainsFunc(front["paths"], func(line string) bool {
		value := strings.TrimLeft(line, "\t []\"'-,")
		value, _, _ = strings.Cut(value, "#")
		value = strings.TrimSpace(value)
		return value != "" && value != "~" && !strings.EqualFold(value, "null")
	})
}
