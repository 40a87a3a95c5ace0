package secret

import (
	"path/filepath"
	"strings"
)

func (m Masker) maskLines(text string) string {
	s := newScanner(m)
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\r\n")
		number := lineNumberLength(body)
		out.WriteString(body[:number])
		out.WriteString(s.mask(body[number:]))
		out.WriteString(line[len(body):])
	}
	return out.String()
}

// lineNumberLength measures the number and tab that Read and cat -n put before a line.
func lineNumberLength(line string) int {
	digits := strings.TrimLeft(line, " ")
	rest := strings.TrimLeft(digits, "0123456789")
	if len(rest) == len(digits) || !strings.HasPrefix(rest, "\t") {
		return 0
	}
	return len(line) - len(rest) + 1
}

// A scanner follows a program's output line by line, to know which file a line is from.
type scanner struct {
	Masker
	withheld map[string]bool

	graph          string // what git log --graph draws before each line of the diff
	inDiff, inHunk bool
	diffWithheld   bool // the diff is of a file whose lines are masked
	diffIsFixture  bool
	inKey          bool
}

func newScanner(m Masker) *scanner { return &scanner{Masker: m, withheld: map[string]bool{}} }

func (s *scanner) withholds(path string) bool {
	withheld, ok := s.withheld[path]
	if !ok {
		withheld = s.Withholds(path)
		s.withheld[path] = withheld
	}
	return withheld
}

func (s *scanner) mask(line string) string {
	if line == "" {
		return line
	}
	if masked, ok := s.maskDiff(line); ok {
		return masked
	}
	path, rest := s.cutPath(line)
	switch {
	case path != "" && s.withholds(path):
		prefix := line[:len(line)-len(rest)]
		if strings.HasSuffix(prefix, path+":") && isRemark(rest) {
			return line
		}
		return prefix + maskContent(rest)
	case s.KeepsForms || s.inDiff && s.diffIsFixture:
		return line
	case s.followKey(line):
		return Mask
	}
	if masked := maskListing(line); masked != line && !s.inDiff {
		return masked
	}
	masked := maskQuotedKey(maskHeader(maskAddresses(line)))
	if masked != line && path != "" && !filepath.IsAbs(path) && strings.Contains(path, ".") && IsFixture(path) {
		return line
	}
	return masked
}

// maskDiff follows unified diffs, and reports whether it has dealt with a line.
func (s *scanner) maskDiff(line string) (masked string, ok bool) {
	if !strings.HasPrefix(line, s.graph) {
		s.graph = ""
		s.inDiff = false
	}
	// A graph's columns are two wide, unlike the blank before a line of context.
	graph := line[:len(line)-len(strings.TrimLeft(line, "| "))]
	if rest := line[len(graph):]; len(graph)%2 == 0 && (strings.HasPrefix(rest, "diff --git ") || strings.HasPrefix(rest, "diff --cc ")) {
		s.graph = graph
	}
	masked, ok = s.maskDiffLine(line[len(s.graph):])
	return s.graph + masked, ok
}

func (s *scanner) maskDiffLine(line string) (masked string, ok bool) {
	switch {
	case line == "":
		return line, false
	case strings.HasPrefix(line, "diff -"):
		s.inDiff = true
		s.inHunk = false
		s.diffWithheld = false
		return line, true
	case !s.inDiff:
		return "", false
	case !s.inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
		s.enterFile(line[len("--- "):])
		return line, true
	case strings.HasPrefix(line, "@@"):
		s.inHunk = true
		// After its ranges, a hunk's header quotes a line of the file.
		if ranges, _, ok := strings.Cut(line, " @@"); ok && s.diffWithheld {
			return ranges + " @@", true
		}
		return line, s.diffWithheld
	case !s.inHunk || line[0] == '\\':
		return "", false
	case s.diffWithheld && !startsCommit(line):
		// With --word-diff a line has no mark, so only a new commit or file ends the hunk.
		mark := len(line) - len(strings.TrimLeft(line, "+- "))
		return line[:mark] + maskContent(line[mark:]), true
	case !strings.ContainsAny(line[:1], "+- "):
		s.inDiff = false
	}
	return "", false
}

