package secret

import (
	"iter"
	"strings"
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
	whole  known
	pieces map[string]bool // of the secrets that may have been cut
	size   int
}

// add learns a text that ends in a secret.
func (u *Upstream) add(name, secret string, isCut bool) {
	if u.size > maxUpstream || u.whole[name+secret] != "" {
		return
	}
	if u.whole == nil {
		u.whole = known{}
		u.pieces = map[string]bool{}
	}
	u.size += len(secret)
	u.whole[name+secret] = name + Mask
	for i := 0; isCut && !isCommon(secret) && i+shortestPiece <= len(secret); i++ {
		u.pieces[secret[i:i+shortestPiece]] = true
	}
}

// AddDiff learns the lines that a diff has of withheld files and, if it is cut, the passwords of its addresses.
func (u *Upstream) AddDiff(lines iter.Seq[string], withholds func(path string) bool, isCut bool) {
	s := scanner{Masker: Masker{Withholds: withholds}, withheld: map[string]bool{}}
	for line := range lines {
		if line == "" {
			continue
		}
		masked, _ := s.maskDiff(line)
		if isCut && !s.diffIsFixture {
			u.addAddresses(line, isCut)
		}
		if name, ok := strings.CutSuffix(masked, Mask); ok && s.diffWithheld {
			secret := strings.TrimPrefix(line, name)
			name = strings.TrimLeft(name, "+- ")
			if !isCommon(name + secret) { // A brace or a number would garble the lines of other files.
				u.add(name, secret, isCut)
			}
		}
	}
}

// AddArguments learns the secrets on a process's command line: in addresses, and after such flags as --token.
func (u *Upstream) AddArguments(args []string, isCut bool) {
	words := strings.Fields(strings.Join(args, " ")) // A shell's argument holds other commands.
	for i, word := range words {
		u.addAddresses(word, isCut)
		a, lead := argument(word, words[i+1:])
		switch {
		case !a.isSecret() || isCommon(a.value):
		case isPlain(a.value): // Away from its name, it is a word like any other.
			u.add(lead, a.value, false)
		default:
			u.add("", a.value, isCut)
		}
	}
}

func (u *Upstream) addAddresses(text string, isCut bool) {
	for _, secret := range addressSecrets(text) {
		if !isCommon(secret) {
			u.add("", secret, isCut)
		}
	}
}

// argument reads NAME=value, --name value or a lone value. It also returns the text before the value.
func argument(word string, rest []string) (a assignment, lead string) {
	name, value, hasValue := strings.Cut(word, "=")
	switch {
	case hasValue:
		lead = name + "="
	case strings.HasPrefix(word, "--") && len(rest) > 0 && !strings.HasPrefix(rest[0], "-"):
		lead = name + " "
		value = rest[0]
	default:
		name = ""
		value = word
	}
	return assignment{name: name, value: strings.Trim(value, `"';`)}, lead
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

// mask replaces each secret, and each run of the pieces of one that may have been cut.
func (u *Upstream) mask(text string) string {
	text = u.whole.replace(text)
	if len(u.pieces) == 0 {
		return text
	}
	parts := strings.Split(text, Mask) // A secret may have a piece in common with the mask.
	for i, part := range parts {
		parts[i] = u.maskPieces(part)
	}
	return strings.Join(parts, Mask)
}

func (u *Upstream) maskPieces(text string) string {
	var out strings.Builder
	done := 0
	for i := 0; i+shortestPiece <= len(text); i++ {
		if !u.pieces[text[i:i+shortestPiece]] {
			continue
		}
		if i > done || out.Len() == 0 {
			out.WriteString(text[done:i] + Mask)
		}
		done = i + shortestPiece
	}
	return out.String() + text[done:]
}
