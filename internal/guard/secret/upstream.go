package secret

import (
	"iter"
	"maps"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

const (
	// shortestPiece is the length from which a part of a secret is masked.
	shortestPiece = 6
	// maxUpstream bounds the bytes of secrets that are learnt from one command.
	maxUpstream = 1 << 20
)

// An Upstream holds the secrets that the first programs of a command's pipelines printed. The
// later ones may have taken away what shows them to be secrets. The zero value holds none.
type Upstream struct {
	// IsCut means that lines may have been cut. It holds for what is learnt after it is set.
	IsCut bool
	// IsPartial means that not all that was printed could be learnt, so lines are judged by their form too.
	IsPartial bool

	whole          known
	starts         map[string][]string // the phrases that may have lost their ends, by their first piece
	pieces         map[string]bool     // of the values that may have been cut anywhere
	size           int
	listsProcesses bool
}

// add learns a text that is masked, but for its lead. It reports whether the text is new.
func (u *Upstream) add(lead, secret string) bool {
	text := lead + secret
	if u.size > maxUpstream || u.whole[text] != "" {
		return false
	}
	if u.whole == nil {
		u.whole = known{}
		u.starts = map[string][]string{}
		u.pieces = map[string]bool{}
	}
	u.size += len(text)
	u.whole[text] = lead + Mask
	return true
}

// addPhrase learns a text that is masked only where it stands from its start, though its end may be cut.
func (u *Upstream) addPhrase(lead, secret string) {
	if text := lead + secret; u.add(lead, secret) && u.IsCut && len(text) > shortestPiece {
		u.starts[text[:shortestPiece]] = append(u.starts[text[:shortestPiece]], text)
	}
}

// addValue learns a value that is masked wherever it stands.
func (u *Upstream) addValue(value string) {
	if isCommon(value) || !u.add("", value) || !u.IsCut {
		return
	}
	for i := range len(value) - shortestPiece + 1 {
		u.pieces[value[i:i+shortestPiece]] = true
	}
}

func (u *Upstream) addAddresses(text string) {
	for _, secret := range addressSecrets(text) {
		u.addValue(secret)
	}
}

// addLine learns a line of a withheld file, with the mark that a diff gives it. Few such lines are
// secrets, so their words are not masked elsewhere.
func (u *Upstream) addLine(line string) {
	content := strings.TrimLeft(line, "+- ")
	lead := strings.TrimSuffix(line, content) + strings.TrimSuffix(maskContent(content), Mask)
	a, isAssignment := parseAssignment(content)
	if isCommon(content) || isAssignment && isCommon(a.value) && !a.isSecret() {
		return // Other files have braces and ports too.
	}
	u.addPhrase(lead, strings.TrimPrefix(line, lead))
	if !u.IsCut {
		return
	}
	u.addAddresses(content)
	if isAssignment && !isPlain(a.value) && (a.isSecret() || isOpaque(a.value) || isMixed(a.value)) {
		u.addValue(a.value)
	}
}

// isMixed reports whether a value is one word with capitals and digits, as passwords are.
func isMixed(value string) bool {
	return strings.ContainsFunc(value, unicode.IsUpper) && hasDigit(value) && !strings.ContainsAny(value, " /")
}

// AddDiff learns the lines that a diff has of withheld files and, if it is cut, the passwords of its addresses.
func (u *Upstream) AddDiff(lines iter.Seq[string], withholds func(path string) bool) {
	s := scanner{Masker: Masker{Withholds: withholds}, withheld: map[string]bool{}}
	for line := range lines {
		masked, _ := s.maskDiff(line)
		if s.diffWithheld && strings.HasSuffix(masked, Mask) {
			u.addLine(line[len(s.graph):])
		} else if u.IsCut && !s.diffIsFixture {
			u.addAddresses(line)
		}
	}
}

// AddSearch learns the lines that a search, which names each file, has of withheld files.
func (u *Upstream) AddSearch(lines iter.Seq[string], withholds func(path string) bool) {
	s := scanner{Masker: Masker{Withholds: withholds}, withheld: map[string]bool{}}
	for line := range lines {
		if path, rest := s.cutPath(line); path != "" && s.withholds(path) {
			u.addLine(strings.TrimSpace(rest))
		}
	}
}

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

// addressSecrets returns what [maskAddresses] would hide of a text.
func addressSecrets(text string) (secrets []string) {
	masked := maskAddresses(text)
	if masked == text {
		return nil
	}
	kept := strings.Split(masked, Mask)
	text = strings.TrimPrefix(text, kept[0])
	for i, next := range kept[1:] {
		end := strings.Index(text, next)
		if i == len(kept)-2 {
			end = len(text) - len(next)
		}
		if end <= 0 {
			break
		}
		secrets = append(secrets, text[:end])
		text = text[end+len(next):]
	}
	return secrets
}

// mask replaces each secret, and what a cut has left of one.
func (u *Upstream) mask(text string) string {
	text = u.whole.replace(text)
	if u.listsProcesses || u.IsPartial {
		text = u.maskFlags(text)
	}
	if len(u.starts)+len(u.pieces) == 0 && !u.IsPartial {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\r\n")
		masked := u.maskEnd(body)
		if u.IsPartial {
			masked = maskSetting(masked)
		}
		parts := strings.Split(masked, Mask) // A secret may have a piece in common with the mask.
		for i, part := range parts {
			parts[i] = u.maskPieces(part)
		}
		out.WriteString(strings.Join(parts, Mask) + line[len(body):])
	}
	return out.String()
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

// maskSetting masks a changed line of a diff that gives a credential a value. One without a digit may be code.
func maskSetting(line string) string {
	found := changeMark().FindStringIndex(line)
	if found == nil {
		return line
	}
	at := found[1]
	a, ok := parseAssignment(line[at:])
	if !ok || !a.isSecret() || isCommon(a.value) || !hasDigit(a.value) || strings.ContainsAny(a.value, " ([") {
		return line
	}
	return line[:at] + a.masked(line[at:])
}

// changeMark matches the sign of a changed line, before which Read and searches may put its number.
var changeMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\d[:\t])[+-]`) })

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// maskEnd masks a line that ends within a secret.
func (u *Upstream) maskEnd(line string) string {
	for i := range len(line) - shortestPiece + 1 {
		for _, text := range u.starts[line[i:i+shortestPiece]] {
			if masked := u.whole[text]; strings.HasPrefix(text, line[i:]) && len(line[i:]) > len(masked)-len(Mask) {
				return line[:i] + masked
			}
		}
	}
	return line
}

// maskPieces masks each run of pieces, unless it is a word that any text might have.
func (u *Upstream) maskPieces(text string) string {
	var out strings.Builder
	done := 0
	for start := 0; start+shortestPiece <= len(text); start++ {
		end := start
		for i := start; i <= end && i+shortestPiece <= len(text); i++ {
			if u.pieces[text[i:i+shortestPiece]] {
				end = i + shortestPiece
			}
		}
		if end > start && !isPlain(strings.ToLower(text[start:start+1])+text[start+1:end]) {
			out.WriteString(text[done:start] + Mask)
			done = end
			start = end - 1
		}
	}
	return out.String() + text[done:]
}
