package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skiff/skiff/internal/extend/hook"
	"github.com/skiff/skiff/internal/guard/permission"
	"github.com/skiff/skiff/internal/guard/secret"
	"github.com/skiff/skiff/message"
	"github.com/skiff/skiff/tool"
)

// A Gate decides what the model may do.
type Gate interface {
	Mode() message.Mode
	// Decide applies the rules and the mode, and asks nobody.
	Decide(permission.Call) message.Decision
	// Hides reports whether the model must not see a file.
	Hides(path string) bool
	// Withholds reports whether it may not see one unasked: the file is hidden, or holds credentials.
	Withholds(path string) bool
	// Masker returns what hides the secrets in the result of a call that has run.
	Masker(tool.Access) secret.Masker
	// MaskerAfter is Masker for a call that ran for took, which bounds what it can have printed.
	MaskerAfter(access tool.Access, took time.Duration) secret.Masker
	// Grant puts an answer's rules and mode into force.
	Grant(message.Answer) error
	// Ask waits for the user's answer, or fails with [ErrUnattended].
	Ask(context.Context, message.Question) (message.Answer, error)
}

// ErrUnattended is what the model is told when no question can be put.
var ErrUnattended = errors.New("Nobody is there to ask. Decide for yourself, and say in your answer what you assumed.")

func (t *turn) decision(c *call) message.Decision {
	return t.Gate.Decide(c.forRules())
}

func (c *call) forRules() permission.Call {
	return permission.Call{Tool: c.name, Input: c.Input, Access: c.access, Within: c.within, Mentioned: c.mentioned, Shared: c.shared}
}

// isCleared reports whether a call may run with no question asked.
func (t *turn) isCleared(c *call) bool {
	return !c.result.IsError && t.decision(c).Behavior == message.Allow
}

// authorize fails a call that may not run, asking the judge or the user if it must.
func (t *turn) authorize(ctx context.Context, c *call) {
	defer t.profile.during(inPermission)()
	// Earlier calls may have changed what it would touch, such as the shell's folder.
	t.inspect(c, c.Input)
	t.authorizeWithin(ctx, c, hook.Outcome{})
}

// authorizeWithin is given what hooks said of the call that was forwarded as c, if one was.
// Hooks see a call before it is forwarded, so a guard on Bash sees every command.
func (t *turn) authorizeWithin(ctx context.Context, c *call, outer hook.Outcome) {
	t.split(ctx, c)
	if c.result.IsError {
		return
	}
	if len(c.parts) > 0 {
		t.authorizeParts(ctx, c, outer)
		return
	}
	said := t.preToolUse(ctx, c)
	if t.forward(c) {
		t.authorizeWithin(ctx, c, said)
	} else if !c.result.IsError {
		t.resolvePermission(ctx, c, inheritAsk(said, outer))
	}
}

// inheritAsk makes a hook's wish for consent hold for the calls that stand in for the one
// that it saw. A hook's allow does not carry over, as it knew nothing of them.
func inheritAsk(said, outer hook.Outcome) hook.Outcome {
	if outer.Permission == message.Ask {
		return outer
	}
	return said
}

// resolvePermission applies the rules and what PreToolUse hooks said, and asks if those leave it open.
func (t *turn) resolvePermission(ctx context.Context, c *call, said hook.Outcome) {
	d := t.decision(c)
	switch open := d.Behavior == message.Ask && !d.UserOnly; {
	case c.Reopened && d.Behavior == message.Allow && !c.access.ConversationOnly:
		d = message.Decision{Behavior: message.Ask, Reason: "it was waiting for your answer when skiff stopped", UserOnly: true}
	case said.Permission == message.Ask && d.Behavior != message.Deny:
		d = message.Decision{Behavior: message.Ask, Reason: cmp.Or(said.Reason, "a hook wants your consent"), UserOnly: true}
	case open && said.Permission == message.Allow:
		d.Behavior = message.Allow
	case open && t.Gate.Mode() == message.ModeAuto:
		d = t.judge(ctx, c, d)
	}
	c.allowable = d.Behavior == message.Ask && !d.UserOnly
	switch d = t.unlessDontAsk(d); d.Behavior {
	case message.Allow:
	case message.Ask:
		if !t.permissionRequest(ctx, c, d) {
			t.seekConsent(ctx, c, d)
		}
	default:
		t.deny(c, explain(c, d))
	}
	if c.result.IsError && ctx.Err() == nil && !c.postponed {
		in := c.hookInput(hook.PermissionDenied)
		in.Reason = d.Reason
		t.fire(ctx, in)
	}
}

