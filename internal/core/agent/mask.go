package agent

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/skiff/skiff/internal/base/safefile"
	"github.com/skiff/skiff/internal/core/transcript"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

const maskNote = "[Each " + secret.Mask + " stands for text that is withheld from you. Never write it to a file. " +
	"Programs still get the real text. If you must see a file of credentials, Read it, which asks the user.]"

// mask hides the secrets in the result of a call that may have seen what is on this machine.
func (t *turn) mask(c *call) {
	access := c.access
	for _, part := range c.parts {
		access.Writes = slices.Concat(access.Writes, part.access.Writes)
	}
	if access.Attaches { // Its command does not tell what the program printed.
		access = tool.Access{}
	} else if !mayShowSecrets(access) {
		return
	}
	masker := t.Gate.MaskerAfter(access, c.result.Effects.Duration)
	c.responseHasSecret = func(text string) bool { return masker.Apply(text) != text }
	if content, changed := maskContent(masker, c.result.Content); changed {
		c.result.Content = content
		c.responseHasSecret = func(string) bool { return true } // The response may spell it in another way.
	}
}

// secretTest returns [tool.Call.HasSecret]. Few calls use it, so it looks for secrets only then.
func (t *turn) secretTest() func(text string) bool {
	mask := sync.OnceValue(func() func(string) string { return t.Gate.Masker(tool.Access{}).Func() })
	return func(text string) bool { return mask()(text) != text }
}

// MaskServerContent hides the secrets in what a server sent other than as a tool's result.
func (a *Agent) MaskServerContent(content message.Content) message.Content {
	masked, _ := maskContent(a.Gate.Masker(tool.Access{}), content)
	return masked
}

func maskContent(masker secret.Masker, content message.Content) (masked message.Content, changed bool) {
	masked = slices.Clone(content)
	for i, block := range content {
		if block.Type == message.TextBlock {
			masked[i].Text = masker.Apply(block.Text)
			changed = changed || masked[i].Text != block.Text
		}
	}
	if changed {
		masked = append(masked, message.Text(maskNote))
	}
	return masked, changed
}

// loggedResponse returns what the transcript gets of a call's response. That is nothing if
// it holds a secret, since a response is not masked and the model can read a transcript.
func (c *call) loggedResponse() json.RawMessage {
	logged := transcript.ToolUseResult(c.response)
	findSecret := func(text string) string {
		if c.responseHasSecret(text) {
			return text
		}
		return ""
	}
	if c.responseHasSecret != nil && findIn(gjson.ParseBytes(logged), findSecret) != "" {
		return nil
	}
	return logged
}

// mayShowSecrets is true of a call that does not say what it touches, as one to an MCP server.
func mayShowSecrets(access tool.Access) bool {
	if len(access.Reads)+len(access.Writes) > 0 || access.Command != "" {
		return true
	}
	return !access.ConversationOnly && !access.Remote && access.Domain == ""
}

// refuseMasks fails a call that would put a mask in the place of the secret that it hides.
func (t *turn) refuseMasks(c *call) {
	if c.result.IsError || c.access.ReadOnly || c.access.ConversationOnly || findIn(gjson.ParseBytes(c.Input), findMask) == "" {
		return
	}
	if len(c.access.Writes) == 0 || slices.ContainsFunc(c.access.Writes, mayLoseSecret) {
		c.fail(errors.New("Nothing ran, because the input holds " + secret.Mask + ", which only stands for text that is withheld from you. " +
			"Leave that text as it is: use Edit on the text beside it, or ask the user to make the change."))
	}
}

func findMask(text string) string {
	if strings.Contains(text, secret.Mask) {
		return secret.Mask
	}
	return ""
}

// mayLoseSecret is false only of a file that itself speaks of the mask, and has nothing to hide.
func mayLoseSecret(path string) bool {
	const enough = 1 << 20
	text, whole := safefile.Head(path, enough)
	return !whole || findMask(text) == "" || secret.IsFile(path) || secret.Masker{}.Apply(text) != text
}
