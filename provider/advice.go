package provider

import (
	"slices"
	"strings"
	"unicode"
)

func remedy(kind ErrorKind, credential Credential) string {
	switch kind {
	case RateLimit:
		return "wait for the limit to reset, or use another model"
	case Overloaded:
		return "try again shortly, or use another model"
	case ServerError:
		return "try again shortly"
	case Timeout:
		return "check the connection; for a slow server raise API_TIMEOUT_MS or CLAUDE_STREAM_IDLE_TIMEOUT_MS"
	case Network:
		return "check the connection, the base URL and HTTPS_PROXY"
	case Authentication:
		return "check " + credential.name()
	case Billing:
		return "add credit to the account, or raise its spending limit"
	case Permission:
		return "check that " + credential.name() + " may use this model"
	case UnknownModel:
		return "check the model's name, and the base URL if you set one"
	case Overflow:
		return "compact the conversation, or start a new one"
	case BodyTooLarge:
		return "send fewer or smaller images and PDFs, or compact the conversation"
	case BadImage:
		return "convert or shrink the file, or leave it out"
	case BadSignature, CallMismatch:
		return "start a new conversation if it happens again"
	case MalformedCall:
		return "ask for smaller steps, or use a model that is better at calling tools"
	case Refusal:
		return "reword the request, or use another model"
	default:
		return "check the model, its options and the base URL"
	}
}

func (c Credential) name() string {
	if c.Source == "" {
		return "the API key"
	}
	return "the key from " + c.Source
}

// minSecret is the length of the shortest secret that is redacted. People give local
// servers one-letter keys, which would match inside ordinary words.
const minSecret = 4

func redact(text string, secrets []string) string {
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), longestFirst) {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

const maxDetail = 600 // bytes

// oneLine makes a service's text short, and harmless in a terminal.
func oneLine(text string) string {
	if len(text) > maxDetail {
		text = text[:maxDetail] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	})
	return strings.Join(words, " ")
}
