package secret

import (
	"slices"
	"strings"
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

// add learns a text that is masked, but for its lead. It reports whether there was room for it.
func (u *Upstream) add(lead, secret string) bool {
	text := lead + secret
	if u.whole[text] != "" {
		return true
	}
	if u.size > maxUpstream {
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
	text := lead + secret
	if !u.add(lead, secret) || !u.IsCut || len(text) <= shortestPiece {
		return
	}
	if start := text[:shortestPiece]; !slices.Contains(u.starts[start], text) {
		u.starts[start] = append(u.starts[start], text)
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
