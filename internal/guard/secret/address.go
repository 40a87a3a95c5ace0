package secret

import (
	"regexp"
	"strings"
	"sync"

	"github.com/skiff/skiff/internal/base/match"
)

// madeUpPasswords are those that manuals and tests use.
const madeUpPasswords = `p pw pwd pass passwd password secret token test bar baz changeme example mypassword yourpassword
	your_password your-password postgres root admin guest tiger x-oauth-basic`

// maskAddresses masks the passwords and tokens in a text's URLs.
func maskAddresses(text string) string {
	var out strings.Builder
	done := 0
	for at := 0; ; {
		i := strings.Index(text[at:], "://")
		if i < 0 {
			break
		}
		start := at + i + len("://")
		length := strings.IndexAny(text[start:], " \t\r\n\"'`")
		if length < 0 {
			length = len(text) - start
		}
		// Addresses may be listed with commas, or one may be within another.
		if next := strings.Index(text[start:start+length], "://"); next >= 0 {
			length = next
		}
		at = start + length
		if masked := maskQuery(maskUser(text[start:at])); masked != text[start:at] {
			out.WriteString(text[done:start])
			out.WriteString(masked)
			done = at
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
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

// maskUser takes an address without its scheme.
func maskUser(address string) string {
	at := strings.IndexByte(address, '@')
	if at < 0 {
		return address
	}
	// People leave @ and / unescaped in passwords.
	host, _, _ := strings.Cut(address[at:], "/")
	if !strings.ContainsAny(host, ".:") {
		host = address[at:]
	}
	at += strings.LastIndexByte(host, '@')
	user, password, hasPassword := strings.Cut(address[:at], ":")
	port, _, hasPath := strings.Cut(password, "/")
	if strings.ContainsAny(user, "/?[") || hasPath && (strings.Trim(port, "0123456789") == "" || isReference(port)) {
		return address
	}
	switch {
	case hasPassword && !isMadeUp(user, password):
		return user + ":" + Mask + address[at:]
	case isRandom(user) || len(user) >= shortestToken && tokenForm().MatchString(user):
		return Mask + address[len(user):]
	}
	return address
}

func isMadeUp(user, password string) bool {
	return password == user || isReference(password) || match.Among(strings.ToLower(password), madeUpPasswords)
}

// maskCutAddresses masks what is left of a password or token in each line that ends within one.
func maskCutAddresses(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		body := strings.TrimRight(line, "\r\n")
		if at := strings.LastIndex(body, "://"); at >= 0 {
			start := at + len("://")
			line = body[:start] + maskCutUser(body[start:]) + line[len(body):]
		}
		out.WriteString(line)
	}
	return out.String()
}

// maskCutUser takes all of a line that follows an address's scheme.
func maskCutUser(rest string) string {
	user, password, hasPassword := strings.Cut(rest, ":")
	switch {
	case strings.ContainsAny(rest, "@ \t\"'`") || strings.ContainsAny(user, "/?["):
		return rest
	case hasPassword && !isMadeUp(user, password) && !portOrTag().MatchString(password):
		return user + ":" + Mask
	case !strings.Contains(user, ".") && isOpaque(user):
		return Mask + rest[len(user):]
	}
	return rest
}

// portOrTag matches what follows a colon in an address that has no user.
var portOrTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:v?\d+|port|latest)\b`)
})

func maskQuery(address string) string {
	start := strings.IndexAny(address, "?;") + 1
	if start == 0 {
		return address
	}
	var out strings.Builder
	out.WriteString(address[:start])
	for rest := address[start:]; rest != ""; {
		end := strings.IndexAny(rest, "&;)>,")
		if end < 0 {
			end = len(rest)
		}
		name, value, _ := strings.Cut(rest[:end], "=")
		if !isPlain(value) && !isReference(value) && (IsName(name) || name == "sig") {
			out.WriteString(name + "=" + Mask)
		} else {
			out.WriteString(rest[:end])
		}
		next := min(end+1, len(rest))
		out.WriteString(rest[end:next])
		rest = rest[next:]
	}
	return out.String()
}

// maskHeader masks an Authorization header, which git's settings hold after a checkout in CI.
func maskHeader(line string) string {
	for _, name := range []string{"AUTHORIZATION: ", "Authorization: "} {
		_, value, _ := strings.Cut(line, name)
		_, token, _ := strings.Cut(value, " ")
		if end := strings.IndexAny(token, " \r\n\"'"); end >= 0 {
			token = token[:end]
		}
		if len(token) >= shortestToken && !isReference(token) {
			return strings.Replace(line, token, Mask, 1)
		}
	}
	return line
}