// startsCommit reports whether a line heads a commit in git's log, in its long form or on one line.
func startsCommit(line string) bool {
	const shortestHash = 7
	if _, rest, ok := strings.Cut(line, "* "); ok && strings.ContainsAny(line[:1], "*|") {
		line = strings.TrimLeft(rest, "| ")
	}
	word, _, hasMore := strings.Cut(line, " ")
	return hasMore && (word == "commit" || len(word) >= shortestHash && strings.Trim(word, "0123456789abcdef") == "")
}

// enterFile takes one of the two names that head a file's diff.
func (s *scanner) enterFile(name string) {
	name, _, _ = strings.Cut(name, "\t")
	name = strings.Trim(name, `"`)
	if name == "/dev/null" {
		return
	}
	s.diffWithheld = s.diffWithheld || s.withholds(name)
	if len(name) > 2 && name[1] == '/' { // Git puts a/ and b/ before the names.
		s.diffWithheld = s.diffWithheld || s.withholds(name[2:])
	}
	s.diffIsFixture = !filepath.IsAbs(name) && IsFixture(name)
}

// cutPath parts a line of a search, as path:text, path:1:text or path-1-text, into the
// path and the text. Other lines may yield a path that names nothing.
func (s *scanner) cutPath(line string) (path, rest string) {
	const longestPath = 512
	head := line[:min(len(line), longestPath)]
	for i := 1; i < len(head); i++ {
		switch c := head[i]; c {
		case '=', '"', '(', '\t':
			return "", line
		case ':', '-':
			rest = line[i+1:]
			text, numbered := strings.CutPrefix(strings.TrimLeft(rest, "0123456789"), string(c))
			numbered = numbered && len(text) < len(rest)-1
			if numbered {
				rest = text
			}
			if !strings.ContainsAny(head[:i], "./_") {
				continue // It may be the revision that git grep names first.
			}
			path = head[:i]
			if revision := strings.IndexByte(path, ':'); revision >= 0 {
				path = path[revision+1:]
			}
			if c == ':' || numbered && s.withholds(path) {
				return path, rest
			}
		}
	}
	return "", line
}

// isRemark reports whether what follows a file's name is a count, or a message about the file.
func isRemark(text string) bool {
	_, assigns := parseAssignment(text)
	isMessage := strings.HasPrefix(text, " ") && !strings.HasPrefix(text, "  ") && !assigns
	return isMessage || strings.Trim(text, "0123456789") == ""
}

// maskContent masks a line of a withheld file. It keeps a variable's name, which the
// model needs and which tells nothing.
func maskContent(line string) string {
	if a, ok := parseAssignment(line); ok && a.isEquals && isVariable(a.name) && !isRandom(a.name) {
		return line[:a.start] + maskUnlessEmpty(line[a.start:])
	}
	return maskUnlessEmpty(line)
}

func maskUnlessEmpty(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return Mask
}

func isVariable(name string) bool {
	return strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// followKey reports whether a line is in the body of a private key.
func (s *scanner) followKey(line string) bool {
	if strings.Contains(line, "PRIVATE KEY") {
		s.inKey = strings.Contains(line, "-----BEGIN ") && strings.HasSuffix(line, "-----")
		return false
	}
	s.inKey = s.inKey && !strings.ContainsAny(strings.TrimLeft(line, " "), " \"'()")
	return s.inKey
}

// maskQuotedKey masks a private key that stands on one line, as it does in JSON.
func maskQuotedKey(line string) string {
	const start = `PRIVATE KEY-----\n`
	before, rest, ok := strings.Cut(line, start)
	end := strings.Index(rest, "-----END ")
	if !ok || end < 0 || !isOpaque(rest[:end]) {
		return line
	}
	return before + start + Mask + rest[end:]
}

// maskListing masks a secret in a line of a listing of the environment.
func maskListing(line string) string {
	at := strings.IndexByte(line, '=')
	if at < 1 || !isVariable(line[at-1:at]) {
		return line
	}
	if strings.HasSuffix(line, ",") && !strings.Contains(line[:at], `"`) {
		return line // It is an argument in source code.
	}
	if a, ok := parseAssignment(line); ok && a.isEquals && isVariable(a.name) && a.isSecret() {
		return a.masked(line)
	}
	return line
}