func (t *turn) unlessDontAsk(d message.Decision) message.Decision {
	if d.Behavior == message.Ask && t.Gate.Mode() == message.ModeDontAsk {
		d.Behavior = message.Deny
		d.Reason += ", and the mode is dontAsk"
	}
	return d
}

func (t *turn) seekConsent(ctx context.Context, c *call, d message.Decision) {
	answer, err := c.Ask(ctx, message.Question{Consent: &d, Preview: c.preview()})
	c.asked = err == nil
	switch {
	case errors.Is(err, ErrUnattended) && len(d.Rules) > 0:
		t.deny(c, fmt.Sprintf("%s Nobody is there to ask; the user could allow it with the rule %s.", explain(c, d), strings.Join(d.Rules, " and ")))
	case errors.Is(err, ErrUnattended):
		t.deny(c, explain(c, d)+" Nobody is there to ask.")
	case err != nil:
		c.fail(interruptedBefore(ctx))
	case !answer.Allow:
		t.refuse(c, answer)
	case answer.Input != nil:
		t.replaceInput(c, answer.Input)
	}
}

// preview returns the change that a call would make to a file, or nil.
func (c *call) preview() *message.Preview {
	if previewer, ok := c.tool.(tool.Previewer); ok {
		return previewer.Preview(&c.Call)
	}
	return nil
}

// refuse fails a call to which the user said no. A program may give a reason for them.
func (t *turn) refuse(c *call, answer message.Answer) {
	advice := "Do not try to reach the same end another way."
	if strings.TrimSpace(answer.Note) != "" {
		advice = "Their note follows; go by what it says."
	}
	reason := strings.TrimSpace(answer.Reason)
	t.deny(c, cmp.Or(reason, "The user refused this call. "+advice))
	c.result.Outcome.Refused = true
	if reason == "" {
		c.result.Outcome.Preface = 1
	}
}

// replaceInput takes the user's version of a call, which has their consent.
func (t *turn) replaceInput(c *call, input json.RawMessage) {
	asked := string(c.Input)
	t.inspect(c, input)
	if c.result.IsError || string(c.Input) == asked {
		return
	}
	if d := t.decision(c); d.Behavior == message.Deny {
		t.deny(c, explain(c, d))
	}
	c.remark = fmt.Sprintf("[The input was changed to: %.2000s]", c.Input)
	if slices.ContainsFunc(c.access.Writes, t.Gate.Withholds) {
		c.remark = "[The user changed what was written, which is withheld from you.]"
	}
}

func explain(c *call, d message.Decision) string {
	text := fmt.Sprintf("Permission to use %s was denied: %s", cmp.Or(c.whole, c).name, d.Reason)
	if d.Part != "" {
		text += fmt.Sprintf(" (%.300s)", d.Part)
	}
	return text + "."
}

func (t *turn) deny(c *call, why string) {
	c.fail(errors.New(why))
	c.denied = true
	t.result.Denials = append(t.result.Denials, message.Denial{Tool: c.name, CallID: c.block.CallID, Input: c.Input, Allowable: c.allowable})
}

// ask puts a call's question to the user.
func (t *turn) ask(ctx context.Context, c *call, q message.Question) (message.Answer, error) {
	q.CallID = c.block.CallID
	q.Tool = c.name
	q.Input = c.Input
	q.Label = t.label(c.name, c.Input)
	q.Dir = cmp.Or(c.access.Dir, t.Dir)
	q.PartOf = c.PartOf
	answer, err := t.await(ctx, c, q)
	if err != nil {
		return answer, err
	}
	return answer, t.KeepNote("", answer)
}
