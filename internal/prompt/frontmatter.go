package prompt

import "strings"

// cutFrontMatter splits off the "key: value" lines between two --- lines at the
// top of text. It goes by lines, since what people write there is often not
// YAML: an unquoted *.go, for one. Keys are in lower case, and a value includes
// the indented lines and list items below it.
func cutFrontMatter(text string) (front map[string][]string, body string) {
	first, body, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, text
	}
	front = map[string][]string{}
	key := ""
	for line := range strings.Lines(body) {
		body = body[len(line):]
		bare := strings.TrimSpace(line)
		name, value, isPair := strings.Cut(bare, ":")
		name = strings.Trim(name, `"' `)
		switch {
		case bare == "---" && key != "":
			return front, body
		case bare == "" || bare[0] == '#':
		case key != "" && strings.ContainsAny(line[:1], " \t-]"):
			front[key] = append(front[key], bare)
		case isPair && !strings.ContainsAny(name, " *"):
			key = strings.ToLower(name)
			front[key] = []string{value}
		default:
			return nil, text // prose after a horizontal rule
		}
	}
	return nil, text
}

// hasPaths reports whether front matter confines a rule to certain files.
func hasPaths(front map[string][]string) bool {
	return strings.Trim(strings.Join(front["paths"], ""), ` []"'-`) != ""
}
